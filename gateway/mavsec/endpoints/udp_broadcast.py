"""`udpbcast:`: broadcasts until a station answers, and then talks to that one until it falls silent."""

import socket
from typing import Any

from mavsec.endpoints import limits
from mavsec.endpoints.udp import UdpPeer
from mavsec.endpoints.udp_client import UdpClient


class UdpBroadcast(UdpClient):
    def _allow(self, sock: socket.socket) -> None:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)

    def _tick(self, destination: Any, now: float) -> None:
        if now - self._peer.heard > limits.PEER_ACTIVE:
            self._peer.place = destination

    def _peer_for(self, sock: socket.socket, place: Any, size: int, now: float) -> UdpPeer | None:
        peer = self._peer
        if place != peer.place and now - peer.heard <= limits.PEER_ACTIVE:
            return None
        peer.place, peer.heard = place, now
        return peer
