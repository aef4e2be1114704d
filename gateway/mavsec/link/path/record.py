"""The plaintext of a record.

    version 2   flags | [extras] | [position:16] | [ranges] | [receipt] | [length, datagram] | [offset:16 | stream data]
    version 1   flags | position:16 | ranges | [extras] | [offset:16 | stream data]

Positions and offsets are places in each direction's stream, modulo 65536, little-endian. Extras are items and zeros
up to a byte 01; version 1 skips them, which is how a newer end offers its version. Unknown items are ignored.
"""

import math
from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple

from mavsec.link.wire import ProtocolViolation, item, read_varint, varint

POSITIONS = 1 << 16
MAX_ACK_RANGES = 7
RECEIPT_SPAN = 28
RECEIPT_TICK = 0.004

_END, _ELICITS, _DATA, _EXTRAS = 1, 2, 4, 8
_PARTIAL_1, _RANGES_SHIFT_1 = 16, 5
_POSITION, _RANGES, _RECEIPT, _DATAGRAM = 16, 32, 64, 128
_SETUP, _LOSS, _RATE, _TWIN = 2, 3, 4, 5
_HIGH = 0x80  # keeps the byte 01 out of a setup, since version 1 would take it for the end of the extras
_RATE_STEPS = 10  # to an octave

Range = tuple[int, int]


class Feature(IntFlag):
    """What an end can read, and asks for. A microcontroller may have none of it, and then gets plain datagrams."""

    CODEC = 1
    SHARDS = 2
    STANDBY = 4
    """This path is to carry frames only while no other works."""
    SHARED = 8
    """From the ground: other vehicles share this channel."""


class Setup(NamedTuple):
    version: int
    features: Feature
    slot: int
    incarnation: bytes = b""
    """Of the sender: see bond.py. Each byte is under 128."""


class Ack(NamedTuple):
    """Of the stream."""

    position: int
    """All before this has arrived."""
    ranges: list[Range]
    """What else has, counted from `position`."""
    partial: bool
    """Still more has arrived, beyond the last range."""


class Receipt(NamedTuple):
    """Of records."""

    counter: int
    """The highest that has arrived."""
    ticks: int
    """When, by the receiver's clock, rounded up."""
    missing: int
    """Bit n stands for counter - 1 - n."""


@dataclass(slots=True)
class Body:
    ack: Ack | None = None
    ends_turn: bool = True
    elicits: bool = False
    """The sender waits for an acknowledgement."""
    offset: int = 0
    data: bytes = b""
    datagram: bytes = b""
    receipt: Receipt | None = None
    setup: Setup | None = None
    shard_loss: float | None = None
    """The share of the other end's shards that is lost."""
    arrival_rate: float | None = None
    """Bytes a second at which the other end's records arrive, within one record."""
    twin: bool = False
    """Another gateway uses the receiver's keys."""

    def encode(self, version: int, size: int = 0) -> bytes:
        """Filled up to `size`, if it is shorter."""
        flags = _END * self.ends_turn | _ELICITS * self.elicits | _DATA * bool(self.data)
        position = ranges = rest = b""
        if ack := self.ack:
            position, previous = (ack.position % POSITIONS).to_bytes(2, "little"), 0
            for start, end in ack.ranges:
                ranges += varint(start - previous) + varint(end - start)
                previous = end
            if version == 1:
                flags |= _PARTIAL_1 * ack.partial | len(ack.ranges) << _RANGES_SHIFT_1
            elif ack.ranges or ack.partial:
                flags, ranges = flags | _POSITION | _RANGES, bytes([len(ack.ranges) << 1 | ack.partial]) + ranges
            else:
                flags |= _POSITION
        if self.receipt:
            flags, rest = flags | _RECEIPT, b"".join(map(varint, self.receipt))
        if self.datagram:
            flags, rest = flags | _DATAGRAM, rest + (varint(len(self.datagram)) if self.data else b"") + self.datagram
        if self.data:
            rest += (self.offset % POSITIONS).to_bytes(2, "little") + self.data
        extras = self._extras()
        spare = size - 1 - len(position) - len(ranges) - len(rest)
        if extras or spare > 0:
            flags, extras = flags | _EXTRAS, extras.ljust(spare - 1, b"\0") + b"\1"
        return bytes([flags]) + (position + ranges + extras if version == 1 else extras + position + ranges) + rest

    def _extras(self) -> bytes:
        out, setup = b"", self.setup
        if setup:
            out = item(_SETUP, bytes(_HIGH | value for value in (*setup[:3], *setup.incarnation)))
        if self.shard_loss is not None:
            out += item(_LOSS, bytes([round(100 * self.shard_loss)]))
        if self.arrival_rate is not None:
            out += item(_RATE, bytes([min(round(_RATE_STEPS * math.log2(max(self.arrival_rate, 1))), 255)]))
        return out + item(_TWIN) if self.twin else out

    @classmethod
    def decode(cls, version: int, plaintext: bytes) -> "Body":
        try:
            flags = plaintext[0]
            body = cls(None, bool(flags & _END), bool(flags & _ELICITS))
            at = body._read_1(flags, plaintext) if version == 1 else body._read_2(flags, plaintext)
        except IndexError as error:
            raise ProtocolViolation("a record is cut short") from error
        if len(plaintext) - at < 3 if flags & _DATA else at != len(plaintext):
            raise ProtocolViolation("a record's length disagrees with its flags")
        body.offset, body.data = int.from_bytes(plaintext[at : at + 2], "little"), plaintext[at + 2 :]
        return body

    def _read_1(self, flags: int, data: bytes) -> int:
        ranges, at = _read_ranges(data, 3, flags >> _RANGES_SHIFT_1)
        self.ack = Ack(data[1] | data[2] << 8, ranges, bool(flags & _PARTIAL_1))
        return self._read_extras(data, at) if flags & _EXTRAS else at

    def _read_2(self, flags: int, data: bytes) -> int:
        at = self._read_extras(data, 1) if flags & _EXTRAS else 1
        if flags & _POSITION:
            position, counts = data[at] | data[at + 1] << 8, data[at + 2] if flags & _RANGES else 0
            ranges, at = _read_ranges(data, at + 2 + bool(flags & _RANGES), counts >> 1)
            self.ack = Ack(position, ranges, bool(counts & 1))
        if flags & _RECEIPT:
            counter, at = read_varint(data, at)
            ticks, at = read_varint(data, at)
            missing, at = read_varint(data, at)
            self.receipt = Receipt(counter, ticks, missing)
        if flags & _DATAGRAM:
            size, at = read_varint(data, at) if flags & _DATA else (len(data) - at, at)
            self.datagram, at = data[at : at + size], at + size
        return at

    def _read_extras(self, data: bytes, at: int) -> int:
        while True:
            head, at = read_varint(data, len(data) - len(data[at:].lstrip(b"\0")))
            if head == 1:
                return at
            kind, value, at = head & 7, data[at : at + (head >> 3)], at + (head >> 3)
            if kind == _SETUP:
                low = bytes(byte % _HIGH for byte in value)
                self.setup = Setup(low[0], Feature(low[1]), low[2], low[3:7])
            elif kind == _LOSS:
                self.shard_loss = min(value[0], 100) / 100
            elif kind == _RATE:
                self.arrival_rate = 2 ** (value[0] / _RATE_STEPS)
            elif kind == _TWIN:
                self.twin = True


def _read_ranges(data: bytes, at: int, count: int) -> tuple[list[Range], int]:
    ranges, end = [], 0
    for _ in range(count):
        gap, at = read_varint(data, at)
        length, at = read_varint(data, at)
        ranges.append((end + gap, end := end + gap + length))
    return ranges, at
