"""A channel on a TCP connection or a serial port."""

import asyncio
import errno
import math
import os

from mavsec.endpoints import limits
from mavsec.endpoints.backlog import Backlog
from mavsec.endpoints.base import Transport
from mavsec.endpoints.outbox import Outbox
from mavsec.system.ports import Connection
from mavsec.system.reactor import Reader

_POLL = 0.005
_TURN_WRITES = 64


class Stream:
    """The connection stays its opener's, who waits for `failed`, calls `detach`, and closes it."""

    datagrams = False
    frame_time = 0.1
    stall_time = limits.TCP_STALL

    def __init__(self, transport: Transport, connection: Connection, name: str, arrived: float = math.inf) -> None:
        """`arrived` is when a connection that waited to be accepted came."""
        self.name = name
        self._transport = transport
        self._connection, self._descriptor = connection, connection.fileno()
        self._loop = asyncio.get_running_loop()
        self.failed: asyncio.Future[OSError] = self._loop.create_future()
        self.heard = self.arrived = self._progress = self._loop.time()
        self._backlog = Backlog(self._descriptor, arrived) if transport.tells_age else None
        self._outbox = Outbox()
        self._begun = b""  # the rest of an item that was written in part
        self._retry: asyncio.TimerHandle | None = None
        self.listener = transport.attach(self)
        self._reader = Reader(self._descriptor, self._read)
        self._reader.start()

    def send(self, data: bytes, source: object, now: float) -> None:
        if self.failed.done():
            return
        if self._retry is None:  # so nothing waits
            self._progress = now
            try:
                if self._has_room():
                    self._begun, data = data[self._connection.send(data) :], b""
            except BlockingIOError:
                self._begun, data = data, b""
            except OSError as error:
                return self.fail(error)
            if data or self._begun:
                self._retry = self._loop.call_later(_POLL, self._write)
        if data:
            self._transport.dropped += self._outbox.add(data, source, now)

    def fail(self, error: OSError) -> None:
        if not self.failed.done():
            self._reader.stop()
            self.failed.set_result(error)

    def detach(self) -> None:
        self.failed.cancel()
        if self._backlog:
            self._backlog.close()
        self._reader.stop()
        if self._retry:
            self._retry.cancel()
        self.listener.closed()

    def _has_room(self) -> bool:
        """Whether the kernel's own queue, in which nothing can be overtaken or dropped, is short."""
        return True

    def _stalled(self) -> None:
        raise OSError(errno.ETIMEDOUT, os.strerror(errno.ETIMEDOUT))

    def _ended(self) -> OSError:
        return OSError(errno.ECONNRESET, os.strerror(errno.ECONNRESET))

    def _read(self) -> None:
        try:
            data = self._connection.recv(limits.TURN_BYTES)
        except BlockingIOError:
            return
        except OSError as error:
            return self.fail(error)
        if not data:
            return self.fail(self._ended())
        self.heard = now = self._loop.time()
        if self._backlog:
            self.arrived = self._backlog.arrived(now)
            self._backlog.look(now)
        self.listener.received(data)
        if (patience := self.listener.drained() or 0) > 0 and len(data) < limits.TURN_BYTES:
            self._reader.doze(patience, now)

    def _write(self) -> None:
        now, outbox = self._loop.time(), self._outbox
        delay = _POLL
        try:
            self._retry = None
            self._transport.dropped += outbox.expire(now)
            if now - self._progress > self.stall_time:
                self._stalled()
                self._begun, self._progress = b"", now
            for _ in range(_TURN_WRITES):
                if not (self._begun or (outbox.size and self._has_room())):
                    break
                self._begun = self._begun or outbox.take()
                self._begun = self._begun[self._connection.send(self._begun) :]
                self._progress = now
            else:
                delay = 0.0
        except BlockingIOError:
            pass
        except OSError as error:
            return self.fail(error)
        if self._begun or outbox.size:
            self._retry = self._loop.call_later(delay, self._write)
