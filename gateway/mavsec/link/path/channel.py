"""What has been learned of the way to the peer. It outlasts a session, since the radio and the weather do."""

import math

from mavsec.link.counters import Totals
from mavsec.link.limits import NEVER
from mavsec.link.medium.framing import Arrival
from mavsec.link.medium.timing import Timing
from mavsec.link.path.breaks import Breaks
from mavsec.link.path.loss import Loss
from mavsec.link.path.rate import Rate
from mavsec.link.path.round_trip import RoundTrip
from mavsec.link.path.sizes import Sizes

_RECORDS = 40  # the memory of the share of records lost
_HOPELESS = 0.75, 0.58  # from which share it is, and until which
_SHARDS, _FEWEST_SHARDS = 200, 30
_BYTES = 2000  # the memory of the rate within records
_JITTER = 0.035  # a record may take this much longer without the air being slow
_TIMED = 24  # bytes beyond the first packet that make a record worth timing


class Channel:
    def __init__(self, timing: Timing, may_spread: bool, totals: Totals) -> None:
        self._timing, self._totals = timing, totals
        self.rate = Rate(timing.stated)
        self.round_trip = RoundTrip()
        self.loss = Loss(timing, may_spread)
        self.sizes = Sizes(timing.stated.air_overhead)
        self.breaks = Breaks()
        self.record_loss = self.inbound_record_loss = 0.0
        """Shares of our records and of the peer's, in the form in which they are sent."""
        self.hopeless = False
        """So much is lost that little which waits for all before it comes in time."""
        self._shards = [0.0, 0.0]  # lost, of
        self._timed = [0.0, 0.0, 0.0]  # bytes, seconds, records

    @property
    def record_size(self) -> int:
        timing = self._timing
        return min(self.sizes.best, timing.max_record) if timing.radio.duplex else self.loss.record_size

    @property
    def packet_loss(self) -> float:
        return self.record_loss if self._timing.radio.duplex else self.loss.share

    @property
    def inbound_packet_loss(self) -> float:
        return self.inbound_record_loss if self._timing.radio.duplex else self.loss.inbound

    def fate(self, size: int, spread: bool, lost: bool) -> None:
        """Of one of our records."""
        self._totals.lost_records += lost
        self._totals.arrived_records += not lost
        self.record_loss += (lost - self.record_loss) / _RECORDS
        self.hopeless = self.record_loss > _HOPELESS[self.hopeless]
        if self._timing.radio.duplex:
            self.sizes.record(size, lost)
        elif not spread:
            self.loss.record(size, lost)
        elif lost:  # whereas one that arrives hides how many of its packets were lost
            packets = self._timing.radio.packets(size)
            self.loss.packets(packets * min(2 * self.loss.share, self.loss.share + 0.15), packets)

    def learned(self, now: float) -> None:
        """Call after a run of fates, or a change of rate."""
        self._timing.retune(self.rate.value)
        if self._timing.radio.duplex:
            self.sizes.choose(self._timing.max_record, now)
        else:
            self.loss.plan(self.loss.share)

    def received(self, arrival: Arrival, size: int, missed: int) -> None:
        """An authentic record of the peer's, and the count of those lost before it."""
        kept = 1 - 1 / _RECORDS
        self.inbound_record_loss = (1 - (1 - self.inbound_record_loss) * kept**missed) * kept
        packet = self._timing.stated.packet_size
        if arrival.shards:
            fade = math.exp(-arrival.shards.of / _SHARDS)
            lost, of = self._shards
            self._shards = lost, of = [lost * fade + arrival.shards.lost, of * fade + arrival.shards.of]
            self.loss.inbound = lost / max(of, 1)
            return
        self._shards = [count * math.exp(-self._timing.radio.packets(size) / _SHARDS) for count in self._shards]
        self.loss.inbound = 1 - (1 - self.inbound_record_loss) ** (1 / self._timing.radio.packets(size))
        if size >= packet + _TIMED:
            fade, (timed, seconds, records) = math.exp(-size / _BYTES), self._timed
            took = arrival.took - min(arrival.pause, self._timing.flush)  # without padding, its end awaits a timeout
            self._timed = [timed * fade + size - packet, seconds * fade + took, records * fade + 1]

    @property
    def shard_loss(self) -> float | None:
        """The share of the peer's shards that is lost, once there have been enough to tell."""
        lost, of = self._shards
        return lost / of if of >= _FEWEST_SHARDS else None

    @property
    def arrival_rate(self) -> float | None:
        """How fast bytes arrive within the peer's records, or the stated rate if they may be that fast."""
        (timed, seconds, records), stated = self._timed, self._timing.stated
        if records < 3:
            return None
        measured = timed / seconds if seconds else NEVER
        slow = seconds - records * (_JITTER + stated.line_time(stated.packet_size)) > 1.6 * timed / stated.rate
        return min(measured, stated.baud / 10) if slow or measured > stated.rate else stated.rate
