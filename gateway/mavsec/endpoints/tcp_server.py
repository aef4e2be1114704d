"""`tcpin:`: each client is a peer."""

import asyncio
import logging
import socket
from contextlib import ExitStack, closing, suppress
from typing import NoReturn

from mavsec.config.address import join_host
from mavsec.endpoints import limits
from mavsec.endpoints.backlog import Backlog
from mavsec.endpoints.base import Transport
from mavsec.endpoints.sockets import bind_all, tune_tcp
from mavsec.endpoints.stream import Stream

log = logging.getLogger(__name__)


class TcpServer(Transport):
    async def _serve(self) -> NoReturn:
        loop = asyncio.get_running_loop()
        self._clients: dict[Stream, socket.socket] = {}
        self._resting: dict[socket.socket, Backlog] = {}
        with ExitStack() as stack:
            for server in bind_all(stack, socket.SOCK_STREAM, await self._resolve(socket.SOCK_STREAM)):
                server.listen(socket.SOMAXCONN)
                loop.add_reader(server, self._accept, server, stack.enter_context(closing(Backlog(server.fileno()))))
                stack.callback(loop.remove_reader, server)
            self._opened()
            try:
                while True:
                    await asyncio.sleep(limits.RETRY)
                    for server, backlog in self._resting.items():
                        loop.add_reader(server, self._accept, server, backlog)
                    self._resting.clear()
            finally:
                for stream in list(self._clients):
                    self._drop(stream)

    def _accept(self, server: socket.socket, backlog: Backlog) -> None:
        try:
            sock, place = server.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError as error:  # out of descriptors: the socket stays readable, so ignoring it would spin
            log.warning("%s: cannot take another connection: %s", self.label, str(error.strerror or error).lower())
            asyncio.get_running_loop().remove_reader(server)
            self._resting[server] = backlog
            return
        arrived = backlog.arrived(now := asyncio.get_running_loop().time())
        backlog.look(now)
        if len(self._clients) >= limits.MAX_PEERS and not self._make_room():
            self.refused += 1
            log.warning("%s: refusing connections past the limit of %d", self.label, limits.MAX_PEERS)
            sock.close()
            return
        with suppress(OSError):  # it has been reset already, as the first read will tell
            tune_tcp(sock)
        stream = Stream(self, sock, join_host(*place[:2]), arrived)
        self._clients[stream] = sock
        stream.failed.add_done_callback(lambda _: self._drop(stream))
        log.info("%s: %s connected", self.label, stream.name)

    def _make_room(self) -> bool:
        """Silent connections must not lock a station out. The newest goes, so one that has long listened stays."""
        now = asyncio.get_running_loop().time()
        silent = [x for x in self._clients if now - x.heard >= limits.PEER_ACTIVE and not x.listener.needed]
        if len(silent) < limits.MAX_PEERS // 2:
            return False
        self._drop(silent[-1])
        return True

    def _drop(self, stream: Stream) -> None:
        if sock := self._clients.pop(stream, None):
            stalled = stream.failed.done() and isinstance(stream.failed.result(), TimeoutError)
            stream.detach()
            sock.close()
            log.info("%s: %s %s", self.label, stream.name, "took nothing and was dropped" if stalled else "left")
