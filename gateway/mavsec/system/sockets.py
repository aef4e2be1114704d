"""Options and errors of IP sockets."""

import errno
import os
import socket
import sys

_FIRST_WINSOCK_ERROR = 10_000


def claim_port(server: socket.socket) -> None:
    """Lets a TCP server bind its port again straight after a restart, and lets no other program share it."""
    if sys.platform == "win32":  # where SO_REUSEADDR would let any program take the port over
        server.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)


def split_off(shared: socket.socket, place: tuple[str, int]) -> socket.socket:
    """A second UDP socket on the same port, which gets what `place` sends. Sharing is allowed only for that moment."""
    if sys.platform != "linux":
        raise OSError(errno.EOPNOTSUPP, "only Linux sorts a port's datagrams by their sender")
    own = socket.socket(shared.family, socket.SOCK_DGRAM)
    try:
        for sock in (shared, own):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        own.bind(shared.getsockname())
        own.connect(place)
        own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    except OSError:
        own.close()
        raise
    finally:
        shared.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    return own


def reason(number: int) -> str:
    """An errno in words."""
    if sys.platform == "win32" and number >= _FIRST_WINSOCK_ERROR:
        import ctypes

        return ctypes.FormatError(number).rstrip(".")
    return os.strerror(number)
