"""Boards and Pis on simulated radios, in virtual time."""

import os
from dataclasses import replace
from functools import partial

import pytest

from mavsec.board.provision import board_file
from mavsec.keys import Fleet
from mavsec.link import Link, Settings
from mavsec.management.board import AnyExchange
from mavsec.management.exchange import Message
from mavsec.mavlink import Parser
from rfbench.board import Board, Wired
from rfbench.frames import Talker, message_id
from rfbench.sim import End, RadioPair

long = pytest.mark.skipif(not os.environ.get("MAVSEC_TEST_BOARD"), reason="runs in `make test-board`")
KINDS = ["host", pytest.param("rp2350", marks=long)]
RADIO_STATUS = 109


class BoardEnd(Wired):
    def __init__(self, board, radio, baud, step):
        super().__init__(board, radio, baud, step)
        self.send, self.all_frames, self.parser = self.write, [], Parser()
        self.on_receive = lambda data: self.all_frames.extend(frame.raw for frame in self.parser.feed(data))

    @property
    def frames(self):
        return [frame for frame in self.all_frames if message_id(frame) != RADIO_STATUS]

    @property
    def reports(self):
        return [frame for frame in self.all_frames if message_id(frame) == RADIO_STATUS]


class Bench:
    """An end is "pi", or a kind of board. The autopilot and the station each send a heartbeat a second."""

    def __init__(self, stack, folder, air, ground, model="sik", baud=57_600, radios=None, nodes=None, **settings):
        self.fleet, self.radios = Fleet.create(), radios or RadioPair(model)
        self.nodes = dict(zip(("air", "ground"), nodes or self.fleet.issue_pair(), strict=True))
        self.clock, self.run = self.radios.clock, self.radios.clock.run
        self.settings = replace(Settings(self.radios.told, padding=self.radios.model.padding), **settings)
        self.autopilot, self.station, self.armed, self.beating = Talker(1, 1), Talker(255, 190), False, True
        self._exchange = None, None

        def make(role, kind):
            radio = self.radios.named[role]
            if kind != "pi":
                board = stack.enter_context(Board(kind, folder / role, self.file(role)))
                return BoardEnd(board, radio, baud, 0.005 if kind == "host" else 0.002)
            end = End(radio, lambda end: Link(self.settings, self.nodes[role], wake=end.wake))
            end.receive_filter = self.radios.model.receive_filter()
            return end

        self.air, self.ground = make("air", air), make("ground", ground)
        self.clock.every(1.0, self._beat)

    def file(self, role):
        return board_file(self.nodes[role], self.settings)

    def _beat(self):
        if self.beating:
            self.autopilot.say.heartbeat_send(2, 3, 128 * self.armed, 0, 4)
            self.station.say.heartbeat_send(6, 8, 0, 0, 4)
            self.air.send(*self.autopilot.take())
            self.ground.send(*self.station.take())

    def links(self, within=15):
        """Whether heartbeats come to cross both ways."""
        before = len(self.air.frames), len(self.ground.frames)
        for _ in range(4 * within):
            self.run(0.25)
            if len(self.air.frames) > before[0] + 1 and len(self.ground.frames) > before[1] + 1:
                return True
        return False

    def play(self, sends):
        for time, side, frame in sends:
            self.clock.after(time, partial(getattr(self, side).send, frame))

    def light(self, role="air"):
        """How often it comes on in its cycle of 1.6 s, and for how many tenths in all."""
        lit = []
        self.run(0.15 - self.clock.now % 0.1)
        for _ in range(16):
            lit.append(getattr(self, role).board.figures.light & 1)
            self.run(0.1)
        return sum(now > before for before, now in zip([lit[-1], *lit], lit, strict=False)), sum(lit)

    def ask(self, kind, data=b"", **fields):
        """As the ground's management does. None if the board falls silent."""
        link = self.ground.link
        if self._exchange[0] is not link.correspondent:
            self._exchange = link.correspondent, AnyExchange(link.manage, Message, "air")
        exchange = self._exchange[1]
        answer = exchange.ask(Message({"kind": kind, **fields}, data), self.ground.now)
        for _ in range(200):
            self.ground.wake()
            self.run(0.05)
            for message in link.messages():
                exchange.receive(message, self.ground.now)
            if answer.done():
                return answer.result().fields
        return None

    def follow_fleet(self):
        """The ground takes the fleet's update. Returns the air's part."""
        node = self.nodes["ground"] = self.nodes["ground"].updated(self.fleet.update())
        self.ground.link.update_node(node, self.ground.now)
        self.ground.link.allow_updates(True)
        self.ground.wake()
        return node.parts_for(self.nodes["air"].certificate.node_id)


NO_KEYS, SEARCHING, LINKED, WRONG_PEER, BROKEN = (8, 8), (1, 8), (0, 16), (2, 2), (3, 3)
