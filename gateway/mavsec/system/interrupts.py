"""Ctrl-C, and the requests to stop that should act like it. Only the main thread may use these."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from mavsec.system import process


@contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """So that the block cleans up when the terminal closes or the system shuts down, too. `nohup` is respected."""
    stops = [stop for stop in process.STOP_SIGNALS if signal.getsignal(stop) == signal.SIG_DFL]
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    try:
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A request to stop takes effect only after the block."""
    held: list[int] = []
    stops = (signal.SIGINT, *process.STOP_SIGNALS)
    before = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
        for number in dict.fromkeys(held):
            signal.raise_signal(number)
