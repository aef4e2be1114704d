"""Setting sockets up."""

import errno
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from mavsec.endpoints import limits
from mavsec.system.sockets import claim_port


def bind_all(stack: ExitStack, kind: socket.SocketKind, places: Sequence[tuple[int, Any]]) -> list[socket.socket]:
    """A socket on each address of a name, but for those that this machine lacks, such as ::1 without IPv6."""
    bound = []
    for index, (family, place) in enumerate(places, 1):
        try:
            sock = stack.enter_context(socket.socket(family, kind))
            sock.setblocking(False)
            if kind == socket.SOCK_STREAM:  # for UDP it would let two programs share the port unawares
                claim_port(sock)
            sock.bind(place)
            bound.append(sock)
        except OSError as error:
            if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT) or (index == len(places) and not bound):
                raise
    return bound


def tune_tcp(sock: socket.socket) -> None:
    """No delay, a short queue in the kernel, and an end to connections whose peer has vanished."""
    sock.setblocking(False)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, limits.OUTBOX_BYTES // 2)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in (("TCP_KEEPIDLE", 5), ("TCP_KEEPINTVL", 1), ("TCP_USER_TIMEOUT", int(limits.TCP_STALL * 1000))):
        if hasattr(socket, name):
            sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
