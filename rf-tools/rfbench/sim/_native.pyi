"""What runs for every packet, in C. Its source is in gateway/native/sim, and `lib.sim_add_types` makes these types."""

from collections.abc import Callable
from typing import Any, final

lib: Any

class EventQueue:
    """Actions run in order of time, and those of the same time in the order in which they were set."""

    @property
    def now(self) -> float: ...
    @property
    def next_time(self) -> float: ...
    def at(self, time: float, action: Callable[[], object], /) -> None: ...
    def run_to(self, time: float, done: Callable[[], object] | None = None, /) -> bool:
        """Runs up to and including `time`. Stops early, and returns True, as soon as `done()` holds."""

@final
class Timer:
    """One action whose time can be moved. Moving it later costs nothing."""

    def __init__(self, clock: EventQueue, action: Callable[[], object], /) -> None: ...
    @property
    def time(self) -> float: ...
    def set(self, time: float, /) -> None: ...
    def cancel(self) -> None: ...

@final
class Line:
    """One way of a serial line: bytes in order, of which the last few may still be on the wire.

    With `deliver` it leads to a host, which reads whenever the line falls idle or a FIFO's worth has come.
    """

    byte_time: float
    capacity: int
    """Of the radio's buffer."""
    read_interval: float
    """The host reads no more often than this. Raising it makes long runs faster, and adds that much delay."""

    def __init__(
        self, clock: EventQueue, baud: int, capacity: int, deliver: Callable[[bytes], object] = ..., /
    ) -> None: ...
    @property
    def held(self) -> int: ...
    @property
    def idle_at(self) -> float:
        """When the last byte arrives, or did."""

    def underway(self) -> int: ...
    def push(self, data: bytes, /) -> object: ...
    def offer(self, data: bytes, /) -> int:
        """Pushes what fits in a buffer before the wire, and returns the count of bytes that did not."""

    def spill(self) -> int:
        """Drops what has overflowed a buffer after the wire, and returns the count."""

    def peek(self) -> bytes:
        """What has arrived."""

    def take(self, most: int, /) -> bytes:
        """From what has arrived."""

    def clear(self) -> None: ...
    def ready(self, count: int, timeout: float, /) -> float:
        """When `count` bytes will have arrived or, if there are fewer, the line will have been idle for `timeout`.

        It is exact if that is still to come.
        """
