"""The files of a folder of flight logs. Everything here may block."""

import logging
import os
import re
import shutil
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mavsec import files
from mavsec.system import disk
from mavsec.tlog.ledger import Ledger

if TYPE_CHECKING:
    from mavsec.keys import Recipient

log = logging.getLogger(__name__)

MAX_FILES = 2000
SPARE = 128 * 1024
"""Bytes that logs leave free on the disk, for settings and keys."""
TELEMETRY, AUTOPILOT = (".tlog",), (".bin", ".ulg")

# A Pi has no clock, so the number alone gives the order.
_NAME = re.compile(r"(\d{6,})-\d{8}-\d{6}(-system\d+)?(?P<suffix>\.[a-z]+)(\.sealed)?")


def list_logs(folder: Path, suffixes: Collection[str] = TELEMETRY) -> list[Path]:
    """The files that are named as a gateway names its logs, oldest first."""
    named = ((path, _NAME.fullmatch(path.name)) for path in folder.iterdir())
    return sorted((path for path, match in named if match and match["suffix"] in suffixes), key=_number)


def notes_path(log: Path) -> Path:
    return log.with_name(f"{log.name}.json")


def _number(path: Path) -> int:
    return int(path.name.partition("-")[0])


class Folder:
    """Telemetry logs and the autopilot's share its numbers, its budget and its sealing. Any thread may use it.

    It counts and deletes only the logs of the gateway whose settings file is `owner`.
    """

    def __init__(self, path: Path, owner: Path, budget: int, recipient: "Recipient | None") -> None:
        self.path, self.budget, self._recipient = path, budget, recipient
        self._claims: dict[Path, int] = {}  # the bytes to which each open log may grow
        self.cut_short: set[Path] = set()
        """What this flight had written before a failure. It is not given up for the rest."""
        self._ledger, self._lock = Ledger(path, owner), threading.Lock()

    def open(self, claim: int, system: int, suffix: str = ".tlog") -> "LogFile":
        """A new log, numbered after the newest. A `system` of 0 stands for all."""
        files.make_folder(self.path, 0o750)
        self.make_way(0)
        with self._lock, files.locked(self.path):  # another gateway may be choosing its next number
            number = max(map(_number, list_logs(self.path, TELEMETRY + AUTOPILOT)), default=0) + 1
            self._make_room(claim)
            name = f"{number:06}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}{f'-system{system}' * bool(system)}"
            name += suffix + ".sealed" * bool(self._recipient)
            self._ledger.write([*(path.name for path in self._own()), name])  # first, so that a power cut misses none
            file = LogFile(self, self.path / name, self._recipient)
            self._claims[file.path] = claim
            return file

    def claim(self, log: Path, size: int, step: int) -> None:
        """Lets an open log grow to `size`, and if that takes more room, by `step` beyond it."""
        with self._lock:
            if size > self._claims[log]:
                self._claims[log] = size + step
                self._make_room(0)

    def make_way(self, size: int) -> None:
        """Deletes the oldest logs until the disk has room for so many bytes, or none is left."""
        while shutil.disk_usage(self.path).free < size + SPARE and self.free_space():
            pass

    def free_space(self) -> bool:
        """Deletes the oldest finished log, if there is one."""
        with self._lock:
            finished = (path for path in self._own() if path not in self._claims and path not in self.cut_short)
            return any(_delete(path, "because the disk is full") for path in finished)

    def release(self, log: Path) -> None:
        with self._lock:
            self._claims.pop(log, None)

    def explain(self, error: OSError) -> str:
        return f"cannot write to {self.path}: {str(error.strerror or error).lower()}; check the folder and disk"

    def _own(self) -> list[Path]:
        names = self._ledger.read()
        return [path for path in list_logs(self.path, TELEMETRY + AUTOPILOT) if path.name in names]

    def _make_room(self, more: int) -> None:
        """Deletes the oldest finished logs until the rest, and all claims, fit the budget."""
        logs = [(path, path.stat().st_size) for path in self._own() if path not in self._claims]
        total = sum(size for _, size in logs) + sum(self._claims.values()) + more
        for index, (path, taken) in enumerate(logs):
            if total <= self.budget and len(logs) - index < MAX_FILES:
                break
            _delete(path, "to keep within the budget")
            total -= taken


def _delete(path: Path, why: str) -> bool:
    try:
        path.unlink()
    except (FileNotFoundError, PermissionError):  # Windows keeps a log that a station is replaying
        return False
    log.info("deleted the log %s %s", path.name, why)
    with suppress(OSError):
        notes_path(path).unlink()
    return True


class LogFile:
    def __init__(self, folder: Folder, path: Path, recipient: "Recipient | None") -> None:
        self._folder, self.path = folder, path
        self._file = disk.create(path, 0o640, like=folder.path)
        self._sealer = None
        self.size = 0
        """Bytes that are safely on the disk."""
        if recipient:
            from mavsec.sealing import Writer

            self._sealer = Writer(self._file, recipient)

    def write(self, entries: bytes) -> None:
        """Raises FileNotFoundError if someone has deleted the file, since what it took would be lost."""
        self.path.stat()
        self._folder.make_way(len(entries))
        sink = self._sealer or self._file
        sink.write(entries)
        sink.flush()
        disk.sync(self._file.fileno())
        if not self.size:
            files.sync_folder(self.path.parent)
        self.size = self._file.tell()

    def close(self) -> None:
        if self._sealer:
            self._sealer.close()
        disk.sync(self._file.fileno())
        self._file.close()
        self._folder.cut_short.clear()
        self._folder.release(self.path)

    def abandon(self) -> None:
        """After a failure: keeps what is whole, and no empty file."""
        with suppress(OSError):
            self._file.close()
        with suppress(OSError):
            os.truncate(self.path, self.size) if self.size else self.path.unlink()
        if self.size:
            self._folder.cut_short.add(self.path)
        self._folder.release(self.path)
