"""Ciphers and handshakes answer with futures, since one on a device answers late."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


class _Ready(Future[T]):
    """Without the lock that makes a future cost more than sealing a record does."""

    def __init__(self, value: T) -> None:
        self._value = value

    def done(self) -> bool:
        return True

    def result(self, timeout: float | None = None) -> T:
        return self._value

    def add_done_callback(self, fn: Callable[[Future[T]], object]) -> None:
        fn(self)

    def __repr__(self) -> str:
        return "<a future that is done>"


def ready(value: T) -> Future[T]:
    return _Ready(value)
