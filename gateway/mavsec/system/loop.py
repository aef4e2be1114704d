"""An event loop whose timers are exact, and whose time is `clock.now`."""

import asyncio
import select
import selectors
import sys

from mavsec.system import clock

if sys.platform == "linux":
    _SHORT = 0.05

    class _Selector(selectors.EpollSelector):
        """epoll rounds a timeout up to milliseconds, which is a whole packet at 115200 baud. select does not."""

        def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
            if timeout is not None and timeout > 0:
                if timeout > _SHORT:
                    timeout -= _SHORT / 2
                elif select.select([self], [], [], timeout)[0]:
                    timeout = 0
                else:
                    return []
            return super().select(timeout)

else:
    # Windows has nothing else that tells when a socket is ready, and on macOS only select is sure to take devices.
    _Selector = selectors.SelectSelector


class _Loop(asyncio.SelectorEventLoop):
    time = staticmethod(clock.now)

    def __init__(self) -> None:
        super().__init__(_Selector())
        self._clock_resolution = 1e-6  # a timer may fire this early, and asyncio took it from the other clock


def has_input(descriptor: int) -> bool:
    """Whether a socket or a `ports.Wire` can be read without waiting."""
    if sys.platform == "linux":
        poll = select.poll()  # select takes no descriptor above 1023
        poll.register(descriptor, select.POLLIN)
        return bool(poll.poll(0))
    else:
        return bool(select.select([descriptor], [], [], 0)[0])


def new_loop() -> asyncio.AbstractEventLoop:
    """On Windows its timers are as exact as `process.keep_time` has made them."""
    return _Loop()
