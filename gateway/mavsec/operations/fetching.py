"""Copying a flight log from the air end. It keeps the link busy, and goes on by itself after an outage or a restart."""

import math
import os
import secrets
import time
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from mavsec import files
from mavsec.control import ControlError
from mavsec.errors import MavsecError
from mavsec.management.end import LARGEST_READ, READ_IN_FLIGHT
from mavsec.management.exchange import Message
from mavsec.management.log_stream import Receiver
from mavsec.management.status import FarLog
from mavsec.operations.far import FarEnd
from mavsec.system.threads import aside

T = TypeVar("T")

_WINDOW = 3
"""Parts under way. Each is a second's worth, so a round trip is hidden, and another question waits 3 s at most."""
_FIRST_PART = 4096
_OVERLAP = READ_IN_FLIGHT
_RATE_SECONDS, _SILENCE = 10.0, 8.0
_TICK, _PAUSE = 0.2, 1.0
_PASSING = {
    "no_link": "the link is down",
    "no_answer": "the air end does not answer",
    "busy": "the link is busy",
    "not_running": "this gateway is not running",
}


@dataclass(frozen=True)
class Progress:
    done: int
    rate: float | None = None
    """Bytes a second, lately."""
    seconds_left: float | None = None
    waiting: str | None = None
    """Why nothing comes."""


class Fetch:
    def __init__(
        self, far: FarEnd, log: FarLog, report: Callable[[Progress], object], patience: float = math.inf
    ) -> None:
        """`report` is called five times a second, and may raise to stop. `patience` is the longest outage."""
        self._far, self._log, self._report, self._patience = far, log, report, patience
        self._done, self._moved = 0, time.monotonic()
        self._marks: deque[tuple[float, int]] = deque()
        self._obstacle: str | None = None

    def into(self, folder: Path) -> Path:
        """Goes on from whatever an earlier fetch has left, also with a log that has grown since."""
        path = folder / self._log.name
        with files.explained("write", path):
            folder.mkdir(parents=True, exist_ok=True)
            with files.locked(folder):
                while not self._attempt(path):
                    self._pause()
        self._done = self._log.size
        self._report(Progress(self._done, self._rate(), 0.0))
        return path

    def _attempt(self, path: Path) -> bool:
        unfinished = path.with_name(f"{path.name}.partial")
        kept = path if path.exists() else unfinished
        self._done = kept.stat().st_size if kept.exists() else 0
        try:
            if self._done and not self._begins(kept):
                raise MavsecError(f"{kept} is another log with the same name; move it, or choose another folder")
            if kept == path and self._done < self._log.size:
                kept = path.replace(unfinished)
            if kept == unfinished:
                with unfinished.open("ab") as file:
                    self._append(file)
                    os.fsync(file.fileno())
                unfinished.replace(path)
        except ControlError as error:
            if error.code not in _PASSING or time.monotonic() - self._moved > self._patience:
                raise
            self._obstacle = _PASSING[error.code]
            return False
        return True

    def _begins(self, path: Path) -> bool:
        """Vehicles without a clock give their logs the same names."""
        with path.open("rb") as file:
            file.seek(start := max(self._done - _OVERLAP, 0))
            tail = file.read()
        if self._done > self._log.size:
            return False
        return self._first([aside(partial(self._far.read, self._log, start, _OVERLAP))]).result().startswith(tail)

    def _append(self, file: BinaryIO) -> None:
        receiver, ask = Receiver(self._done), partial(self._far.stream, self._log, secrets.token_hex(4), self._done)
        asked: set[Future[Message]] = set()
        self._marks = deque([(time.monotonic(), self._done)])
        while self._done < self._log.size:
            size = int(min(max(self._rate() or _FIRST_PART, READ_IN_FLIGHT), LARGEST_READ))
            while len(asked) < _WINDOW:
                asked.add(aside(partial(ask, size)))
            asked.remove(answer := self._first(asked))
            for data in receiver.take(answer.result()):
                if not data and self._done < self._log.size:
                    raise MavsecError(f"{self._log.name} has become shorter on the air end; list the logs again")
                self._advance(file.write(data[: self._log.size - self._done]))
                file.flush()

    def _first(self, answers: Collection[Future[T]]) -> Future[T]:
        while True:
            self._report(self._progress())
            if done := wait(answers, _TICK, FIRST_COMPLETED).done:
                return done.pop()

    def _pause(self) -> None:
        for _ in range(round(_PAUSE / _TICK)):
            self._report(self._progress())
            time.sleep(_TICK)

    def _advance(self, count: int) -> None:
        now = time.monotonic()
        self._done, self._moved, self._obstacle = self._done + count, now, None
        self._marks.append((now, self._done))
        while len(self._marks) > 2 and self._marks[1][0] < now - _RATE_SECONDS:
            self._marks.popleft()

    def _rate(self) -> float | None:
        if len(self._marks) < 2:
            return None
        (began, first), (ended, last) = self._marks[0], self._marks[-1]
        return (last - first) / max(ended - began, _TICK)

    def _progress(self) -> Progress:
        rate, silence = self._rate(), time.monotonic() - self._moved
        overdue = silence > _SILENCE + (READ_IN_FLIGHT / rate if rate else 0)
        if waiting := self._obstacle or (f"nothing has come for {silence:.0f} s" if overdue else None):
            return Progress(self._done, waiting=waiting)
        return Progress(self._done, rate, (self._log.size - self._done) / rate if rate else None)
