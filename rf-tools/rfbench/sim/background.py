"""A thread on which a simulation runs in real time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def repeating(
    step: Callable[[], object], name: str, wake: Callable[[], object] = lambda: None
) -> Iterator[list[Exception]]:
    """Calls `step` again and again for the length of a `with` block. `wake` must cut short a step that waits long.

    A failure ends the steps, joins the list that the block is given, and is raised at the block's end.
    """
    stopping, failures = threading.Event(), list[Exception]()

    def serve() -> None:
        try:
            while not stopping.is_set():
                step()
        except Exception as failure:
            failures.append(failure)

    thread = threading.Thread(target=serve, name=name, daemon=True)
    thread.start()
    try:
        yield failures
    finally:
        stopping.set()
        wake()
        thread.join()
        if failures:
            raise failures[0]
