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
from mavsec.system.loop import has_input
from mavsec.system.reactor import Reader

_RECEIVE_BUFFER = 1 << 20
_SLICE = limits.TURN_BYTES // 4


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
            if not (self.source and source_address.send(self.socket, data, self.place, self.source)):
                self.socket.sendto(data, self.place)
            self.error = None
        except OSError as error:
            self._transport.dropped += 1
            self.error = None if isinstance(error, BlockingIOError | ConnectionResetError) else error


class UdpTransport(Transport):
    def __init__(self, address: Address, label: str, attach: Attach) -> None:
        super().__init__(address, label, attach)
        self._loop = asyncio.get_running_loop()
        self.slicing: set[socket.socket] = set()
        """Those of its sockets from which a large datagram is being handed over."""

    @abstractmethod
    def peer_for(self, sock: socket.socket, place: Any, size: int, now: float) -> UdpPeer | None:
        """Whose a datagram from `place` is."""

    def _watch(self, stack: ExitStack, sock: socket.socket, arrived: float = math.inf, sourced: bool = False) -> None:
        """`sourced` is what `source_address.watch` has said of the socket."""
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        stack.enter_context(closing(_Intake(self, sock, arrived, sourced)))


class _Intake:
    """Reads one socket."""

    def __init__(self, transport: UdpTransport, sock: socket.socket, arrived: float, sourced: bool) -> None:
        self._transport, self._socket, self._descriptor, self._sourced = transport, sock, sock.fileno(), sourced
        self._loop = asyncio.get_running_loop()
        self._backlog = Backlog(self._descriptor, arrived) if transport.tells_age else None
        self._reader = Reader(self._descriptor, self._read)
        self._came = 0  # datagrams, the last time
        self._reader.start()

    def close(self) -> None:
        self._reader.stop()
        if self._backlog:
            self._backlog.close()

    def _read(self) -> None:
        now = self._loop.time()
        sock, backlog = self._socket, self._backlog
        budget, count, source = limits.TURN_BYTES, 0, None  # the count stays 0 unless all are read
        arrived = backlog.arrived(now) if backlog else now
        fed: list[UdpPeer] = []
        for number in range(limits.TURN_DATAGRAMS):
            if number == 1 and self._came < 2 and not has_input(self._descriptor):  # which costs less than an error
                count = 1
                break
            try:
                if self._sourced:
                    data, place, source = source_address.receive(sock)
                else:
                    data, place = sock.recvfrom(source_address.LARGEST)
            except ConnectionResetError:  # how Windows says that an earlier datagram found nobody listening
                continue
            except OSError:
                count = number
                break
            peer = self._transport.peer_for(sock, place, len(data), now)
            if peer is None:
                self._transport.refused += 1
                continue
            peer.arrived, peer.source = arrived, source
            if len(data) > limits.TURN_BYTES:
                self._reader.stop()
                self._read_slowly(peer, data)
                break
            peer.listener.received(data)
            if peer not in fed:
                fed.append(peer)
            budget -= len(data)
            if budget <= 0:
                break
        self._came = count
        if backlog:
            (backlog.was_empty if count else backlog.look)(now)
        patience = math.inf if fed and count else 0.0
        for peer in fed:
            patience = min(patience, peer.listener.drained() or 0.0)
        if patience > 0:
            self._reader.doze(patience, now, count)

    def _read_slowly(self, peer: UdpPeer, data: bytes) -> None:
        """Hands a large datagram over in turns, since 64 kB of noise takes long to search."""
        self._transport.slicing.discard(self._socket)
        if self._socket.fileno() < 0:
            return
        if rest := data[_SLICE:]:
            self._transport.slicing.add(self._socket)
            self._loop.call_soon(self._read_slowly, peer, rest)
        else:
            self._reader.start()
        peer.listener.received(data[:_SLICE])
        peer.listener.drained()
