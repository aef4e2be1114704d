"""The files of a folder of telemetry logs. Everything here may block."""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mavsec import files
from mavsec.system import disk

if TYPE_CHECKING:
    from mavsec.keys import Recipient

MAX_FILES = 2000

# A Pi has no clock, so the number alone gives the order.
_NAME = re.compile(r"(\d{6,})-\d{8}-\d{6}(-system\d+)?\.tlog(\.sealed)?")


def list_logs(folder: Path) -> list[Path]:
    """The gateway's own logs, oldest first. No other file is ever deleted."""
    return sorted((path for path in folder.iterdir() if _NAME.fullmatch(path.name)), key=_number)


def _number(path: Path) -> int:
    return int(path.name.partition("-")[0])


def make_room(folder: Path, size: int, in_use: Collection[Path] = ()) -> None:
    """Deletes the oldest logs until the rest take at most `size` bytes. Those `in_use` neither count nor go."""
    logs = [(path, path.stat().st_size) for path in list_logs(folder) if path not in in_use]
    total = sum(size for _, size in logs)
    for index, (path, taken) in enumerate(logs):
        if total <= size and len(logs) - index < MAX_FILES:
            break
        with suppress(FileNotFoundError, PermissionError):  # Windows keeps a log that a station is replaying
            path.unlink()
        total -= taken


class LogFile:
    """A new log, numbered after the folder's newest."""

    def __init__(
        self, folder: Path, others: int, in_use: Collection[Path], recipient: "Recipient | None", system: int
    ) -> None:
        """`others` is how many bytes the finished logs may keep. A `system` of 0 stands for all."""
        files.make_folder(folder, 0o750)
        number = max(map(_number, list_logs(folder)), default=0) + 1
        make_room(folder, others, in_use)
        date = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        self.path = folder / f"{number:06}-{date}{f'-system{system}' * bool(system)}.tlog{'.sealed' * bool(recipient)}"
        self._file = disk.create(self.path, 0o640, like=folder)
        self._sealer = None
        self.size = 0
        """Bytes that are safely on the disk."""
        if recipient:
            from mavsec.sealing import Writer

            self._sealer = Writer(self._file, recipient)

    def write(self, entries: bytes) -> None:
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

    def abandon(self) -> None:
        """After a failure: keeps what is whole, and no empty file."""
        with suppress(OSError):
            self._file.close()
        with suppress(OSError):
            os.truncate(self.path, self.size) if self.size else self.path.unlink()
