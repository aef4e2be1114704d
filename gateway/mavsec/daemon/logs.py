"""The log: plain lines on standard error, written by a thread, since a full pipe or a slow console would block."""

import logging
import os
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mavsec.control.report import EventReport
from mavsec.errors import printable
from mavsec.system import clock

MAX_WAITING = 1000
MAX_RECENT = 50
BURST, BURST_SECONDS = 40, 10.0
"""Lines from one place in the code within this time. More are left out, and counted."""


class Recent(logging.Handler):
    """Keeps the last lines for `status`, and passes every line on to the writer."""

    def __init__(self, lines: queue.Queue[str | None]) -> None:
        super().__init__()
        self._lines = lines
        self._kept: deque[tuple[float, int, str]] = deque(maxlen=MAX_RECENT)
        self._bursts: dict[tuple[str, int], tuple[float, int]] = {}
        self._stamp = "JOURNAL_STREAM" not in os.environ  # the journal adds the time itself

    def emit(self, record: logging.LogRecord) -> None:
        now, place = clock.now(), (record.pathname, record.lineno)
        start, count = self._bursts.get(place, (now, 0))
        left_out = 0
        if now - start > BURST_SECONDS:
            start, count, left_out = now, 0, count - BURST
        self._bursts[place] = start, count + 1
        if count >= BURST:
            return
        note = f" ({left_out} like it were left out)" if left_out > 0 else ""
        self._kept.append((now, record.levelno, printable(record.getMessage()) + note))
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        stamp = time.strftime("%H:%M:%S ") if self._stamp else ""
        with suppress(queue.Full):
            self._lines.put_nowait(f"{stamp}{level}{printable(self.format(record), lines=True)}{note}")

    def report(self, now: float) -> list[EventReport]:
        return [
            EventReport(
                age=max(now - when, 0.0),
                level="error" if level > logging.WARNING else "warning" if level > logging.INFO else "info",
                text=text,
            )
            for when, level, text in self._kept.copy()
        ]


@contextmanager
def logging_to_stderr() -> Iterator[Recent]:
    lines: queue.Queue[str | None] = queue.Queue(MAX_WAITING)
    writer = threading.Thread(target=_write, args=(lines,), name="log", daemon=True)
    writer.start()
    handler, root = Recent(lines), logging.getLogger()
    root.addHandler(handler)
    logging.getLogger("mavsec").setLevel(logging.INFO)
    try:
        yield handler
    finally:
        root.removeHandler(handler)
        with suppress(queue.Full):
            lines.put_nowait(None)
        writer.join(1)


def _write(lines: queue.Queue[str | None]) -> None:
    while (line := lines.get()) is not None:
        # Not through sys.stderr: a thread that blocks while it holds that lock aborts the interpreter at exit.
        with suppress(OSError, ValueError):
            os.write(sys.stderr.fileno(), f"{line}\n".encode(errors="backslashreplace"))
