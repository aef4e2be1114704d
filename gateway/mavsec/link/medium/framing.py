"""Units on a byte stream. Each has a zero before and after it, so damage costs only the unit that it hits.

    stuffed   00 | the unit in COBS | 00
    masked    00 | FF | a b c | the unit, with a, b and c in the place of 00, FD and FE | 00

A SiK takes FD and FE for the start of a MAVLink frame, and cuts its packets there. Masked units have neither, so they
go in full packets. Where short packets are wanted, a break follows each unit: to the radio it is an empty
frame, which ends the packet. Further zeros are padding.
"""

from typing import NamedTuple

from mavsec.link.limits import MAX_RECORD

MASKED_OVERHEAD = 6
MAX_MASKED = 249 + MASKED_OVERHEAD
BREAK = b"\xfe" + bytes(7)
WIDE = 0x80
"""Added to the first byte of a short stuffed unit, it marks a wide shard."""

_RUN = 254  # the most bytes that one COBS code covers
_MASK = 0xFF
_HIDDEN = b"\x00\xfd\xfe"
_STAND_INS = bytes(value for value in range(256) if value not in _HIDDEN)


def stuff(unit: bytes) -> bytes:
    out = bytearray(1)
    for run in unit.split(b"\0"):
        while len(run) >= _RUN:
            out += b"\xff" + run[:_RUN]
            run = run[_RUN:]
        out.append(len(run) + 1)
        out += run
    out.append(0)
    return bytes(out)


def mask(unit: bytes) -> bytes:
    """A unit that fits is too short to hold every byte value, so three are free to stand in."""
    stand_ins = _STAND_INS.translate(None, unit)[:3]
    return b"\0\xff" + stand_ins + unit.translate(bytes.maketrans(_HIDDEN, stand_ins)) + b"\0"


def capacity(stuffed_size: int) -> int:
    """The longest unit that is sure to fit."""
    return stuffed_size - 3 - (stuffed_size - 3) // _RUN


def _unstuff(data: bytes) -> bytes | None:
    out, at = bytearray(), 0
    while at < len(data):
        code = data[at]
        out += data[at + 1 : at + code]
        at += code
        if code <= _RUN and at < len(data):
            out.append(0)
    return bytes(out) if at == len(data) else None


class Shards(NamedTuple):
    """Of a record that came as shards."""

    lost: int
    of: int
    to_come: int


class Arrival(NamedTuple):
    unit: bytes | None
    """None if the bytes between two delimiters were no unit."""
    at: float
    pause: float = 0.0
    """The longest wait between its bytes."""
    took: float = 0.0
    """From its first byte to its last."""
    wide: bool = False
    shards: Shards | None = None


class Deframer:
    def __init__(self) -> None:
        self._partial = b""
        self._first = self._last = self._pause = 0.0

    def feed(self, data: bytes, now: float) -> list[Arrival]:
        if self._partial:
            self._pause = max(self._pause, now - self._last)
        else:
            self._first = now
        self._last = now
        *ends, rest = data.split(b"\0")
        arrivals = []
        for end in ends:
            if whole := self._partial + end:
                if whole != BREAK[:1]:
                    arrivals.append(self._read(whole, now))
                self._partial, self._first, self._pause = b"", now, 0.0
        self._partial = (self._partial + rest)[: MAX_RECORD + 1]
        return arrivals

    def _read(self, whole: bytes, now: float) -> Arrival:
        """The other forms are those whose first byte, as COBS, would point past their end."""
        unit, wide = None, False
        if whole[0] == _MASK and 4 < len(whole) <= _RUN:
            unit = whole[4:].translate(bytes.maketrans(whole[1:4], _HIDDEN))
        elif wide := WIDE < whole[0] <= WIDE + len(whole) < 2 * WIDE - 64:
            unit = _unstuff(bytes([whole[0] - WIDE]) + whole[1:])
        elif len(whole) <= MAX_RECORD:
            unit = _unstuff(whole)
        return Arrival(unit, now, self._pause, now - self._first, wide)
