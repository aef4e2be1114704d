import contextlib
import socket
import subprocess
import sys
import time

import pytest

from mavsec import doctor, keys
from mavsec.config import load_config
from mavsec.control import Client, NotRunningError
from mavsec.link import Link, Settings
from mavsec.management.exchange import Exchange, Message
from mavsec.radios import MODELS
from rfbench.frames import Talker
from rfbench.sim import End, PtyRadios, RadioPair

BAUD = 57_600
PATIENCE = 60
WELL = {"name": "air", "version": "1", "uptime": 1, "epoch": 1, "serial": 1, "armed": False, "on_trial": False}
WELL |= {"temperature": 50.0, "undervoltage": "no", "ports": [], "findings": [], "events": []}


class Site:
    """A real gateway on the ground radio's pseudo-terminal. The far end runs inside the simulator."""

    def __init__(self, folder, cleanup):
        self.folder, self.path, self.cleanup = folder, folder / "mavsec.toml", cleanup
        self.fleet = keys.Fleet.create()
        self.air, self.ground = self.fleet.issue_pair()
        self.ptys = cleanup.enter_context(PtyRadios(RadioPair("srf", MODELS["srf"].profile(BAUD)), folder))
        self.socket = cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        with socket.socket(type=socket.SOCK_DGRAM) as spare:
            spare.bind(("127.0.0.1", 0))
            self.port = spare.getsockname()[1]
        self.configure()

    def configure(self, rest="", node=None, **radio):
        keys.save_node(self.folder / "node", node or self.ground, overwrite=True)
        table = {"name": "radio", "device": str(self.ptys.ground), "model": "srf", "baud": BAUD, "probe": False} | radio
        lines = [f"{key} = {str(value)!r}" for key, value in table.items() if value is not None]
        endpoint = f'[[endpoint]]\nurl = "udpin:127.0.0.1:{self.port}"'
        self.path.write_text("\n".join(['[node]\nstate = "node"\n[[radio]]', *lines, endpoint, rest]))
        return self

    @property
    def config(self):
        return load_config(self.path)

    def start(self):
        self.process = subprocess.Popen([sys.executable, "-m", "mavsec", "run", "--config", self.path])
        self.cleanup.callback(self.process.wait)
        self.cleanup.callback(self.process.kill)
        self.until(self.status)
        return self

    def status(self):
        with contextlib.suppress(NotRunningError), Client(self.path) as client:
            return client.status()

    def every(self, period, action):
        with self.ptys.control() as radios:
            radios.clock.every(period, action)

    def far_end(self, node=None, autopilot=True, armed=False, answers=True, **settings):
        with self.ptys.control() as radios:
            end = End(radios.air, lambda end: Link(Settings(radios.profile, **settings), node or self.air))
        if autopilot:
            self.every(0.5, self.heartbeats(end.send, kind=2, armed=armed))
        if answers:
            self.every(0.1, self.well(end))
        return end

    @staticmethod
    def well(end):
        """Answers the ground as an air end with nothing wrong."""
        exchange = Exchange(lambda message: end.link.manage(message), lambda request: Message(WELL))

        def answer():
            for message in end.link.messages():
                exchange.receive(message, end.now)
                end.wake()

        return answer

    def station(self):
        self.every(0.937, self.heartbeats(self.send, kind=6))  # out of step with the far end's

    def send(self, frame):
        self.socket.sendto(frame, ("127.0.0.1", self.port))

    @staticmethod
    def heartbeats(send, kind, armed=False):
        talker = Talker(*((255, 190) if kind == 6 else (1, 1)))

        def beat():
            talker.say.heartbeat_send(kind, 8 if kind == 6 else 3, 128 * armed, 0, 4)
            send(*talker.take())

        return beat

    def until(self, look):
        end = time.monotonic() + PATIENCE
        while not (seen := look()):
            assert time.monotonic() < end, doctor.examine(self.config, self.status())
            time.sleep(0.1)
        return seen

    def finds(self, *codes):
        """Waits until the doctor finds exactly these, and returns the first."""

        def look():
            findings = {finding.code: finding for finding in doctor.examine(self.config, self.status())}
            return findings.keys() == set(codes) and [findings[code] for code in codes] + [None]

        return self.until(look)[0]


@pytest.fixture
def site(tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield Site(tmp_path, cleanup)


@pytest.fixture
def mavsec(site, capsys):
    """Runs a command with the site's configuration, and returns its exit status and what it printed."""
    from mavsec.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "--config", str(site.path)])
        return stop.value.code, "".join(capsys.readouterr())

    return run
