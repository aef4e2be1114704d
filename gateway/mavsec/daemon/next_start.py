"""Whether the running gateway could start again from what is now on the disk."""

import os
from pathlib import Path

from mavsec.config import ConfigError
from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.keys.store import NODE_FILE
from mavsec.system.threads import in_thread


class NextStart:
    def __init__(self) -> None:
        self._stamps: object = None
        self._obstacles: list[str] = []

    async def obstacles(self, running: Setup) -> list[str]:
        """The files are read only when one of them has changed."""
        config = running.config
        keys = [config.node.state / NODE_FILE] if config.node.state else []
        stamps = [_stamp(path) for path in (running.path, *keys, *config.routing.dialects)]
        if stamps != self._stamps:
            self._stamps, self._obstacles = stamps, await in_thread(lambda: _try(running.path))
        return self._obstacles


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _try(path: Path) -> list[str]:
    try:
        Setup.load(path)
    except ConfigError as error:
        return [problem.text for problem in error.problems] if os.path.exists(path) else [f"{path} has been deleted"]
    except MavsecError as error:
        return [str(error)]
    return []
