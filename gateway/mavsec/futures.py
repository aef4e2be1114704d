"""Ciphers and handshakes answer with futures, since one on a device answers late."""

from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")
Steps = Generator[Future[Any], Any, T]
"""Work that yields each future that it needs, and is sent the result."""


def ready(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


class Tasks:
    """Runs Steps on the caller's thread. Steps whose futures are ready finish within `start`."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.wake = wake
        self.waiting: list[tuple[Future[Any], Steps[None]]] = []

    def start(self, steps: Steps[None], value: Any = None) -> None:
        try:
            while (future := steps.send(value)).done():
                value = future.result()
        except StopIteration:
            return
        self.waiting.append((future, steps))
        future.add_done_callback(lambda _: self.wake())

    def resume(self) -> None:
        waiting, self.waiting = self.waiting, []
        for future, steps in waiting:
            if future.done():
                self.start(steps, future.result())
            else:
                self.waiting.append((future, steps))
