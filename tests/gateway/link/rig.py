"""Pairs of links in virtual time, and frames to send over them."""

import random
import statistics
import struct
from concurrent.futures import Future
from dataclasses import astuple, replace

import pytest

from mavsec.link import Settings
from mavsec.radios import MODELS
from rfbench.audit import Figures
from rfbench.frames import Talker, decode
from rfbench.sim import Faults, RadioPair, SecurePair

STALL, KEEPALIVE, HOLD_PEER, REKEY_RETRY = 3, 5, 15, 30


def radios(baud=115200, loss=0.0, seed=1, model="srf", packet_size=None, **faults):
    profile = MODELS[model].profile(baud=baud, packet_size=packet_size)
    return RadioPair(model, profile, Faults(loss=loss, **faults), seed=seed)


def unlinked(baud=115200, loss=0.0, seed=1, ground=None, nodes=None, drift=0.0, on=None, **settings):
    """`ground` holds the settings in which that end differs."""
    on = on or radios(baud, loss, seed)
    air = Settings(on.profile, **{"padding": on.model.padding} | settings)
    return SecurePair(on, air, replace(air, **ground or {}), nodes, drift)


def linked(*args, **kwargs):
    pair = unlinked(*args, **kwargs)
    assert pair.connect(120)
    return pair


def short(reason):
    """For a goal that the link misses. docs/reference/comparison.md lists them, and meeting one fails the test."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)


def status(end):
    return end.link.status(end.now)


def kinds(end):
    return [event.kind for _, event in end.events]


def names(end):
    return [decode(frame).get_type() for frame in end.frames]


def record_air(pair):
    """The bytes that each end puts on the air from now on."""
    heard = {"air": bytearray(), "ground": bytearray()}
    pair.radios.tap(lambda packet: heard[packet.sender].extend(packet.data))
    return heard


def pieces(data):
    """Each unit, shard or fragment in these bytes, with its delimiters."""
    return [b"\0" + piece + b"\0" for piece in bytes(data).split(b"\0") if len(piece) > 3]


def is_fragment(piece):
    return piece[1] <= 34 and piece[2] >= 0xF0


def late(clock, seconds, future):
    """The same answer, as a device would give it."""
    slow = Future()
    clock.after(seconds, lambda: slow.set_result(future.result()))
    return slow


class Speaker:
    """Makes one sender's frames."""

    def __init__(self, system=255, component=190, signed=False):
        self._talker = Talker(system, component, signed)
        self._random = random.Random(system)

    def say(self, name, *args, **kwargs):
        getattr(self._talker.say, f"{name}_send")(*args, **kwargs)
        return self._talker.take()[0]

    def heartbeat(self):
        return self.say("heartbeat", 6, 8, 0, 0, 4)

    def command(self, number=1):
        return self.say("command_long", 1, 1, 400, 0, number, 0, 0, 0, 0, 0, 0)

    def ack(self):
        return self.say("command_ack", 400, 0)

    def stick(self, x=0, buttons=0):
        return self.say("manual_control", 1, x, 0, 0, 0, buttons)

    def setpoint(self, x=0):
        return self.say("set_position_target_local_ned", 0, 1, 1, 1, 0, x, *[0] * 10)

    def write(self, value=1):
        return self.say("param_set", 1, 1, b"FENCE_ENABLE", value, 9)

    def mission_item(self, seq=0):
        return self.say("mission_item_int", 1, 1, seq, 0, 16, 0, 1, 0, 0, 0, 0, 1, 2, 3)

    def mission_request(self, seq=0):
        return self.say("mission_request_int", 1, 1, seq)

    def text(self, words=b"harmless late"):
        return self.say("statustext", 6, words)

    def ftp(self, opcode):
        return self.say("file_transfer_protocol", 0, 1, 1, list(struct.pack("<HBB", 1, 0, opcode).ljust(251, b"\0")))

    def parameter(self, index=0):
        return self.say("param_value", self._random.randbytes(8).hex().encode(), self._random.random(), 9, 2000, index)

    def attitude(self, time=0):
        return self.say("attitude", time, *(self._random.random() for _ in range(6)))

    def vibration(self, time=0):
        return self.say("vibration", time, *(self._random.random() for _ in range(3)), 0, 0, 0)

    def value(self, name, value=0.0):
        return self.say("named_value_float", 0, name, value)

    def unknown(self, size=20, message=77777):
        head = bytes([0xFD, size, 0, 0, 0, 1, 1]) + message.to_bytes(3, "little")
        return head + self._random.randbytes(size + 2)


def mean_of(flights):
    """Under loss one flight's percentiles are chance, and move with every change of timing."""
    return Figures(*map(statistics.mean, zip(*map(astuple, flights), strict=True)))
