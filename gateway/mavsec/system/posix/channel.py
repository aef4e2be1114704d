"""A stream socket that only this machine's permitted users can reach: a Unix socket."""

import errno
import os
import socket
import stat
import struct
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import StreamReader, StreamWriter

assert sys.platform != "win32"

_OWN = "\0" if sys.platform == "linux" else os.path.join(os.environ.get("TMPDIR", "/tmp"), "")


def address_of(name: str) -> str:
    """An address for this user alone. Any file's path is an address too, which also serves the user's group.

    On Linux it is an abstract one: it needs no writable folder, and goes away with its process.
    """
    return f"{_OWN}mavsec-{name}"


def connect(address: str, timeout: float) -> socket.socket:
    sock = socket.socket(socket.AF_UNIX)
    sock.settimeout(timeout)
    try:
        sock.connect(address)
    except OSError:
        sock.close()
        raise
    return sock


class Door:
    """Its `socket` is bound, and is for the caller to listen on and to close."""

    def __init__(self, address: str) -> None:
        """Raises OSError, with EADDRINUSE if a live process has the address."""
        self._file = None if address.startswith("\0") else address
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            if self._file:
                _remove_if_stale(address)
            self.socket.bind(address)
            if self._file:
                os.chmod(address, 0o600 if address.startswith(address_of("")) else 0o660)  # before it listens
        except OSError:
            self.socket.close()
            raise

    async def admits(self, reader: "StreamReader", writer: "StreamWriter") -> bool:
        """Ask it of each new connection, before anything else is read or written."""
        if sys.platform == "linux" and not self._file:  # an abstract socket has no file mode to guard it
            credentials = writer.get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            return struct.unpack("iII", credentials)[1] in (0, os.geteuid())
        return True

    def remove(self) -> None:
        if self._file:
            with suppress(OSError):
                os.unlink(self._file)


def _remove_if_stale(path: str) -> None:
    with suppress(FileNotFoundError), socket.socket(socket.AF_UNIX) as trial:
        trial.setblocking(False)
        if not stat.S_ISSOCK(os.stat(path).st_mode):
            raise OSError(errno.EEXIST, "a file of that name exists")
        if trial.connect_ex(path) == errno.ECONNREFUSED:
            os.unlink(path)
