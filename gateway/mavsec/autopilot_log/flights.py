"""Makes a file of each flight in a stream. Everything here may block."""

import logging
import math
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mavsec.autopilot_log.format import Format
from mavsec.autopilot_log.notes import Notes
from mavsec.autopilot_log.stream import Piece
from mavsec.tlog.folder import Folder, LogFile

log = logging.getLogger(__name__)

LEAD, TAIL = 3.0, 5.0
"""Seconds that are kept before a heartbeat says armed, and after the last that does."""
SILENCE = 3.0
"""An autopilot in flight is never silent for this many seconds."""
RETRY = 5.0
CLAIM_STEP = 1_000_000
"""Older logs make room for this many bytes at a time, since nobody knows how long a flight will be."""
_SLACK = 1024  # for what sealing adds


class _Part(NamedTuple):
    heard: float
    messages: list[bytes]
    gaps: int = 0
    skipped: int = 0


class Flights:
    def __init__(self, folder: Folder, kind: type[Format], system: int, always: bool) -> None:
        self.file: LogFile | None = None
        self.notes = Notes()
        """Of the present file, or else the last."""
        self.problem: str | None = None
        self._folder, self._kind, self._system, self._always = folder, kind, system, always
        self._largest = folder.budget // 2  # the other half is the most that open telemetry logs claim
        self._format = kind()
        self._cut_short: set[Path] = set()  # parts of this flight, which a full disk must not take
        self._lead: deque[_Part] = deque()
        self._armed_at = self._failed_at = self._heard = -math.inf
        self._flew = self._late = self._silent = False

    def step(self, pieces: Iterable[tuple[float, Piece]], armed: bool, now: float) -> None:
        """Takes what has come since the last call, with its times. All that is kept is on the disk when it returns."""
        if self._flew and now - self._armed_at > TAIL and not armed:
            self.close()
            self._folder.cut_short -= self._cut_short
            self._flew = self._late = False
            self._cut_short = set()
        if armed and not self._flew:
            self._flew = True
            self._heard = now
        self._armed_at = now if armed else self._armed_at
        for heard, piece in pieces:
            if piece.follows == "start":
                self._store(armed, now)
                self.close()
                self._format, self._late = self._kind(), armed
                self._lead.clear()
            else:
                self._take(piece, heard)
        if armed and now - self._heard > SILENCE and not self._silent:
            self._silent = True
            self._lead.append(_Part(now, [], gaps=1))
        self._store(armed, now)

    def close(self) -> None:
        if file := self.file:
            self.file = None
            try:
                file.close()
            except OSError:
                file.abandon()

    def _take(self, piece: Piece, now: float) -> None:
        gaps, skipped = self._format.gaps, self._format.skipped
        messages = [self._format.gap(now - self._heard)] if piece.follows == "gap" else []
        messages = [*filter(None, messages), *self._format.split(piece.data)]
        gaps = max(self._format.gaps - gaps - self._silent, 0)  # one that ends a silence is counted already
        self._lead.append(_Part(now, messages, gaps, self._format.skipped - skipped))
        self._heard, self._silent = now, False

    def _store(self, armed: bool, now: float) -> None:
        wanted = self._always or self._flew
        parts = []
        while self._lead and (wanted or now - self._lead[0].heard > LEAD):
            parts.append(self._lead.popleft())
        messages = [message for part in parts for message in part.messages]
        if wanted and now - self._failed_at > RETRY:
            try:
                self._write(b"".join(messages), sum(x.gaps for x in parts), sum(x.skipped for x in parts), armed)
            except OSError as error:
                self._fail(error, now)
        for message in messages:
            self._format.note(message)

    def _write(self, data: bytes, gaps: int, skipped: int, armed: bool) -> None:
        if self.file and self.file.size + len(data) + _SLACK > self._largest:
            self._update(self.file, Notes(gaps=self.notes.gaps, skipped=self.notes.skipped))
            self.close()
        if self.file is None:
            if not data:
                self._late |= gaps > 0
                return
            data = self._format.header() + data
            self.file = self._folder.open(0, self._system, self._kind.SUFFIX)
            self.notes, gaps, self._late = Notes(), gaps + self._late, False
        self._update(
            self.file, Notes(gaps=self.notes.gaps + gaps, skipped=self.notes.skipped + skipped, in_flight=armed)
        )
        if data:
            size = self.file.size + len(data) + _SLACK
            self._folder.claim(self.file.path, size, max(min(CLAIM_STEP, self._largest - size), 0))
            self.file.write(data)
            self.problem = None

    def _update(self, file: LogFile, notes: Notes) -> None:
        if notes.gaps and not self.notes.gaps:
            log.warning("autopilot's log: %s has a gap", file.path.name)
        if notes != self.notes:
            self.notes = notes
            notes.save(file.path)

    def _fail(self, error: OSError, now: float) -> None:
        if file := self.file:
            with suppress(OSError):
                self._update(file, Notes(gaps=self.notes.gaps + 1, skipped=self.notes.skipped))
            file.abandon()
            self._cut_short.add(file.path)
            self._folder.cut_short.add(file.path)
        self.file, self._failed_at, self._late = None, now, True
        problem = self._folder.explain(error)
        if problem != self.problem:
            log.warning("autopilot's log: %s", problem)
        self.problem = problem
