"""Learns how many bytes a second our direction carries.

Loss says nothing of that on a radio. The sign of too much is a queue: records that take longer to arrive than they
did. While one stands, what arrives is what the path carries, so the rate becomes a little less than that, and is held
lower still until the queue has drained. With no queue, a rate that is all used grows, faster and faster.

Delays are one way, from our clock to the peer's. Only their changes matter, so the clocks need not agree.
"""

import math
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

from mavsec.link.limits import NEVER
from mavsec.link.profile import Profile

_QUEUE = 0.15  # beyond the radio's own wait for a slot, this much delay is a queue
_LONG_QUEUE = 0.8  # and this much is one however few bytes caused it
_FEW_BYTES = 200
_MARGIN = 0.85
_DRAINING, _LONGEST_DRAIN = 0.35, 2.5
_BASE_MEMORY = 10.0
_STANDING, _OUTAGE = 0.6, 1.0
_WORST_LOSS, _DOUBT = 0.8, 1.5  # the latter in standard deviations
_ROUND, _BUSY = 0.5, 0.75
_GROWTH = (0.03, 1.5, 0.25)  # the first step, its factor from round to round, and the largest
_LEAST = 40.0
_SLOWER = 0.45  # of the stated rate; two busy ends of a SiK have a little more each
_UNLIKE = 1.6  # a rate within records that differs from the stated one by less is noise
_FIRST_PROBE, _PROBE_INTERVAL, _PROBE_TIME, _PROBE_GAIN = 2.0, 20.0, 0.22, 1.3


class Phase(Enum):
    STEADY = auto()
    DRAINING = auto()


class Passage(NamedTuple):
    """Of one record."""

    size: int
    left_at: float
    """When its last byte left the line."""
    arrived_at: float
    """By the peer's clock."""
    spread: bool


class Progress(NamedTuple):
    """Running totals, up to a record that has arrived."""

    written: int
    delivered: int
    records: int


class _Sample(NamedTuple):
    arrived_at: float
    progress: Progress
    queue: float


class Rate:
    def __init__(self, radio: Profile) -> None:
        self._radio = radio
        self._most = radio.rate if radio.capped else radio.baud / 10
        self._ceiling = self._most if radio.duplex else radio.rate
        self._threshold = radio.latency + _QUEUE
        self.value = radio.rate
        self.restart(NEVER)

    def restart(self, now: float) -> None:
        """A new session has a new clock."""
        self.phase = Phase.STEADY
        self.queued = False
        """The newest record to arrive had waited, so losses may be the radio's buffer overflowing."""
        self._bases = [NEVER, NEVER]  # the least delay in this stretch of time and the one before
        self._base_at = self._drained_at = self._round_at = -NEVER
        self._standing: deque[_Sample] = deque(maxlen=256)  # the latest records, if each of them waited
        self._round_written = 0
        self._growth = _GROWTH[2]
        self._before_cut = self.value, 0.0  # the rate, and the queue that ended it
        self._swing = 0.0  # how far the queue has strayed from that while draining, smoothed
        self._probe_at = now + _FIRST_PROBE

    @property
    def slower(self) -> bool:
        return self.value < _SLOWER * self._radio.rate

    def throttle(self, now: float) -> float:
        return _DRAINING if now < self._drained_at else 1.0

    def probe_size(self, now: float) -> int:
        """Bytes of filler to send now. Light traffic never shows what a radio could carry, so the link tries: once,
        and again from time to time while it has less than the settings promise."""
        if now < self._probe_at or self.queued or self.phase is Phase.DRAINING:
            return 0
        if self.value < self._radio.assured_rate:
            self.value = min(self.value * _PROBE_GAIN, self._ceiling)
        self._probe_at = now + _PROBE_INTERVAL if self.value < self._radio.assured_rate else NEVER
        return int(self.value * _PROBE_TIME)

    def arrival_rate(self, rate: float) -> None:
        """The peer timed the bytes within our records, which shows the air's own speed."""
        radio = self._radio
        unlike = not 1 / _UNLIKE < rate / radio.rate < _UNLIKE
        usual = self._most if radio.duplex else radio.rate
        ceiling = max(min(_MARGIN * rate, self._most), _LEAST) if unlike else usual
        self.value = min(self.value, ceiling) if radio.duplex or self.value < self._ceiling else ceiling
        self._ceiling = ceiling

    def overfull(self, held: float, now: float) -> None:
        """The radio says that it holds this many bytes, which is all that there is to go by when the peer is silent."""
        if held > _FEW_BYTES + 2 * self.value * self._threshold and now > self._drained_at:
            self._cut(self.value * _MARGIN, held, now)

    def observe(self, passage: Passage, progress: Progress, loss: float, written: int, now: float) -> None:
        """`loss` is the share of records that the air loses with no queue, and `written` counts all bytes so far."""
        size, left_at, arrived_at, spread = passage
        delay = arrived_at - left_at
        if now > self._base_at + _BASE_MEMORY:
            self._bases, self._base_at = [NEVER, self._bases[0]], now
        early = self._radio.line_time(size) if spread else 0.0  # shards can give their record before the last has left
        self._bases[0] = min(self._bases[0], delay + early)
        queue = delay - min(self._bases) - max(size / self.value - self._radio.line_time(size), 0.0)
        standing, self.queued = self._standing, queue > self._threshold
        if not self.queued or (standing and arrived_at > standing[-1].arrived_at + _OUTAGE + queue):
            standing.clear()
        if self.queued:
            standing.append(_Sample(arrived_at, progress, queue))

        if self.phase is Phase.DRAINING:
            if left_at < self._drained_at:
                self._swing += (abs(queue - self._before_cut[1]) - self._swing) / 4
                return
            self.phase, self._round_at, self._round_written = Phase.STEADY, now, written
            rate, queue_before = self._before_cut
            standing.clear()
            if max(abs(queue - queue_before), self._swing) < queue_before / 5:  # level, so the path itself is longer
                self._bases, self.value, self.queued = [delay, delay], rate, False
                return
        if standing:
            self._congested(loss, written - progress.written, now - left_at - queue, now)
        elif now >= self._round_at + _ROUND and left_at > self._round_at:
            busy = written - self._round_written >= _BUSY * self.value * (now - self._round_at)
            if busy and queue < self._threshold - _QUEUE / 2:
                self.value = min(self.value * (1 + self._growth), self._ceiling)
                self._growth = min(self._growth * _GROWTH[1], _GROWTH[2])
            self._round_at, self._round_written = now, written

    def _congested(self, loss: float, ahead: int, since: float, now: float) -> None:
        """The path has been busy since the first record that waited. A queue that soon goes was a burst."""
        first, last = self._standing[0], self._standing[-1]
        span, queue = last.arrived_at - first.arrived_at, last.queue
        if span < (_STANDING if queue < _LONG_QUEUE else self._threshold):
            return
        written, delivered, records = (b - a for a, b in zip(first.progress, last.progress, strict=True))
        loss = min(loss, _WORST_LOSS)
        unlucky = 1 - loss - _DOUBT * math.sqrt(loss * (1 - loss) / max(records, 1))
        rate = min(min(written, delivered / max(unlucky, 0.01)) / span, self.value)  # the rest overflowed the radio
        if rate * queue >= max(_FEW_BYTES, self._radio.packet_size) or queue >= _LONG_QUEUE:
            self._before_cut = self.value, queue
            backlog = min(ahead - rate * max(since, 0.0), self._radio.buffer)
            self._cut(max(rate * _MARGIN, self.value / 6), backlog, now)

    def _cut(self, rate: float, backlog: float, now: float) -> None:
        self.value, self._growth, self.phase = max(rate, _LEAST), _GROWTH[0], Phase.DRAINING
        self._drained_at = now + min(max(backlog, 0.0) / (self.value * (1 / _MARGIN - _DRAINING)), _LONGEST_DRAIN)
        self._probe_at, self._swing = now + _PROBE_INTERVAL, 0.0
