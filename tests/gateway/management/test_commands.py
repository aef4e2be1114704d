"""`mavsec far`, between two real gateways."""

import json
import random
from pathlib import Path

import pytest

from mavsec import keys
from mavsec.operations.far import FarEnd
from mavsec.operations.fetching import Fetch
from tests.gateway.conftest import FAST
from tests.gateway.frames import Voice
from tests.gateway.keys.shell import mavsec
from tests.gateway.parties import HOST, free_port, until

__all__ = ["mavsec"]

LOG = "000001-20260101-000000.tlog"


class Interrupt(Exception):
    pass


def test_a_day_in_the_field(mavsec, world):
    mavsec("pair .")
    port, (autopilot, endpoint) = free_port(), world.caller()
    radio = [{"device": f"{scheme}:{HOST}:{port}", **FAST} for scheme in ("udpin", "udpout")]
    air = world.start(endpoint, wait=False, node={"state": "air"}, radio=radio[:1])
    ground = world.start(node={"state": "ground"}, radio=radio[1:], wait=False)
    air.wait(), ground.wait().wait_for_link()

    def far(line):
        return mavsec(f"far {line} --config {ground.config}")

    def fails(line, config=ground.config):
        code, out, error = mavsec.run(f"{line} --config {config}")
        assert code == 1
        return out + error

    shown = far("status")
    assert "air, mavsec " in shown and "link up with" in shown and "[no_autopilot]" in shown
    assert "air (air end), autopilot" in fails("preflight --seconds 1") + fails("doctor --wait 0")
    assert "only a ground end" in fails("far status", air.config)
    assert "the linked vehicles are: air" in fails("far status --peer hawk")

    assert "no flight logs" in fails("far fetch")
    assert "[tlog] changed" in far("set tlog.folder=logs")
    Path("edited.toml").write_bytes(("\ufeff# mine\n" + far("settings")).replace("\n", "\r\n").encode())
    far("apply edited.toml")
    assert air.config.read_bytes().startswith(b"# mine\n")
    far("both cipher=aes-256-gcm")
    assert [end.radio()["link"]["cipher"] for end in (air, ground)] == ["aes-256-gcm"] * 2

    Path("logs").mkdir(exist_ok=True)
    Path("logs", LOG).write_bytes(content := random.Random(1).randbytes(9000))
    assert {"name": LOG, "size": 9000} in json.loads(far("logs --json"))
    end, seen = FarEnd(ground.config), []

    def interrupt(now):
        if now.done > 4000:
            raise Interrupt

    with pytest.raises(Interrupt):
        Fetch(end, end.logs()[0], interrupt).into(Path("got"))
    assert Fetch(end, end.logs()[0], seen.append).into(Path("got")).read_bytes() == content and seen[0].done >= 4096
    Path("logs", LOG).write_bytes(content + b"grown")
    far(f"fetch {LOG} --to got")
    assert Path("got", LOG).read_bytes() == content + b"grown"
    Path("logs", LOG).write_bytes(bytes(9999))
    assert "another log with the same name" in fails(f"far fetch {LOG} --to got")

    def arm(armed):
        until(lambda: autopilot.send(Voice().autopilot(armed=armed)) or ground.status()["armed"] == armed, 0.05)

    arm(True)
    assert "is armed" in fails("far restart") and json.loads(far("status --json"))["armed"]
    mavsec("fleet epoch fleet")
    mavsec("node update ground fleet/fleet.update --force")
    assert "kept only because its vehicle is armed [old_epoch]" in fails("preflight --seconds 1")
    arm(False)
    until(lambda: keys.load_node("air").epoch == keys.load_node("ground").epoch, 0.1)
    ground.wait_for_link()

    until(lambda: air.radio()["link"]["state"] == "up", 0.05)
    handshakes = ground.radio()["link"]["handshakes"]
    far("restart")
    until(lambda: ground.radio()["link"]["handshakes"] > handshakes, 0.1)
    assert air.process.poll() is None and air.log.count("stopped") == 1
