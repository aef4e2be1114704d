"""`udpout:`: sends to one address, and listens only to what answers for it."""

import asyncio
import ipaddress
import socket
from contextlib import ExitStack
from typing import Any, NoReturn

from mavsec.endpoints import limits
from mavsec.endpoints.udp import UdpPeer, UdpTransport

_LOOK_UP_AGAIN = 30.0


class UdpClient(UdpTransport):
    _PEER = UdpPeer

    async def _serve(self) -> NoReturn:
        while True:
            family, place = await self._destination()
            with ExitStack() as stack:
                sock = stack.enter_context(socket.socket(family, socket.SOCK_DGRAM))
                self._prepare(sock, place)
                self._peer = self._PEER(self, sock, place)
                self._answered = -limits.PEER_LIFETIME
                stack.callback(self._peer.listener.closed)
                self._watch(stack, sock)
                self._opened()
                await self._until_moved((family, place))

    async def _destination(self) -> tuple[socket.AddressFamily, Any]:
        """IPv4 if the name has it: UDP cannot tell that nobody listens, and ground stations listen there."""
        places = await self._resolve(socket.SOCK_DGRAM)
        self._hosts = {place[0] for _, place in places}
        return min(places, key=lambda found: found[0] != socket.AF_INET)

    def _prepare(self, sock: socket.socket, place: Any) -> None:
        with socket.socket(sock.family, socket.SOCK_DGRAM) as trial:
            self._allow(trial)
            trial.connect(place)  # sends nothing, and fails if there is no route
            own = trial.getsockname()[0]
            self._reached = trial.getpeername()[0]  # 0.0.0.0 means this machine
        self._group = ipaddress.ip_address(place[0]).is_multicast
        self._allow(sock)
        if ipaddress.ip_address(own).is_loopback:
            sock.bind((own, 0))

    def _allow(self, sock: socket.socket) -> None:
        """Sets whatever option sending needs."""

    def _tick(self, now: float) -> None:
        """Called twice a second."""

    async def _until_moved(self, destination: tuple[socket.AddressFamily, Any]) -> None:
        """Returns if nobody answers and the name has come to mean another host."""
        checked = self._loop.time()
        while self._peer.error is None:
            await asyncio.sleep(limits.RETRY)
            self._tick(self._loop.time())
            if self._loop.time() - max(checked, self._peer.heard) > _LOOK_UP_AGAIN:
                checked = self._loop.time()
                try:
                    if await self._destination() != destination:
                        return
                except socket.gaierror:
                    continue
        raise self._peer.error

    def peer_for(self, sock: socket.socket, place: Any, size: int, now: float) -> UdpPeer | None:
        """Some programs answer from another port. A host with several addresses may answer from another of those."""
        if self._group or place[0] == self._reached or place[0] in self._hosts:
            self._answered = now
        elif place[1] != self._peer.place[1] or now - self._answered < limits.PEER_ACTIVE:
            return None
        self._peer.heard = now
        return self._peer
