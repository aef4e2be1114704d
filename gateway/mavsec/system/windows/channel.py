"""Python has no Unix sockets here, so the channel is TCP on loopback, and its address is a file for the owner alone.

    mavsec-control 1 PORT KNOCK ANSWER

A client begins with KNOCK and a newline. The server's ANSWER and a newline then show that no other program has taken
the port since. Windows deletes the file when its process ends, in whatever way.
"""

import errno
import hmac
import os
import re
import secrets
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mavsec.system import folders, sockets
from mavsec.system.windows import disk

if TYPE_CHECKING:
    from asyncio import StreamReader, StreamWriter

assert sys.platform == "win32"

_HOST = "127.0.0.1"
_SECRET = 16
_CONTENT = re.compile(rb"mavsec-control 1 (\d{1,5}) (\w+) (\w+)\n")
_SHARE_DELETE, _DELETE_ON_CLOSE = 4, 0x0400_0000
_KNOCK_PATIENCE = 5.0


def address_of(name: str) -> str:
    return str(_own_folder() / name)


def _own_folder() -> Path:
    return folders.user_config().with_name("running")


def connect(address: str, timeout: float) -> socket.socket:
    if not (found := _CONTENT.fullmatch(_read(address))):
        raise ConnectionRefusedError(errno.ECONNREFUSED, "the file names no port")
    with ExitStack() as stack:
        sock = stack.enter_context(socket.create_connection((_HOST, int(found[1])), timeout))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.sendall(found[2] + b"\n")
        with sock.makefile("rb", buffering=0) as answer:
            if not hmac.compare_digest(answer.readline(2 * _SECRET + 1), found[3] + b"\n"):
                raise ConnectionRefusedError(errno.ECONNREFUSED, "another program has the port")
        stack.pop_all()
    return sock


class Door:
    def __init__(self, address: str) -> None:
        self._knock, self._answer = (secrets.token_hex(_SECRET).encode() for _ in range(2))
        if Path(address).parent == _own_folder():
            _own_folder().mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._file = stack.enter_context(open(_claim(address), "wb", buffering=0))
            self.socket = stack.enter_context(socket.socket())
            sockets.claim_port(self.socket)
            self.socket.bind((_HOST, 0))
            self.socket.listen()
            self._file.write(b"mavsec-control 1 %d %s %s\n" % (self.socket.getsockname()[1], self._knock, self._answer))
            stack.pop_all()

    async def admits(self, reader: "StreamReader", writer: "StreamWriter") -> bool:
        import asyncio

        with suppress(TimeoutError):
            if hmac.compare_digest(await asyncio.wait_for(reader.readline(), _KNOCK_PATIENCE), self._knock + b"\n"):
                writer.write(self._answer + b"\n")
                return True
        return False

    def remove(self) -> None:
        self._file.close()


def _read(address: str) -> bytes:
    with open(disk.open_handle(address, disk.READ, disk.SHARE_ALL, disk.OPEN_EXISTING), "rb") as file:
        return file.read(200)


def _claim(address: str) -> int:
    with suppress(FileNotFoundError):  # after a power cut the file is still there, and nobody has it open
        try:
            os.close(disk.open_handle(address, disk.WRITE, disk.SHARE_ALL, disk.OPEN_EXISTING))
        except PermissionError:
            raise OSError(errno.EADDRINUSE, "a process has it") from None
        if (left := _read(address).strip(b"\0")) and not _CONTENT.fullmatch(left):
            raise OSError(errno.EEXIST, "a file of that name exists")
        os.unlink(address)
    share = disk.SHARE_READ | _SHARE_DELETE
    return disk.open_handle(address, disk.WRITE, share, disk.CREATE_NEW, _DELETE_ON_CLOSE, mode=0o600)
