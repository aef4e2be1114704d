"""Record counters, which are the nonces: the header that carries their low bits, and the window against replay.

    version 1   0000 | counter:12
    version 2   slot:4 | 0 | counter:11        or        slot:4 | 1 | counter:27            big-endian

The header is authenticated and not encrypted. A sender uses the long one when the receiver may have missed so many
records that the short one would be ambiguous, so a link survives a silence of any length.
"""

from array import array
from typing import NamedTuple

from mavsec.link.limits import REPLAY_WINDOW

LAST_SLOT = 13

_BITS_1, _SHORT_BITS, _LONG_BITS = 12, 11, 27
_BEHIND = 256
_REMEMBERED = 4096


class Header(NamedTuple):
    slot: int
    """0 in version 1."""
    low_bits: int
    bits: int
    size: int

    @classmethod
    def read(cls, record: bytes) -> "Header":
        slot = record[0] >> 4
        bits = _BITS_1 if not slot else _LONG_BITS if record[0] & 8 else _SHORT_BITS
        size = 4 if bits == _LONG_BITS else 2
        return cls(slot, int.from_bytes(record[:size]) % (1 << bits), bits, size)


class SendCounter:
    """Gives each counter out once, and remembers when."""

    def __init__(self) -> None:
        self.next = 0
        self.acknowledged = -1
        """The highest that the peer is known to have."""
        self._times = array("d", bytes(8 * _REMEMBERED))

    def header_size(self, slot: int) -> int:
        return 4 if slot and self.next - self.acknowledged > 1 << _SHORT_BITS - 1 else 2

    def take(self, slot: int, now: float) -> tuple[int, bytes]:
        counter, size = self.next, self.header_size(slot)
        self._times[counter % _REMEMBERED] = now
        self.next += 1
        if size == 4:
            return counter, (slot << 28 | 1 << _LONG_BITS | counter % (1 << _LONG_BITS)).to_bytes(4)
        return counter, (slot << 12 | counter % (1 << (_SHORT_BITS if slot else _BITS_1))).to_bytes(2)

    def taken_at(self, counter: int) -> float | None:
        return self._times[counter % _REMEMBERED] if self.next - _REMEMBERED <= counter < self.next else None


class ReplayWindow:
    def __init__(self) -> None:
        self.highest = -1
        self._seen = 0  # bit n stands for highest - n

    def expand(self, header: Header) -> int:
        """The full counter that these bits most likely mean. A wrong guess fails authentication."""
        first = max(0, self.highest - _BEHIND)
        return first + (header.low_bits - first) % (1 << header.bits)

    def accept(self, counter: int) -> bool:
        """Call only for an authentic record."""
        behind = self.highest - counter
        if behind < 0:
            self._seen = (self._seen << min(-behind, REPLAY_WINDOW) | 1) & ((1 << REPLAY_WINDOW) - 1)
            self.highest = counter
            return True
        if behind >= REPLAY_WINDOW or self._seen >> behind & 1:
            return False
        self._seen |= 1 << behind
        return True

    def missing(self, span: int) -> int:
        """Of the counters just below the highest, a bit for each that has not arrived."""
        return ~self._seen >> 1 & (1 << min(span, self.highest)) - 1
