"""Small private files, such as the page's password or a change on trial: JSON objects, each with a version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mavsec import files
from mavsec.errors import MavsecError

VERSION = 1
_LARGEST = 4 << 20


def read(path: Path, **kinds: type) -> dict[str, Any] | None:
    """None only if there is no such file, so that a damaged password never counts as no password."""
    with files.explained("read", path):
        if not path.exists():
            return None
    try:
        content: dict[str, Any] = json.loads(files.read_limited(path, _LARGEST))
        if content["version"] != VERSION:
            raise MavsecError(f"{path} is from a newer mavsec; upgrade, or remove the file")
        if all(isinstance(content[key], kind) for key, kind in kinds.items()):
            return content
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise MavsecError(f"{path} is damaged; remove it")


def write(path: Path, content: Mapping[str, object]) -> None:
    with files.explained("write", path):
        files.make_folder(path.parent)
        files.write_atomic(path, json.dumps({"version": VERSION, **content}, indent=2).encode(), mode=files.PRIVATE)


def remove(path: Path) -> None:
    with files.explained("remove", path):
        if path.exists():
            path.unlink(missing_ok=True)
            files.sync_folder(path.parent)
