"""The serial line between a host and its radio: ten bits a byte, each way."""

import math
from collections.abc import Callable

from rfbench.sim.clock import Clock, Timer

_SLACK = 1e-3
"""Of a byte's time: absorbs rounding, so that a byte has arrived at the time computed for it."""


class Line:
    """Bytes in order, of which the last few may still be on the wire."""

    def __init__(self, clock: Clock, baud: int) -> None:
        self.data = bytearray()
        self.byte_time = 10 / baud
        self.idle_at = -math.inf
        """When the last byte arrives, or did."""
        self._clock = clock

    def push(self, data: bytes) -> None:
        now = self._clock.now
        self.idle_at = (self.idle_at if self.idle_at > now else now) + len(data) * self.byte_time
        self.data += data

    def take(self, count: int) -> bytes:
        taken = bytes(self.data[:count])
        del self.data[:count]
        return taken

    @property
    def underway(self) -> int:
        wait = self.idle_at - self._clock.now
        if wait <= 0:
            return 0
        count, size = math.ceil(wait / self.byte_time - _SLACK), len(self.data)
        return count if count < size else size

    @property
    def arrived(self) -> int:
        return len(self.data) - self.underway

    def arrival(self, count: int) -> float:
        """When the first `count` bytes will have arrived. Exact if that is still to come."""
        return self.idle_at - (len(self.data) - count) * self.byte_time


class Output:
    """The line from a radio to its host, which reads whenever the line falls idle or a FIFO's worth has come."""

    FIFO = 32

    def __init__(self, clock: Clock, baud: int, capacity: int, deliver: Callable[[bytes], None]) -> None:
        self.line = Line(clock, baud)
        self.read_interval = 0.0
        """The host reads no more often than this. Raising it makes long runs faster, and adds that much delay."""
        self._clock = clock
        self.capacity = capacity
        self._deliver = deliver
        self._timer = Timer(clock, self._read)
        self._last_read = -math.inf

    def push(self, data: bytes) -> int:
        """Returns the count of bytes that did not fit."""
        room = self.capacity - self.line.underway
        fitting = data[:room] if room > 0 else b""
        self.force(fitting)
        return len(data) - len(fitting)

    def force(self, data: bytes) -> None:
        waiting = bool(self.line.data)
        self.line.push(data)
        if data and not waiting:
            self._plan()

    def _plan(self) -> None:
        line, allowed = self.line, self._last_read + self.read_interval
        ready = line.arrival(self.FIFO) if len(line.data) > self.FIFO else line.idle_at
        self._timer.set(ready if ready > allowed else allowed)

    def _read(self) -> None:
        self._last_read, line = self._clock.now, self.line
        data = line.take(len(line.data) - line.underway)
        if line.data:
            self._plan()
        if data:
            self._deliver(data)
