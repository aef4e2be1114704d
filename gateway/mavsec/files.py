"""Writing files so that a power cut leaves the old content or the new, and reading them within a limit.

The writers raise OSError. Put `explained` around them where a user is to read the fault.
"""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mavsec.errors import MavsecError
from mavsec.system import disk
from mavsec.system.claims import claim

PRIVATE = 0o600
PUBLIC = 0o644

sync_folder = disk.sync_folder
locked = disk.locked

_PARTIAL = re.compile(r"\..{1,40}\.[0-9a-f]{8}\.partial", re.DOTALL)
_CURES = {
    errno.ENOENT: "check the path",
    errno.ENOTDIR: "check the path",
    errno.EISDIR: "name a file, not a folder",
    errno.EEXIST: "move it away or choose another name",
    errno.EACCES: "run as the user who owns it",
    errno.EPERM: "run as the user who owns it",
    errno.ENOSPC: "free some space",
    errno.EROFS: "choose a writable disk",
}


@contextmanager
def explained(action: str, path: str | Path) -> Iterator[None]:
    """Turns an OSError into one line: "cannot ACTION PATH: cause; cure"."""
    try:
        yield
    except OSError as error:
        cure = _CURES.get(error.errno or 0, "check the disk")
        raise MavsecError(f"cannot {action} {path}: {(error.strerror or str(error)).lower()}; {cure}") from error


def read_limited(path: str | Path, limit: int) -> bytes:
    """The file's bytes, or MavsecError if it is unreadable or longer than `limit`."""
    with explained("read", path), open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise MavsecError(f"{path} is larger than the {limit:,} bytes allowed; check that it is the right file")
    return data


def write_atomic(path: str | Path, data: bytes, *, mode: int | None = None, overwrite: bool = True) -> None:
    """Writes `data` through `atomic_file`."""
    with atomic_file(path, mode=mode, overwrite=overwrite) as file:
        file.write(data)


@contextmanager
def atomic_file(path: str | Path, *, mode: int | None = None, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file that appears at `path`, whole and on the disk, only if the block ends without an exception.

    Without `mode`, a replaced file keeps its mode and a new one is PRIVATE. When root writes, the owner stays that
    of the replaced file, or else of the folder, so that a service can still read what `sudo` wrote for it.
    Without `overwrite`, an existing file raises FileExistsError. A symbolic link is followed.
    """
    path = Path(os.path.realpath(path))
    exists = path.exists()
    if exists and not overwrite:
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    if exists and not path.is_file():
        raise OSError(errno.EISDIR, "Not a regular file", str(path))
    if mode is None:
        mode = disk.mode_of(path) if exists else PRIVATE
    partial = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        with disk.create(partial, mode, like=path if exists else path.parent) as file:
            claim(file.fileno())
            yield file
            file.flush()
            disk.sync(file.fileno())
        disk.move(partial, path, overwrite)
    finally:
        with suppress(OSError):  # it was moved, or never made
            partial.unlink()
    sync_folder(path.parent)


def remove_leftovers(folder: str | Path) -> None:
    """Of each `atomic_file` in that folder whose process was killed."""
    with suppress(OSError):
        for path in [path for path in Path(folder).iterdir() if _PARTIAL.fullmatch(path.name) and path.is_file()]:
            with suppress(OSError):
                with disk.open_unless_link(path) as file:
                    abandoned = claim(file.fileno())
                if abandoned:
                    path.unlink()


def make_folder(path: str | Path, mode: int = 0o700) -> None:
    """Makes a folder and its parents so that they survive a power cut. An existing one is left as it is."""
    path = Path(path)
    if not path.is_dir():
        if path.parent != path:  # a drive that is not there is its own parent
            make_folder(path.parent, 0o777)
        disk.make_folder(path, mode)
        sync_folder(path.parent)
