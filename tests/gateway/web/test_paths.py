"""Adding a path by one command, and fetching a log by another, between two real gateways."""

import subprocess
import sys

from mavsec.config import load_config
from rfbench.demo import free_port
from tests.gateway.management.logs import flight_log
from tests.gateway.web.support import until


def mavsec(gateway, *words):
    command = [sys.executable, "-m", "mavsec", *map(str, words), "--config", gateway.config]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_both_ends_get_the_path_or_neither(rig, tmp_path):
    address, before = f"127.0.0.1:{free_port()}", rig.ground.config.read_bytes()
    rig.air.config.write_text((theirs := rig.air.config.read_text()).replace("renumber = false", "renumber = true"))
    for words, cause in (
        ([address], "differs from what its gateway runs"),
        ([address, "--name", "radio"], "choose another"),
    ):
        code, said = mavsec(rig.ground, "add-path", *words)
        assert code == 1 and cause in said and rig.ground.config.read_bytes() == before

    rig.air.config.write_text(theirs + '[tlog]\nfolder = "logs"\nwhen = "armed"\n')
    assert mavsec(rig.air, "reload")[0] == 0
    assert mavsec(rig.ground, "add-path", address)[0] == 0
    assert [load_config(end.config).radio[1].device for end in (rig.air, rig.ground)] == [
        f"udpout:{address}",
        f"udpin:{address}",
    ]
    until(lambda: [radio["link"]["state"] for radio in rig.ground.status()["radios"]] == ["up", "up"])

    (tmp_path / "logs").mkdir(exist_ok=True)
    (tmp_path / "logs" / (name := "000001-20260101-000000.tlog")).write_bytes(log := flight_log(20))
    (tmp_path / f"{name}.partial").write_bytes(log[:1001])
    assert mavsec(rig.ground, "far", "fetch", "--to", tmp_path)[0] == 0
    assert (tmp_path / name).read_bytes() == log
