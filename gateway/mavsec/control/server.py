"""Serves the control socket on the gateway's loop."""

import asyncio
import inspect
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from mavsec.control.protocol import MAX_REQUEST, VERSION, ControlError, encode
from mavsec.errors import MavsecError
from mavsec.system import channel

log = logging.getLogger(__name__)

MAX_CLIENTS = 64
MAX_UNREAD = 1 << 20
"""Bytes of events that a client may leave unread. Later ones are dropped."""


class Session:
    """One client's connection."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self.borrowed = AsyncExitStack()
        """Unwound when the client asks to `resume`, or goes away."""
        self._writer = writer

    def push(self, event: Any) -> None:
        if not self._writer.is_closing() and self._writer.transport.get_write_buffer_size() < MAX_UNREAD:
            self._writer.write(encode(event=event))


Method = Callable[..., Awaitable[Any]]
"""Takes the session, and the request's parameters by name. Its annotations say which types those must have."""


class ControlServer:
    def __init__(self, methods: Mapping[str, Method]) -> None:
        self._methods = methods
        self._servers: dict[str, tuple[asyncio.Server, channel.Door]] = {}
        self._clients: dict[asyncio.StreamWriter, asyncio.Task[Any] | None] = {}

    async def listen(self, address: str) -> None:
        """Raises OSError, with EADDRINUSE if a live gateway has the address."""
        if address in self._servers:
            return
        door = channel.Door(address)
        server = await asyncio.start_server(partial(self._serve, door), sock=door.socket, limit=MAX_REQUEST)
        self._servers[address] = server, door

    def listen_only(self, addresses: list[str]) -> None:
        for address in set(self._servers) - set(addresses):
            server, door = self._servers.pop(address)
            server.close()
            door.remove()

    async def close(self) -> None:
        self.listen_only([])
        for writer in self._clients:
            writer.transport.abort()
        if tasks := [task for task in self._clients.values() if task]:
            await asyncio.wait(tasks, timeout=2)

    async def _serve(self, door: channel.Door, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        session = Session(writer)
        try:
            self._clients[writer] = asyncio.current_task()
            waiting = len(self._clients)
            if waiting > 2 * MAX_CLIENTS:  # select takes only so many sockets, so even a refusal is too much
                return
            if not await door.admits(reader, writer):
                raise ControlError("permission", "the gateway runs as another user; use sudo, or set node.control")
            if waiting > MAX_CLIENTS:
                raise ControlError("busy", f"the gateway serves {MAX_CLIENTS} programs already; close some")
            while line := await reader.readline():
                writer.write(await self._answer(session, line))
                await writer.drain()
                await asyncio.sleep(0)  # buffered requests would otherwise run without giving the radio a turn
        except ControlError as error:
            writer.write(_refusal(error))
        except ValueError:
            writer.write(_refusal(ControlError("invalid", f"a request may have {MAX_REQUEST} bytes at most")))
        except (ConnectionError, asyncio.CancelledError):  # asyncio logs a cancelled handler as a fault
            pass
        finally:
            writer.close()
            await session.borrowed.aclose()
            self._clients.pop(writer, None)

    async def _answer(self, session: Session, line: bytes) -> bytes:
        try:
            method, params = self._read(line)
            return encode(result=await method(session, **params))
        except ControlError as error:
            return _refusal(error)
        except MavsecError as error:
            return _refusal(ControlError("invalid", str(error)))
        except Exception:
            log.exception("a control request failed")
            return _refusal(ControlError("failed", "the request failed; see the gateway's log"))

    def _read(self, line: bytes) -> tuple[Method, dict[str, Any]]:
        try:
            request = json.loads(line)
        except (ValueError, RecursionError):
            request = None
        if not isinstance(request, dict):
            raise ControlError("invalid", "a request is one JSON object on one line")
        if request.get("version") != VERSION:
            raise ControlError("version", f"this gateway speaks version {VERSION} of the control protocol")
        method = self._methods.get(str(request.get("method")))
        if method is None:
            raise ControlError("invalid", f"the method must be one of {', '.join(self._methods)}")
        params = request.get("params", {})
        try:
            inspect.signature(method).bind(None, **params)
            for name, value in params.items():
                if not isinstance(value, method.__annotations__[name]):  # "false" must not force anything
                    raise TypeError(f"{name} has the wrong type")
        except TypeError as error:
            raise ControlError("invalid", f"wrong parameters: {error}") from None
        return method, params


def _refusal(error: ControlError) -> bytes:
    return encode(error={"code": error.code, "message": str(error)})
