"""What the three kinds of UDP transport share."""

import asyncio
import math
import socket
from abc import abstractmethod
from contextlib import ExitStack, closing
from typing import Any

from mavsec.config.address import Address, join_host
from mavsec.endpoints import limits, source_address
from mavsec.endpoints.backlog import Backlog
from mavsec.endpoints.base import Attach, Transport

_RECEIVE_BUFFER = 1 << 20
_SLICE = limits.TURN_BYTES // 4
_NAP = 0.008
"""Waking up costs more than a frame does, so a socket that brings more than two in this time is read this often."""


class UdpPeer:
    datagrams = True
    frame_time = 0.1

    def __init__(self, transport: Transport, sock: socket.socket, place: Any) -> None:
        self.name = join_host(*place[:2])
        self.place = place
        self.socket = sock
        self.heard = self.arrived = -limits.PEER_LIFETIME
        self.error: OSError | None = None
        """Why the last datagram could not be sent."""
        self.source: source_address.Source = None
        self._transport = transport
        self.listener = transport.attach(self)

    def send(self, data: bytes, source: object, now: float) -> None:
        try:
            source_address.send(self.socket, data, self.place, self.source)
            self.error = None
        except OSError as error:
            self._transport.dropped += 1
            self.error = None if isinstance(error, BlockingIOError | ConnectionResetError) else error


class UdpTransport(Transport):
    def __init__(self, address: Address, label: str, attach: Attach) -> None:
        super().__init__(address, label, attach)
        self._loop = asyncio.get_running_loop()
        self._slicing: set[socket.socket] = set()
        self._pace, self._read_at = _NAP, -math.inf

    @abstractmethod
    def _peer_for(self, sock: socket.socket, place: Any, size: int, now: float) -> UdpPeer | None:
        """Whose a datagram from `place` is."""

    def _watch(self, stack: ExitStack, sock: socket.socket, arrived: float = math.inf) -> None:
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        self._loop.add_reader(sock, self._wake, sock, stack.enter_context(closing(Backlog(sock.fileno(), arrived))))
        stack.callback(self._loop.remove_reader, sock)

    def _wake(self, sock: socket.socket, backlog: Backlog) -> None:
        now = self._loop.time()
        self._pace += (min(now - self._read_at, 2 * _NAP) - self._pace) / 16
        self._read_at = now
        if self._read(sock, backlog) and self._pace < _NAP / 2:
            self._loop.remove_reader(sock)
            self._loop.call_later(_NAP, self._read_after_nap, sock, backlog)

    def _read_after_nap(self, sock: socket.socket, backlog: Backlog) -> None:
        if sock.fileno() < 0:
            return
        if self._read(sock, backlog) > 1:
            self._loop.call_later(_NAP, self._read_after_nap, sock, backlog)
        elif sock not in self._slicing:
            self._pace = _NAP
            self._loop.add_reader(sock, self._wake, sock, backlog)

    def _read(self, sock: socket.socket, backlog: Backlog) -> int:
        """Returns the number of datagrams if that was all of them, and else 0."""
        budget, count = limits.TURN_BYTES, 0
        fed: set[UdpPeer] = set()
        for number in range(limits.TURN_DATAGRAMS):
            try:
                data, place, source = source_address.receive(sock)
            except ConnectionResetError:  # how Windows says that an earlier datagram found nobody listening
                continue
            except OSError:
                count = number
                break
            now = self._loop.time()
            peer = self._peer_for(sock, place, len(data), now)
            if peer is None:
                self.refused += 1
                continue
            peer.arrived, peer.source = backlog.arrived(now), source
            if len(data) > limits.TURN_BYTES:
                self._loop.remove_reader(sock)
                self._read_slowly(sock, backlog, peer, data)
                break
            peer.listener.received(data)
            fed.add(peer)
            budget -= len(data)
            if budget <= 0:
                break
        backlog.look()
        for peer in fed:
            peer.listener.drained()
        return count

    def _read_slowly(self, sock: socket.socket, backlog: Backlog, peer: UdpPeer, data: bytes) -> None:
        """Hands a large datagram over in turns, since 64 kB of noise takes long to search."""
        self._slicing.discard(sock)
        if sock.fileno() < 0:
            return
        if rest := data[_SLICE:]:
            self._slicing.add(sock)
            self._loop.call_soon(self._read_slowly, sock, backlog, peer, rest)
        else:
            self._loop.add_reader(sock, self._wake, sock, backlog)
        peer.listener.received(data[:_SLICE])
        peer.listener.drained()
