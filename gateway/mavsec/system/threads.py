"""Blocking calls, off the loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def aside(call: Callable[[], T]) -> Future[T]:
    """Unlike with an executor, a call that hangs holds up neither other calls nor the program's exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def in_thread(call: Callable[[], T]) -> asyncio.Future[T]:
    return asyncio.wrap_future(aside(call))
