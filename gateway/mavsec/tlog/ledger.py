"""Which logs in a folder one gateway has written. Their names are listed in a hidden file there."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mavsec import files
from mavsec.errors import MavsecError

VERSION = 1
_LARGEST = 1 << 20


class Ledger:
    def __init__(self, folder: Path, owner: Path) -> None:
        """`owner` is the gateway's settings file."""
        digest = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(owner)))).hexdigest()
        self._path = folder / f".mavsec-{digest[:16]}.json"

    def read(self) -> set[str]:
        """A list that is damaged names nothing, so that nothing is deleted."""
        with suppress(MavsecError, ValueError, LookupError, TypeError, RecursionError):
            document = json.loads(files.read_limited(self._path, _LARGEST))
            if document["version"] == VERSION:
                return set(document["logs"])
        return set()

    def write(self, names: Iterable[str]) -> None:
        files.write_atomic(self._path, json.dumps({"version": VERSION, "logs": list(names)}).encode(), mode=0o640)
