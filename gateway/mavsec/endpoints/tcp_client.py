"""`tcp:`: connects, and connects again."""

import asyncio
import errno
import os
import socket
from typing import NoReturn

from mavsec.config.address import join_host
from mavsec.endpoints import limits
from mavsec.endpoints.base import Transport
from mavsec.endpoints.sockets import tune_tcp
from mavsec.endpoints.stream import Stream


class TcpClient(Transport):
    async def _serve(self) -> NoReturn:
        with await self._connect() as sock:
            stream = Stream(self, sock, join_host(*sock.getpeername()[:2]))
            self._opened()
            try:
                raise await stream.failed
            finally:
                stream.detach()

    async def _connect(self) -> socket.socket:
        failure = OSError()
        for family, place in await self._resolve(socket.SOCK_STREAM):
            sock = None
            try:
                sock = socket.socket(family)
                tune_tcp(sock)
                async with asyncio.timeout(limits.TCP_CONNECT):
                    await asyncio.get_running_loop().sock_connect(sock, place)
                if sock.getsockname() == sock.getpeername():  # retries to a free local port can meet themselves
                    raise OSError(errno.ECONNREFUSED, os.strerror(errno.ECONNREFUSED))
                connected, sock = sock, None
                return connected
            except OSError as error:
                failure = error
            finally:
                if sock:
                    sock.close()
        raise failure
