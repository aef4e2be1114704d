"""Keys on a link in virtual time, and on a gateway that runs as a process."""

import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import pytest

from mavsec.control import Client, ControlError
from mavsec.keys import Fleet
from mavsec.radios import MODELS
from rfbench import logs
from rfbench.demo import free_port
from rfbench.frames import Talker
from rfbench.sim import RadioPair, SecurePair

CONFIG = """
[node]
state = "air"

[[radio]]
device = "{folder}/unplugged"
model = "srf"
probe = false

[[endpoint]]
url = "udpin:127.0.0.1:{port}"

[tlog]
folder = "logs"
seal_to = "owner.pub"
"""


def test_only_the_remaining_nodes_link_after_a_revocation():
    def links(air, ground):
        return SecurePair(RadioPair("srf", MODELS["srf"].profile(baud=115200)), nodes=(air, ground)).connect(10)

    fleet = Fleet.create(Random(1).randbytes)
    lost, ground = fleet.issue_pair("lost", "ground")
    kept, unnamed = fleet.issue("kept", "air", ["ground"]), fleet.issue("unnamed", "air")
    assert links(lost, ground)
    fleet.revoke("lost")
    ground = ground.updated(fleet.update())
    assert [links(air, ground) for air in (lost, unnamed, kept)] == [False, False, True]
    fleet.new_epoch()
    ground = ground.updated(fleet.update())
    assert [links(air, ground) for air in (kept, kept.updated(fleet.update()))] == [False, True]


class Gateway:
    """`mavsec run` with an unplugged radio, and the test as its autopilot."""

    def __init__(self):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.autopilot = Talker(1, 1)
        self.sent = []
        self.port = free_port()
        Path("mavsec.toml").write_text(CONFIG.format(folder=Path.cwd(), port=self.port))
        self.process = subprocess.Popen([sys.executable, "-m", "mavsec", "run", "--config", "mavsec.toml"])

    def until(self, condition):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(ControlError), Client(Path("air")) as client:
                if condition(status := client.status()):
                    return status
            time.sleep(0.05)
        pytest.fail("the gateway stopped, or never reached the state")

    def arm(self, armed):
        self.until(lambda status: status["endpoints"][0]["state"] == "open")
        self.autopilot.say.heartbeat_send(2, 3, 128 * armed, 0, 4)
        self.sent += self.autopilot.take()
        self.socket.sendto(self.sent[-1], ("127.0.0.1", self.port))
        self.until(lambda status: status["armed"] == armed)

    def node(self):
        return self.until(bool)["node"]

    def close(self):
        self.process.kill()
        self.process.wait()
        self.socket.close()


@pytest.fixture
def gateway(mavsec):
    mavsec("pair .")
    mavsec("fleet key fleet owner --use seal")
    with closing(Gateway()) as gateway:
        yield gateway


def test_a_running_gateway_takes_new_keys_but_not_unforced_while_armed(mavsec, gateway):
    mavsec("fleet epoch fleet")
    mavsec("fleet issue fleet owl --role air")
    gateway.arm(True)
    gateway.until(lambda status: status["tlog"]["frames"] == 1)
    for line in ("node update air fleet/fleet.update", "node install air owl --replace"):
        assert "a vehicle is armed" in mavsec.refuses(line)
    assert gateway.node()["epoch"] == 1
    assert "has reloaded" in mavsec("node update air fleet/fleet.update --force")
    assert gateway.node()["epoch"] == 2
    gateway.arm(False)
    mavsec("node install air owl --replace")
    assert gateway.node()["name"] == "owl"


def test_a_gateway_that_cannot_reload_is_not_passed_over(mavsec, gateway):
    mavsec("fleet epoch fleet")
    assert gateway.node()["epoch"] == 1
    settings = Path("mavsec.toml").read_text()
    Path("mavsec.toml").write_text("broken")
    code, _, error = mavsec.run("node update air fleet/fleet.update")
    assert code == 1 and "keeps its old ones" in error
    Path("mavsec.toml").write_text(settings)
    mavsec("node update air fleet/fleet.update")
    assert gateway.node()["epoch"] == 2


def test_a_revoked_sealing_key_warns_and_stops_no_update(mavsec, gateway):
    gateway.node()
    mavsec("fleet revoke fleet owner")
    mavsec("node update air fleet/fleet.update")
    gateway.until(lambda status: any("owner is revoked" in event["text"] for event in status["events"]))


@pytest.mark.parametrize("killed", [False, True])
def test_the_card_holds_only_a_sealed_log(mavsec, gateway, killed):
    for armed in (True, False):
        gateway.arm(armed)
    gateway.until(lambda status: status["tlog"]["frames"] == 2)
    (gateway.process.kill if killed else gateway.process.terminate)()
    gateway.process.wait()
    (sealed,) = Path("logs").glob("*.tlog*")
    assert not any(frame in path.read_bytes() for frame in gateway.sent for path in Path("logs").iterdir())
    line = f"open {sealed} --key owner.key --out flight.tlog"
    if killed:
        assert "is cut short" in mavsec.refuses(line)
    mavsec(line + " --recover" * killed)
    assert [entry.frame for entry in logs.read(Path("flight.tlog"))] == gateway.sent
