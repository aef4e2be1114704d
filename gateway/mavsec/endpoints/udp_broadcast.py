"""`udpbcast:`: broadcasts every frame, and listens to every station that answers."""

import socket
from contextlib import suppress
from typing import Any

from mavsec.endpoints import limits
from mavsec.endpoints.base import Transport
from mavsec.endpoints.udp import UdpPeer
from mavsec.endpoints.udp_client import UdpClient


class _Network(UdpPeer):
    """A station that answers from another port than the broadcast's may listen only there, so it gets a copy."""

    def __init__(self, transport: Transport, sock: socket.socket, place: Any) -> None:
        self.elsewhere: dict[Any, float] = {}
        super().__init__(transport, sock, place)

    def send(self, data: bytes, source: object, now: float) -> None:
        super().send(data, source, now)
        for place in self.elsewhere:
            with suppress(OSError):
                self.socket.sendto(data, place)


class UdpBroadcast(UdpClient):
    _peer: _Network
    _PEER = _Network

    def _allow(self, sock: socket.socket) -> None:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)

    def _tick(self, now: float) -> None:
        peer = self._peer
        peer.elsewhere = {place: at for place, at in peer.elsewhere.items() if now - at < limits.PEER_LIFETIME}

    def peer_for(self, sock: socket.socket, place: Any, size: int, now: float) -> UdpPeer | None:
        peer = self._peer
        if place[1] != peer.place[1] and (place in peer.elsewhere or len(peer.elsewhere) < limits.MAX_PEERS):
            peer.elsewhere[place] = now
        peer.heard = now
        return peer
