"""`udpin:`: each address that sends to the port is a peer.

Peers share the kernel's buffer, where a flood from one would crowd out the others' datagrams. So a busy peer gets a
socket of its own on the same port, and the kernel then keeps its datagrams apart.
"""

import asyncio
import logging
import socket
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

from mavsec.endpoints import limits, source_address
from mavsec.endpoints.sockets import bind_all
from mavsec.endpoints.udp import UdpPeer, UdpTransport
from mavsec.system.loop import has_input
from mavsec.system.sockets import split_off

log = logging.getLogger(__name__)

_LEAST_LOAD = limits.BUSY_BYTES // limits.BUSY_DATAGRAMS


class _Caller(UdpPeer):
    load = 0
    """What its datagrams of this second took of the kernel's buffer, roughly."""
    own: ExitStack | None = None
    """Closes its own socket."""


class UdpServer(UdpTransport):
    async def _serve(self) -> NoReturn:
        self._peers: dict[Any, _Caller] = {}
        with ExitStack() as stack:
            for sock in bind_all(stack, socket.SOCK_DGRAM, await self._resolve(socket.SOCK_DGRAM)):
                self._watch(stack, sock, sourced=source_address.watch(sock))
            self._opened()
            try:
                while True:
                    await asyncio.sleep(1)
                    self._tick()
            finally:
                for peer in list(self._peers.values()):
                    self._forget(peer)

    def peer_for(self, sock: socket.socket, place: Any, size: int, now: float) -> UdpPeer | None:
        peer = self._peers.get(place)
        if peer is None:
            if len(self._peers) >= limits.MAX_PEERS and not self._make_room(now):
                return None
            peer = self._peers[place] = _Caller(self, sock, place)
            log.info("%s: heard %s", self.label, peer.name)
        peer.heard = now
        peer.load += size if size > _LEAST_LOAD else _LEAST_LOAD
        if peer.load > limits.BUSY_BYTES and peer.own is None:
            peer.own = ExitStack()
            with suppress(OSError):  # then it goes on sharing
                own = peer.own.enter_context(split_off(sock, place))
                self._loop.call_soon(self._read_own, peer, own, now)
        return peer

    def _read_own(self, peer: _Caller, own: socket.socket, opened: float) -> None:
        """Begins once the shared socket has none of the peer's older datagrams, so that none is overtaken."""
        if peer.own is None or own.fileno() < 0:
            return
        if self._loop.time() < opened + limits.PEER_ACTIVE and (
            peer.socket in self.slicing or has_input(peer.socket.fileno())
        ):
            self._loop.call_soon(self._read_own, peer, own, opened)
        else:
            self._watch(peer.own, own, opened, sourced=source_address.watch(own))

    def _make_room(self, now: float) -> bool:
        quietest = min(self._peers.values(), key=lambda peer: (peer.listener.needed, peer.heard))
        if now - quietest.heard < limits.PEER_ACTIVE:
            return False
        self._forget(quietest)
        return True

    def _tick(self) -> None:
        for peer in self._peers.values():
            peer.load = 0
        for peer in sorted(self._peers.values(), key=lambda peer: peer.heard)[:-1]:
            if self._loop.time() - peer.heard > limits.PEER_LIFETIME and not peer.listener.needed:
                self._forget(peer)

    def _forget(self, peer: _Caller) -> None:
        del self._peers[peer.place]
        if peer.own:
            peer.own.close()
        peer.listener.closed()
