"""Makes a file of each flight in a stream. Everything here may block."""

import logging
import math
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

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


class Flights:
    def __init__(self, folder: Folder, kind: type[Format], system: int, always: bool) -> None:
        self.file: LogFile | None = None
        self.notes = Notes()
        """Of the present file, or else the last."""
        self.problem: str | None = None
        self._folder, self._kind, self._system, self._always = folder, kind, system, always
        self._largest = folder.budget // 2  # the other half is the most that open telemetry logs claim
        self._format = kind()
        self._lead: deque[tuple[float, list[bytes], int]] = deque()  # when, what, and how many gaps
        self._armed_at = self._failed_at = self._heard = -math.inf
        self._flew = self._late = self._silent = False

    def step(self, pieces: Iterable[tuple[float, Piece]], armed: bool, now: float) -> None:
        """Takes what has come since the last call, with its times. All that is kept is on the disk when it returns."""
        if self._flew and now - self._armed_at > TAIL and not armed:
            self.close()
            self._flew = self._late = False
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
            self._take(piece, heard)
        if armed and now - self._heard > SILENCE and not self._silent:
            self._silent = True
            self._lead.append((now, [], 1))
        self._store(armed, now)

    def close(self) -> None:
        if file := self.file:
            self.file = None
            try:
                file.close()
            except OSError:
                file.abandon()

    def _take(self, piece: Piece, now: float) -> None:
        before = self._format.gaps
        messages = [self._format.gap(now - self._heard)] if piece.follows == "gap" else []
        messages = [*filter(None, messages), *self._format.split(piece.data)]
        self._lead.append((now, messages, max(self._format.gaps - before - self._silent, 0)))
        self._heard, self._silent = now, False

    def _store(self, armed: bool, now: float) -> None:
        wanted = self._always or self._flew
        messages, gaps = [], 0
        while self._lead and (wanted or now - self._lead[0][0] > LEAD):
            _, more, lost = self._lead.popleft()
            messages += more
            gaps += lost
        if wanted and now - self._failed_at > RETRY:
            try:
                self._write(b"".join(messages), gaps, armed)
            except OSError as error:
                self._fail(error, now)
        for message in messages:
            self._format.note(message)

    def _write(self, data: bytes, gaps: int, armed: bool) -> None:
        if self.file and self.file.size + len(data) + _SLACK > self._largest:
            self._update(self.file, Notes(gaps=self.notes.gaps))
            self.close()
        if self.file is None:
            if not data:
                return
            data = self._format.header() + data
            self.file = self._folder.open(0, self._system, self._kind.SUFFIX)
            self.notes, gaps, self._late = Notes(), gaps + self._late, False
        self._update(self.file, Notes(gaps=self.notes.gaps + gaps, in_flight=armed))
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
                self._update(file, Notes(gaps=self.notes.gaps + 1))
            file.abandon()
        self.file, self._failed_at, self._late = None, now, True
        problem = self._folder.explain(error)
        if problem != self.problem:
            log.warning("autopilot's log: %s", problem)
        self.problem = problem
