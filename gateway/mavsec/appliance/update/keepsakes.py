"""Copies of what a release needs from /data, taken as it hands over to another.

The other may rewrite a file in a form that this one cannot read. Back here, only such a file is put back, so a
change that this release understands, such as a revocation, is never undone.
"""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from mavsec import files
from mavsec.appliance.layout import Layout
from mavsec.appliance.settings import Settings
from mavsec.errors import MavsecError
from mavsec.operations import access

_MAX_SIZE = 4 << 20


@dataclass(frozen=True)
class _Kept:
    what: str
    path: Path
    read: Callable[[], object]
    as_owner: Callable[[], AbstractContextManager[None]]


def _all(layout: Layout) -> list[_Kept]:
    from mavsec import keys
    from mavsec.config import load_config

    service, password = layout.as_service, layout.web / access.PASSWORD_FILE
    return [
        _Kept("gateway's settings", layout.config, lambda: load_config(layout.config), service),
        _Kept("keys", layout.state / "node.key", lambda: keys.load_node(layout.state), service),
        _Kept("page's password", password, lambda: access.password_hash(layout.web), service),
        _Kept("name, Wi-Fi and SSH settings", layout.settings, lambda: Settings.load(layout.settings), nullcontext),
    ]


def take(layout: Layout, root: str) -> None:
    discard(layout, root)
    folder = layout.keepsakes(root)
    for kept in _all(layout):
        with kept.as_owner():
            content = files.read_limited(kept.path, _MAX_SIZE) if kept.path.exists() else None
        if content is not None:
            with files.explained("write", folder):
                files.make_folder(folder)
                files.write_atomic(folder / kept.path.name, content)


def put_back(layout: Layout, root: str) -> list[str]:
    """Returns a notice for each file that had to be."""
    notices = []
    for kept in _all(layout):
        if not (copy := layout.keepsakes(root) / kept.path.name).exists():
            continue
        content = files.read_limited(copy, _MAX_SIZE)
        with kept.as_owner(), files.explained("write", kept.path):
            try:
                kept.read()
                continue
            except MavsecError:
                found = files.read_limited(kept.path, _MAX_SIZE) if kept.path.exists() else b""
            if found == content:
                continue
            notices.append(f"This version cannot read the {kept.what} as the other left them, so it took its own back.")
            if kept.path == layout.config:
                files.write_atomic(other := kept.path.with_suffix(".toml.other-version"), found)
                notices[-1] += f" The other's are kept as {other.name}."
            files.write_atomic(kept.path, content)
    return notices


def forget_secrets(layout: Layout) -> None:
    """After a trial. A key or a password that the owner replaces later must not live on here."""
    with files.explained("erase", layout.system):
        for path in layout.system.glob(f"{layout.keepsakes('?').name}/*"):
            if path.name != layout.config.name:
                path.unlink()


def discard(layout: Layout, root: str) -> None:
    shutil.rmtree(layout.keepsakes(root), ignore_errors=True)
