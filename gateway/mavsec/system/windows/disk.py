"""Files and folders. A mode that gives others nothing becomes an access list for the owner alone."""

import ctypes
import errno
import hashlib
import msvcrt
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from mavsec.system.windows import access, api

assert sys.platform == "win32"

MAKE_PRIVATE = "remove them under Properties, Security"

READ, WRITE = 0x8000_0000, 0x4000_0000
SHARE_READ, SHARE_ALL = 1, 7
CREATE_NEW, OPEN_EXISTING = 1, 3

_REPLACE_EXISTING, _WRITE_THROUGH = 1, 8
_MOVE_PATIENCE = 2.0
_LOCK_POLL_MS, _WAIT_TIMEOUT = 100, 0x102

is_private = access.is_private


def open_handle(path: str | Path, rights: int, share: int, action: int, flags: int = 0, mode: int = 0o666) -> int:
    """A descriptor, from CreateFile's arguments."""
    handle = api.kernel32.CreateFileW(str(path), rights, share, _security(mode), action, flags, None)
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def create(path: Path, mode: int, like: Path) -> BinaryIO:
    return open(open_handle(path, WRITE, SHARE_ALL, CREATE_NEW, mode=mode), "wb")


def make_folder(path: Path, mode: int) -> None:
    try:
        api.kernel32.CreateDirectoryW(str(path), _security(mode))
    except FileExistsError:
        if not path.is_dir():
            raise


def open_unless_link(path: Path) -> BinaryIO:
    """The file can be deleted while it is read, as elsewhere."""
    if path.is_symlink():
        raise OSError(errno.EINVAL, "It is a link", str(path))
    return open(open_handle(path, READ, SHARE_ALL, OPEN_EXISTING), "rb")


def mode_of(path: Path) -> int:
    return 0o600 if is_private(path) else 0o644


def move(source: Path, target: Path, overwrite: bool) -> None:
    """A file cannot be renamed or replaced while a reader or a virus scanner has it open, so this waits a little."""
    deadline = time.monotonic() + _MOVE_PATIENCE
    while True:
        try:
            api.kernel32.MoveFileExW(str(source), str(target), _WRITE_THROUGH | (_REPLACE_EXISTING if overwrite else 0))
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.02)


def sync(descriptor: int) -> None:
    os.fsync(descriptor)


def sync_folder(path: str | Path) -> None:
    """A folder cannot be synced. `move` writes through instead."""


@contextmanager
def locked(folder: str | Path) -> Iterator[None]:
    """A folder cannot be locked, so this takes a mutex named after it, which also ends with its process."""
    if not stat.S_ISDIR(os.stat(folder).st_mode):
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).hexdigest()
    mutex = api.kernel32.CreateMutexW(_security(0o600), False, f"Global\\mavsec-{name}")
    try:
        while api.kernel32.WaitForSingleObject(mutex, _LOCK_POLL_MS) == _WAIT_TIMEOUT:
            pass  # an endless wait would not notice Ctrl-C
        try:
            yield
        finally:
            api.kernel32.ReleaseMutex(mutex)
    finally:
        api.kernel32.CloseHandle(mutex)


def _security(mode: int) -> Any:
    return None if mode & stat.S_IRWXO else ctypes.byref(access.owner_only())
