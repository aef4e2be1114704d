"""Keeps count of what is in the tty and the radio, so that nothing queues there and nothing waits for a timeout."""

import math
from collections import deque
from collections.abc import Hashable

from mavsec.link.limits import NEVER
from mavsec.link.medium.timing import Timing

LEAD = 0.012
"""How long before the line falls idle the next record is written. It covers a late wake-up."""

_REST_INTERVAL = 10.0
_MEMORY = 0.7


class Pacer:
    def __init__(self, timing: Timing, padding: bool) -> None:
        self._timing, self._radio, self._padding = timing, timing.stated, padding
        self._throttle = 1.0
        self.free_at = -NEVER
        """When the radio has room for more."""
        self._sent_at = -NEVER  # as `free_at`, but with no throttle
        self.line_free_at = -NEVER
        """When the last byte will have left the tty."""
        self.written = 0
        self.to: Hashable = None
        """Where what is written next should go, on a medium with addresses."""
        self._output: deque[tuple[float, Hashable, bytes]] = deque()  # when the radio has room, whither, what
        self._partial = 0  # bytes in the radio's unfinished packet
        self._rested_at = -NEVER
        self._rate, self._rate_at = 0.0, -NEVER

    def lately(self, now: float) -> float:
        """Bytes a second."""
        return self._rate * math.exp((self._rate_at - now) / _MEMORY)

    def throttle(self, share: float, now: float) -> None:
        """The share of the radio's rate that may be used for now. A pause that a lower one began is cut short."""
        if share > self._throttle and self.free_at > now:
            self.free_at = max(self._sent_at, now + (self.free_at - now) * self._throttle / share)
        self._throttle = share

    def write(self, data: bytes, now: float, last: bool) -> int:
        """Returns its bytes on the line. `last` says that nothing follows at once, so the radio's packet is filled."""
        if now > self.line_free_at + self._radio.packet_timeout:
            self._partial, self._rested_at = 0, now
        if last and self._padding:
            data += bytes(-(self._partial + len(data)) % self._radio.packet_size)
        self._partial = (self._partial + len(data)) % self._radio.packet_size
        self._meter(data, max(now, self.free_at), now)
        takes = self._timing.radio.send_time(len(data))
        self._sent_at = max(now, self._sent_at) + takes
        self.free_at = max(now, self.free_at) + takes / self._throttle
        self.written += len(data)
        self._rate, self._rate_at = self.lately(now) + len(data) / _MEMORY, now
        return len(data)

    def _meter(self, data: bytes, start: float, now: float) -> None:
        """A line that is faster than the air would overflow the radio with what is longer than its buffer."""
        radio = self._timing.radio
        fits = len(data) * (1 - radio.rate * 10 / radio.baud) <= radio.buffer / 2 or len(data) <= radio.buffer
        step = max(len(data), 1) if fits else self._timing.whole_packets(radio.buffer // 2)
        for at in range(0, len(data), step):
            due, part = start + radio.send_time(at - step) if at else now, data[at : at + step]
            self._output.append((due, self.to, part))
            self.line_free_at = max(due, self.line_free_at) + radio.line_time(len(part))

    def take(self, now: float) -> tuple[bytes, Hashable, float]:
        """What to give the radio now, where it goes, and when there is more."""
        output, data = self._output, b""
        to = output[0][1] if output else None
        while output and output[0][0] <= now and output[0][1] == to:
            data += output.popleft()[2]
        return data, to, output[0][0] if output else NEVER

    def realigned_at(self) -> float:
        """One byte lost on the way to the radio puts our count out for good; only its timeout mends that.

        That looks like loss. So a link that loses or waits asks here when it may write, and now and then must rest.
        """
        if self._padding and self.free_at - self._rested_at > _REST_INTERVAL:
            return self.free_at + self._radio.packet_timeout * 1.1 + 0.002
        return -NEVER
