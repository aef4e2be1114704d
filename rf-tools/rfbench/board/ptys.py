"""A board in real time, between a simulated radio's pseudo-terminal and one of its own."""

import os
import select
import termios
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from rfbench.board.process import Board
from rfbench.sim.background import repeating

_STEP = 0.004
_BUDGET = 200_000
"""Instructions in a step, which the emulator runs in about 10 ms."""


class PtyBoard:
    """Runs on a thread for the length of a `with` block. `port` is the autopilot's wire, or the USB port.

    The emulator is about a fifth as fast as the chip, so it keeps up only with light telemetry.
    """

    def __init__(self, board: Board, radio: Path, port: Path) -> None:
        self.board, self.port, self._radio_path = board, port, radio
        self.failures: list[Exception] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self.board)
            self._radio = os.open(self._radio_path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
            self._master, slave = os.openpty()
            for each in self._radio, self._master, slave:
                stack.callback(os.close, each)
            tty.setraw(slave, termios.TCSANOW)
            os.set_blocking(self._master, False)
            self.port.symlink_to(os.ttyname(slave))
            self._stepped_at = time.monotonic()
            self.failures = stack.enter_context(repeating(self._step, "emulated board"))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @contextmanager
    def control(self) -> Iterator[Board]:
        """Holds the thread still."""
        with self._lock:
            yield self.board

    def _step(self) -> None:
        lines, last = (self._radio, self._master), self._stepped_at
        time.sleep(max(last + _STEP - time.monotonic(), 1e-4))
        ready = select.select(lines, [], [], 0)[0]
        radio, port = (os.read(line, 1024) if line in ready else b"" for line in lines)
        with self._lock:
            self._stepped_at = time.monotonic()
            answers = self.board.step(last, self._stepped_at, radio, port, _BUDGET)
        for line, data in zip(lines, answers, strict=True):
            with suppress(BlockingIOError):  # as on a UART, what nobody reads is lost
                os.write(line, data)
