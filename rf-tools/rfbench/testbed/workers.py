"""Simulated trials are independent, so they can run side by side without changing any figure."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import TypeVar

from mavsec.system import process

T = TypeVar("T")
R = TypeVar("R")
WORKERS = min(os.cpu_count() or 1, 2)
"""Each takes about 75 MB, and a replay should fit in 300."""


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    for stop in (signal.SIGINT, *process.STOP_SIGNALS):  # a fork inherits the parent's handlers
        signal.signal(stop, signal.SIG_DFL if stop == signal.SIGTERM else signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def in_workers(work: Callable[[T], R], tasks: Iterable[T], workers: int) -> Generator[tuple[T, R]]:
    """Each task with its result, in order. Only a few tasks exist at once."""
    others = set(multiprocessing.active_children())
    # A fork spares each worker its imports, which take as long as a megabyte of log. Beside threads it is unsafe.
    alone = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork") if alone else multiprocessing.get_context("spawn")
    pending: deque[tuple[T, Future[R]]] = deque()
    with ProcessPoolExecutor(workers, context, _follow_parent) as pool:
        try:
            for task in tasks:
                pending.append((task, pool.submit(work, task)))
                if len(pending) > 2 * workers:
                    yield pending[0][0], pending[0][1].result()
                    pending.popleft()
            while pending:
                yield pending[0][0], pending[0][1].result()
                pending.popleft()
        finally:
            for worker in set(multiprocessing.active_children()) - others if pending else ():
                worker.terminate()
