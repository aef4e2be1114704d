"""Answering a datagram from the address that it was sent to.

A socket that listens on every address answers from whichever the route suggests. A caller, or a NAT on its way, drops
that answer if it called another. Only Linux is asked. Windows chooses by the route too, but Python has no `recvmsg`
there, so such a machine must listen on the one address that is called.
"""

import ipaddress
import socket
import sys
from contextlib import suppress
from typing import Any

LARGEST = 65_535
_IP_PKTINFO = 8  # which Python names from 3.12
_ROOM = 128

Source = tuple[int, int, bytes] | None
"""Ancillary data for `sendmsg`."""


def watch(sock: socket.socket) -> bool:
    """Has a bound socket note each datagram's destination, if it has more than one address. Then use `receive`."""
    if sys.platform == "linux" and ipaddress.ip_address(sock.getsockname()[0]).is_unspecified:
        if sock.family == socket.AF_INET:
            sock.setsockopt(socket.IPPROTO_IP, _IP_PKTINFO, 1)
        else:
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, 1)
        return True
    return False


def receive(sock: socket.socket) -> tuple[bytes, Any, Source]:
    if sys.platform != "linux":
        return *sock.recvfrom(LARGEST), None
    else:
        data, notes, _, place = sock.recvmsg(LARGEST, _ROOM)
        for level, kind, info in notes:  # without the interface, which is the route's choice
            return (
                data,
                place,
                (level, kind, bytes(4) + info[4:] if level == socket.IPPROTO_IP else info[:16] + bytes(4)),
            )
        return data, place, None


def send(sock: socket.socket, data: bytes, place: Any, source: Source) -> bool:
    """False if it could not go from there."""
    if sys.platform == "linux" and source:
        with suppress(OSError):  # it was a group's address, or is no longer this machine's
            sock.sendmsg([data], [source], 0, place)
            return True
    return False
