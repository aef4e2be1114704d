"""Flight logs that were fetched from the vehicles, in a folder for each. They stay until someone deletes them."""

import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from mavsec import files
from mavsec.management.status import FarLog
from mavsec.web.refusals import Refusal

_PARTIAL = ".partial"
_SPARE_SPACE = 64 << 20
"""For the gateway's own logs, settings and keys."""


class Fetched(BaseModel):
    peer: int
    name: str
    size: int
    whole: bool = Field(description="If not, fetching it again goes on from `size`.")


class FetchedLogs:
    def __init__(self, folder: Path) -> None:
        self._top = folder / "air-logs"
        self.offered: dict[int, list[FarLog]] = {}
        """What each vehicle had when last asked."""

    def all(self) -> list[Fetched]:
        return list(self._found().values())

    def path(self, peer: int, name: str) -> Path:
        for path, log in self._found().items():
            if (log.peer, log.name) == (peer, name):
                return path
        raise Refusal("not_found", "no such log has been fetched")

    def folder_for(self, peer: int, log: FarLog) -> Path:
        """Refuses a log that would fill the disk."""
        present = sum(each.size for each in self.all() if (each.peer, each.name) == (peer, log.name))
        with files.explained("read", self._top.parent):
            lacking = log.size - present + _SPARE_SPACE - shutil.disk_usage(self._top.parent).free
        if lacking > 0:
            raise Refusal("no_room", f"this gateway needs {lacking // 1_000_000 + 1} MB more room; delete some logs")
        return self._top / str(peer)

    def _found(self) -> dict[Path, Fetched]:
        """Newest first. Never a link, which could lead to the keys."""
        found = {}
        for path in sorted(self._top.glob("*/*.tlog*"), key=lambda path: path.name, reverse=True):
            if path.parent.name.isdecimal() and not path.is_symlink():
                with suppress(FileNotFoundError):
                    name, peer = path.name.removesuffix(_PARTIAL), int(path.parent.name)
                    found[path] = Fetched(peer=peer, name=name, size=path.stat().st_size, whole=name == path.name)
        return found
