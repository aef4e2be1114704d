"""An event loop whose timers are exact, and whose time is `clock.now`."""

import asyncio
import math
import select
import selectors
import sys
from typing import Any

from mavsec.system import clock
from mavsec.system.reactor import RESOLUTION, SELECT_LIMIT, Reactor


class _Loop(asyncio.SelectorEventLoop):
    time = staticmethod(clock.now)

    def __init__(self, selector: selectors.BaseSelector) -> None:
        super().__init__(selector)
        self._clock_resolution = RESOLUTION  # asyncio took it from the other clock


class _LinuxLoop(_Loop):
    def __init__(self) -> None:
        self.reactor = Reactor(lambda error: self.call_exception_handler({"message": "a fault", "exception": error}))
        super().__init__(self.reactor)

    def call_soon(self, *args: Any, **options: Any) -> asyncio.Handle:  # type: ignore[override]
        self.reactor.until = -math.inf
        return super().call_soon(*args, **options)

    def call_at(self, when: float, *args: Any, **options: Any) -> asyncio.TimerHandle:  # type: ignore[override]
        self.reactor.until = min(self.reactor.until, when)
        return super().call_at(when, *args, **options)


def has_input(descriptor: int) -> bool:
    """Whether a socket or a `ports.Wire` can be read without waiting."""
    if sys.platform == "linux" and descriptor >= SELECT_LIMIT:
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return bool(poll.poll(0))
    return bool(select.select((descriptor,), (), (), 0)[0])


def new_loop() -> asyncio.AbstractEventLoop:
    """On Windows its timers are as exact as `process.keep_time` has made them."""
    # Windows has nothing else that tells when a socket is ready, and on macOS only select is sure to take devices.
    return _LinuxLoop() if sys.platform == "linux" else _Loop(selectors.SelectSelector())
