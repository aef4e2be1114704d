"""Estimates the share of our packets that are lost, and the form of record that then carries most."""

import math

from mavsec.link.limits import MIN_RECORD, RECORD_OVERHEAD
from mavsec.link.medium import shards
from mavsec.link.medium.timing import Timing

_MEMORY = 500  # packets
_RECORD_MEMORY = 30  # but never fewer records than this
_OVERHEAD = RECORD_OVERHEAD + 3
_FRAMING = 3
_WORST = 0.8
_NARROW_DATA, _WIDE_DATA = 18, 26  # shards of data in one record, which leaves room for parity
_WIDE_TIME = 0.2
_SPREAD_ON, _SPREAD_OFF = 0.85, 0.78  # shards may carry less than plain records, since nothing waits for a repeat
_GUESSES = (0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05)


class Loss:
    """For radios whose packets are shorter than a record. One lost packet kills a plain record."""

    def __init__(self, timing: Timing, may_spread: bool) -> None:
        self._timing = timing
        self._can_spread = may_spread and timing.radio.packet_size <= shards.MAX_PACKET
        self._most_shards = shards.MAX_NARROW
        self._lost, self._exposed = 0.0, 60.0
        self._planned = 0.0
        self.share = self.inbound = 0.0
        """Of our packets, and of the peer's."""
        self.spreads = False
        """Records go as shards with parity."""
        self.record_size = timing.max_record
        """As it would be on the line without shards."""
        self.efficiency = self._plain_efficiency(self.record_size, 0.0)
        """Bytes of content that arrive for each byte on the line."""

    @property
    def worst(self) -> float:
        return max(self._planned, self.inbound)

    @property
    def grace(self) -> int:
        """Retries that may go unanswered by chance alone, with the peer still there."""
        return 1 + int(40 * min(self.share, 0.3))

    def allow(self, most_shards: int) -> None:
        """So many shards of one record can the peer read."""
        self._most_shards = most_shards
        self.plan(self.share)

    def record(self, size: int, lost: bool) -> None:
        """A lost record says nothing of the packets after the one that killed it: on average, half."""
        packets = self._timing.radio.packets(size)
        self.packets(lost, (packets + 1) / 2 if lost else packets)

    def packets(self, lost: float, of: float) -> None:
        fade = 1 - min(of / _MEMORY, 1 / _RECORD_MEMORY)
        self._lost, self._exposed = self._lost * fade + lost, self._exposed * fade + of
        self.share = min(self._lost / self._exposed, _WORST)
        self.plan(self.share)

    def reported(self, share: float) -> None:
        """The peer counted this among our shards, which outweighs what plain records hinted at."""
        self._exposed = min(self._exposed, _MEMORY / 2)
        self._lost = (self.share + share) / 2 * self._exposed
        self.packets(0, 0)

    def guess(self, load: float) -> None:
        """With no word from the peer, plans for the worst loss at which this share of the line still fits."""
        for share in _GUESSES if self._can_spread else ():
            if share > self.share and self._spread(share)[1] >= load:
                return self.plan(share)
        self.plan(self.share)

    def plan(self, share: float) -> None:
        self._planned = share
        self.record_size = self._plain_size(share)
        self.efficiency = self._plain_efficiency(self.record_size, share)
        size, efficiency = self._spread(share) if self._can_spread and share > 0.01 else (0, 0.0)
        self.spreads = efficiency > self.efficiency * (_SPREAD_OFF if self.spreads else _SPREAD_ON)
        if self.spreads:
            self.record_size, self.efficiency = size, efficiency

    def shards(self, record_size: int) -> int:
        """How many a record of this length takes with its parity, or 0 if it is too long for any."""
        count = shards.needed(record_size, self._timing.radio.packet_size)
        total = min(shards.with_parity(count, math.ceil(self._planned * 100)), self._most_shards)
        return total if count <= min(total, shards.MAX_COUNT) else 0

    def line_size(self, size: int) -> int:
        return self.shards(size - _FRAMING) * self._timing.radio.packet_size or size if self.spreads else size

    def size_within(self, line_size: int) -> int:
        """The largest record that takes no more of the line, or the smallest that is of use."""
        size = min(self.record_size, max(self._timing.whole_packets(line_size), MIN_RECORD))
        while self.spreads and size > MIN_RECORD and self.line_size(size) > line_size:
            size -= self._timing.radio.packet_size - shards.OVERHEAD
        return size

    def survival(self, size: int) -> float:
        """Of a plain record."""
        return float((1 - self.share) ** self._timing.radio.packets(size))

    def _spread(self, share: float) -> tuple[int, float]:
        """The size of a record that goes as shards at this loss, and its efficiency."""
        timing, packet, percent = self._timing, self._timing.radio.packet_size, math.ceil(share * 100)
        most = min(self._most_shards, max(shards.MAX_NARROW, int(timing.radio.rate * _WIDE_TIME / packet)))
        count = min(_WIDE_DATA if most > shards.MAX_NARROW else _NARROW_DATA, timing.max_record // packet)
        least = shards.needed(2 * MIN_RECORD - _FRAMING - 1, packet)
        if count < least or not most:
            return 0, 0.0
        while count > least and shards.with_parity(count, percent) > most:
            count -= 1
        size, total = _FRAMING - 1 + count * (packet - shards.OVERHEAD), shards.with_parity(count, percent)
        total = min(total, self._most_shards)
        return size, (size - _OVERHEAD) / (total * packet) * shards.survival(count, total, percent)

    def _plain_size(self, share: float) -> int:
        """n packets, of which h are overhead, carry (1 - h/n) * (1 - share)^n. This is where that peaks."""
        timing, packet = self._timing, self._timing.radio.packet_size
        if share < 1e-4:
            return timing.max_record
        h = _OVERHEAD / packet
        best = round(h / 2 + math.sqrt(h * h / 4 - h / math.log1p(-share)))
        return min(max(best, timing.radio.packets(MIN_RECORD)) * packet, timing.max_record)

    def _plain_efficiency(self, size: int, share: float) -> float:
        return float((1 - _OVERHEAD / size) * (1 - share) ** self._timing.radio.packets(size))
