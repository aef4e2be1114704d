"""Files and folders, with modes and owners."""

import errno
import fcntl
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

assert sys.platform != "win32"

MAKE_PRIVATE = "give it mode 600 with chmod"
"""What to tell the owner of a file that others can open."""

_UNSUPPORTED = {errno.EPERM, errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.ENOTTY}


def create(path: Path, mode: int, like: Path) -> BinaryIO:
    """A new file that is never more open than `mode`. If root makes it, it goes to the owner of `like`."""
    with ExitStack() as stack:
        file = stack.enter_context(open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb"))
        _inherit_owner(file.fileno(), like)
        with _where_supported():
            os.fchmod(file.fileno(), mode)
        stack.pop_all()
    return file


def make_folder(path: Path, mode: int) -> None:
    """One that exists is no fault. If root makes it, it goes to the owner of its parent."""
    path.mkdir(mode, exist_ok=True)
    _inherit_owner(path, path.parent)


def open_unless_link(path: Path) -> BinaryIO:
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb")


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def is_private(path: Path) -> bool:
    return not mode_of(path) & (stat.S_IRWXG | stat.S_IRWXO)


def move(source: Path, target: Path, overwrite: bool) -> None:
    """In one step. Without `overwrite`, raises FileExistsError if another process was faster. `source` may remain."""
    if not overwrite:
        with _where_supported():
            return os.link(source, target)
        if target.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
    os.replace(source, target)


def sync(descriptor: int) -> None:
    """Puts a file's content on the disk."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where fsync leaves it in the drive's cache
        with _where_supported():
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_folder(path: str | Path) -> None:
    """Puts a folder's entries on the disk."""
    with _opened_folder(path) as descriptor, _where_supported():
        sync(descriptor)


@contextmanager
def locked(folder: str | Path) -> Iterator[None]:
    """Lets one process or thread at a time read, change and write back a folder's files."""
    with _opened_folder(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _opened_folder(path: str | Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _where_supported() -> Iterator[None]:
    """FAT cards have no modes, owners or hard links."""
    try:
        yield
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def _inherit_owner(target: int | Path, like: Path) -> None:
    if os.geteuid() == 0:
        model = like.stat()
        with _where_supported():
            os.chown(target, model.st_uid, model.st_gid)
