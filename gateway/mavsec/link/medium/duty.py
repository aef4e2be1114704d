"""A duty-cycle limit, as a bucket of air time.

The bucket starts empty, so restarts gain nothing, and refills slowly enough that a full bucket and an hour's refill
together stay within the limit. Its bottom part is kept for heartbeats, commands and their answers.
"""

from mavsec.link.limits import HELLO_LINE_SIZE, MIN_RECORD, NEVER
from mavsec.link.medium.timing import Timing

_PERIOD = 3600.0
_RESERVED_RECORDS = 6


class Duty:
    def __init__(self, timing: Timing, limit: float) -> None:
        self._radio = radio = timing.radio
        self.small = self.cost(MIN_RECORD + 12)
        self._hello = self.cost(HELLO_LINE_SIZE)
        self.reserve = _RESERVED_RECORDS * self.small
        self.large = self.cost(timing.max_record)
        self._depth = self.reserve + self._hello + self.cost(timing.max_turn) + self.large
        self.refill = limit - (self._depth + self.cost(radio.packet_size + timing.max_record)) / _PERIOD
        if self.refill < limit / 2:
            raise ValueError(f"a duty cycle of {limit:.2%} leaves this radio too little air time for a link")
        self._credit, self._at = 0.0, NEVER

    def cost(self, size: int) -> float:
        return self._radio.air_time(self._radio.packets(size) * self._radio.packet_size)

    def credit(self, now: float) -> float:
        self._credit = min(self._depth, self._credit + max(0.0, now - self._at) * self.refill)
        self._at = now
        return self._credit

    def time_of(self, credit: float, now: float) -> float:
        """When there will be that much."""
        short = credit - self.credit(now)
        return now + short / self.refill + 1e-6 if short > 0 else -NEVER

    def plentiful(self, now: float) -> bool:
        return self.credit(now) > self.reserve + self.large + self._hello

    def affordable(self, now: float, keep: float = 0.0) -> int:
        """Bytes, in whole packets."""
        packet = self._radio.packet_size
        return int(max(0.0, self.credit(now) - keep) / self.cost(packet)) * packet

    def spend(self, size: int, now: float) -> None:
        self._credit = self.credit(now) - self._radio.air_time(size)

    @property
    def rate(self) -> float:
        """Bytes a second that can be kept up."""
        return self.refill / self.cost(self._radio.packet_size) * self._radio.packet_size
