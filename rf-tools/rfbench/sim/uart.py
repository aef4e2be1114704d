"""The serial line between a host and its radio: ten bits a byte, each way."""

from collections.abc import Callable
from math import ceil, inf

from rfbench.sim.clock import Clock

_SLACK = 1e-3
"""Of a byte's time: absorbs rounding, so that a byte has arrived at the time computed for it."""
_FIFO = 32


class Line:
    """Bytes in order, of which the last few may still be on the wire."""

    def __init__(self, clock: Clock, baud: int) -> None:
        self.data = b""
        self.byte_time = 10 / baud
        self.idle_at = -inf
        """When the last byte arrives, or did."""
        self._clock = clock

    def push(self, data: bytes) -> None:
        now = self._clock.now
        self.idle_at = (self.idle_at if self.idle_at > now else now) + len(data) * self.byte_time
        self.data += data

    def underway(self) -> int:
        wait = self.idle_at - self._clock.now
        if wait <= 0.0:
            return 0
        count, size = ceil(wait / self.byte_time - _SLACK), len(self.data)
        return count if count < size else size

    def ready(self, count: int, timeout: float) -> float:
        """When `count` bytes will have arrived or, if there are fewer, the line will have been idle for `timeout`.

        It is exact if that is still to come.
        """
        beyond = len(self.data) - count
        return self.idle_at - beyond * self.byte_time if beyond >= 0 else self.idle_at + timeout


class Output(Line):
    """The line from a radio to its host, which reads whenever the line falls idle or a FIFO's worth has come."""

    def __init__(self, clock: Clock, baud: int, capacity: int, deliver: Callable[[bytes], None]) -> None:
        super().__init__(clock, baud)
        self.read_interval = 0.0
        """The host reads no more often than this. Raising it makes long runs faster, and adds that much delay."""
        self.capacity = capacity
        self._deliver = deliver
        self._last_read = -inf

    def offer(self, data: bytes) -> int:
        """Returns the count of bytes that did not fit."""
        if len(self.data) + len(data) <= self.capacity:
            self.force(data)
            return 0
        fitting = data[: max(self.capacity - self.underway(), 0)]
        self.force(fitting)
        return len(data) - len(fitting)

    def force(self, data: bytes) -> None:
        waiting = self.data
        self.push(data)
        if data and not waiting:
            self._plan()

    def _plan(self) -> None:
        """One read is on the clock for as long as the line holds bytes."""
        ready = self.ready(_FIFO, 0.0) if len(self.data) > _FIFO else self.idle_at
        allowed = self._last_read + self.read_interval
        self._clock.at(ready if ready > allowed else allowed, self._read)

    def _read(self) -> None:
        self._last_read = now = self._clock.now
        data = self.data
        if self.idle_at > now and (late := self.underway()):
            data, self.data = data[:-late], data[-late:]
            self._plan()
        else:
            self.data = b""
        if data:
            self._deliver(data)
