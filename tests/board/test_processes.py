"""In real time, on pseudo-terminals: boards, simulated SiKs, and `mavsec run` on the ground."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from mavsec import keys
from mavsec.operations.board import make_file
from rfbench import logs
from rfbench.board import Board
from rfbench.board.ptys import PtyBoard
from rfbench.demo.rig import Gateway, radio_table
from rfbench.frames import Talker, sender
from rfbench.sim import PtyRadios, RadioPair
from tests.board.rig import KINDS, long
from tests.gateway.parties import Party, Udp, until


class Wire(Party):
    def __init__(self, stack, path):
        super().__init__()
        self.line = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        stack.callback(os.close, self.line)

    def send(self, data):
        os.write(self.line, data)

    def _read(self):
        return os.read(self.line, 65_536)


class Field:
    def __init__(self, stack, folder, air, ground):
        self.fleet, self.radios = keys.Fleet.create(), RadioPair("sik")
        self.nodes = dict(zip(("air", "ground"), self.fleet.issue_pair(), strict=True))
        self.ptys = stack.enter_context(PtyRadios(self.radios, folder))
        self.pilot, self.vehicle, self.boards = Talker(254, 190), Talker(77, 1), []

        def board(role, kind):
            made = Board(kind, folder / role, make_file(self.nodes[role], "pico2", "sik", {"rekey_seconds": 5}))
            self.boards.append(stack.enter_context(PtyBoard(made, self.ptys.device(role), folder / f"{role}-port")))
            return Wire(stack, self.boards[-1].port)

        self.autopilot = board("air", air)
        if ground == "pi":
            radio = {**radio_table(self.radios, self.ptys.ground), "rekey_seconds": 5}
            self.gateway = Gateway(folder, "ground", self.nodes["ground"], radio, {})
            stack.callback(self.gateway.stop)
            self.gateway.start()
            until(self.gateway.is_up, 0.1)
            self.station = Udp(self.gateway.address[1])
            stack.callback(self.station.close)
        else:
            self.station = board("ground", ground)

    def heartbeat(self):
        self.vehicle.say.heartbeat_send(2, 3, 0, 0, 4)
        return self.vehicle.take()[0]

    def command(self):
        self.pilot.say.command_long_send(77, 1, 512, 0, time.monotonic() % 1000, 0, 0, 0, 0, 0, 0)
        return self.pilot.take()[0]

    def answer(self):
        self.vehicle.say.command_ack_send(512, 0)
        return self.vehicle.take()[0]

    def works(self):
        self.autopilot.reach(self.station, self.heartbeat)
        self.station.reach(self.autopilot, self.command)
        self.autopilot.send(answer := self.answer())
        self.station.expect(answer)

    def mavsec(self, *words):
        self.autopilot.send(self.heartbeat())
        command = [sys.executable, "-m", "mavsec", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.fixture
def field(tmp_path):
    with ExitStack() as stack:
        yield lambda air, ground: Field(stack, tmp_path, air, ground)


@long
@pytest.mark.parametrize("ground", ["pi", "rp2350"])
def test_a_flight(field, shared, ground):
    f = field("rp2350", ground)
    f.works()
    sends = [x for x in logs.schedule(shared("logs/px4-v2.tlog"), 12, start=0.3) if x.side == "air"]
    start = time.monotonic()
    for send in sends:
        time.sleep(max(start + send.time - time.monotonic(), 0))
        f.autopilot.send(send.frame)
        assert f.station.frames  # and so its port is read
    f.works()
    wanted = sorted(send.frame for send in sends)
    until(lambda: sorted(frame for frame in f.station.frames if sender(frame)[0] not in (51, 77)) == wanted, 0.5)
    if ground == "pi":
        assert f.gateway.status()["radios"][0]["link"]["rekeys"] >= 2
    with f.ptys.control() as radios:
        radios.outage(6)
    time.sleep(6)
    f.works()
    for each in f.boards:
        with each.control() as board:
            board.reset()
        f.works()


@pytest.mark.parametrize("kind", KINDS)
def test_the_ground_shows_a_board_and_hands_it_a_new_epoch(field, tmp_path, kind):
    f = field(kind, "pi")
    f.works()
    config = "--config", f.gateway.config
    shown = f.mavsec("far", "status", *config)
    assert "air, mavsec " in shown and "starts: 1," in shown and "epoch 1" in shown
    f.fleet.new_epoch()
    (tmp_path / "fleet.update").write_bytes(f.fleet.update())
    f.mavsec("node", "update", f.gateway.state, tmp_path / "fleet.update")
    until(lambda: "Keys       epoch 2" in f.mavsec("far", "status", *config), 1)
    f.works()
    time.sleep(3)
    assert (
        "air (air end), autopilot"
        in subprocess.run([sys.executable, "-m", "mavsec", "doctor", *config], capture_output=True, text=True).stdout
    )
