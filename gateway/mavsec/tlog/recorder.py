"""Records frames on a thread of its own, so that a slow or full disk costs log entries and never delays a frame."""

import errno
import logging
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

from mavsec import files
from mavsec.config.model import TlogConfig
from mavsec.control.report import TlogReport
from mavsec.mavlink import Frame
from mavsec.mavlink.secrets import is_secret
from mavsec.mavlink.vehicles import SIGNS_OF_LIFE, Vehicles
from mavsec.tlog.folder import Folder, LogFile

if TYPE_CHECKING:
    from mavsec.keys import Recipient

log = logging.getLogger(__name__)

MAX_WAITING = 16_384
"""Frames that wait for the disk. Later ones are dropped."""
PERIOD = 1.0
"""Seconds between writes, and so the most that a power cut loses."""

MAX_SERIES = 16
"""Vehicles that get files of their own. Further ones are not logged."""

_ALL = 0
_END_OF_FILE = b""
_SLACK = 1024  # room in a file for one more entry, and for what sealing adds


class Recorder:
    def __init__(
        self, config: TlogConfig, owner: Path, vehicles: Vehicles, recipient: "Recipient | None" = None
    ) -> None:
        """`owner` is the gateway's settings file."""
        assert config.folder is not None
        self.folder = Folder(config.folder, owner, int(config.budget_mb * 1e6), recipient)
        self._only_armed, self._per_vehicle = config.when == "armed", config.per_vehicle
        files = MAX_SERIES if config.per_vehicle else 1
        self._file_size = min(int(config.file_mb * 1e6), self.folder.budget // 2 // files)
        self._vehicles = vehicles
        self._recording = self._wanted()
        self._waiting: deque[tuple[int, bytes]] = deque()
        self._files: dict[int, LogFile] = {}
        self._problem: str | None = None
        self._written = self._overflowed = self._failed = 0
        self._wake = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="tlog", daemon=True)
        self._thread.start()

    def record(self, frame: Frame, now: float) -> None:
        """A tap for the router, which calls it after `vehicles` has seen the frame."""
        before = self._recording
        if frame.message_id in SIGNS_OF_LIFE:
            self._recording = self._wanted()
        for series in () if is_secret(frame) else self._series_of(frame, before | self._recording):
            if len(self._waiting) >= MAX_WAITING:
                self._overflowed += 1
            else:
                self._waiting.append((series, (time.time_ns() // 1000).to_bytes(8, "big") + frame.raw))
        self._waiting.extend((series, _END_OF_FILE) for series in before - self._recording)
        if len(self._waiting) >= MAX_WAITING // 4:
            self._wake.set()

    def _wanted(self) -> set[int]:
        """The series of files to write now: one for each vehicle, under its system id, or one for all."""
        armed = self._vehicles.armed
        if not self._per_vehicle:
            return {_ALL} if armed or not self._only_armed else set()
        systems = armed if self._only_armed else sorted({system for system, _ in self._vehicles.known})
        return set(systems[:MAX_SERIES])

    def _series_of(self, frame: Frame, recording: set[int]) -> set[int]:
        """A vehicle's files hold what it sends, and what the ground sends to it or to all."""
        if not self._per_vehicle:
            return recording
        if any(system == frame.system for system, _ in self._vehicles.known):
            return recording & {frame.system}
        return recording & {target} if (target := frame.target()[0]) else recording

    def close(self, timeout: float = 2.0) -> None:
        """Blocks until what waits is written, or the time is up."""
        self._stopping = True
        self._wake.set()
        self._thread.join(timeout)

    def report(self) -> TlogReport:
        paths = [str(file.path) for file in list(self._files.values())]
        return TlogReport(
            folder=str(self.folder.path),
            file=paths[-1] if paths else None,
            files=paths,
            frames=self._written,
            dropped=self._overflowed + self._failed,
            problem=self._problem or ("the disk is too slow" if len(self._waiting) >= MAX_WAITING else None),
        )

    def _try_folder(self) -> None:
        """So that a folder which cannot be written is reported before the flight, and not at its first frame."""
        try:
            files.make_folder(self.folder.path, 0o750)
            tempfile.TemporaryFile(dir=self.folder.path).close()
        except OSError as error:
            self._give_up_file(_ALL, error)

    def _work(self) -> None:
        self._try_folder()
        last = False
        while not last:
            self._wake.wait(PERIOD)
            self._wake.clear()
            last = self._stopping
            batches: dict[int, list[bytes]] = {}
            for _ in range(len(self._waiting)):
                series, entry = self._waiting.popleft()
                batches.setdefault(series, []).append(entry)
            for series, entries in batches.items():
                self._store(series, entries)
        for series in list(self._files):
            self._store(series, [_END_OF_FILE])

    def _store(self, series: int, entries: list[bytes]) -> None:
        before = self._written
        try:
            self._write(series, entries)
        except OSError as error:
            self._failed += sum(map(bool, entries)) - (self._written - before)
            self._give_up_file(series, error)

    def _write(self, series: int, entries: list[bytes]) -> None:
        batch: list[bytes] = []
        size = self._files[series].size if series in self._files else 0
        for entry in entries:
            if entry == _END_OF_FILE or size + _SLACK + size // 512 > self._file_size:
                self._append(series, batch)
                if series in self._files:
                    self._files[series].close()
                    del self._files[series]
                self.folder.cut_short.clear()
                batch, size = [], 0
            if entry:
                batch.append(entry)
                size += len(entry)
        self._append(series, batch)

    def _append(self, series: int, batch: list[bytes]) -> None:
        if not batch:
            return
        while not self._try_to_write(series, b"".join(batch)):
            pass
        self._written += len(batch)
        if self._problem:
            log.info("telemetry log: recording again")
            self._problem = None

    def _try_to_write(self, series: int, data: bytes) -> bool:
        """False if it failed, and the cause has been removed."""
        was_open = series in self._files
        try:
            if not was_open:
                self._files[series] = self.folder.open(self._file_size, series)
            self._files[series].write(data)
        except OSError as error:
            if file := self._files.pop(series, None):
                file.abandon()
            if was_open and error.errno == errno.ENOENT:
                log.warning("telemetry log: its file was deleted or moved, so a new one begins")
            elif error.errno not in (errno.ENOSPC, errno.EDQUOT) or not self.folder.free_space():
                raise
            return False
        return True

    def _give_up_file(self, series: int, error: OSError) -> None:
        if file := self._files.pop(series, None):
            file.abandon()
        problem = self.folder.explain(error)
        if problem != self._problem:
            log.warning("telemetry log: %s", problem)
        self._problem = problem
