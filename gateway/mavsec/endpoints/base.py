"""The interface between a transport and its user, and the loop that keeps a transport open."""

import asyncio
import logging
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NoReturn, Protocol

from mavsec.config import Address
from mavsec.endpoints import limits
from mavsec.endpoints.faults import Fault, explain
from mavsec.system.threads import in_thread

log = logging.getLogger(__name__)

State = Literal["opening", "open", "down"]


class Channel(Protocol):
    """One peer of a transport."""

    name: str
    datagrams: bool
    frame_time: float
    """Seconds within which the rest of a begun frame can be expected."""
    arrived: float
    """When the data that its listener was last given reached this machine, by the loop's clock."""

    def send(self, data: bytes, source: object, now: float) -> None:
        """Never blocks, raises or calls back. When the peer is slow, each `source` gets an equal share."""


class Listener(Protocol):
    @property
    def needed(self) -> bool:
        """Its peer may be a vehicle that is silent and still hears, so its address must be kept."""

    @property
    def received(self) -> Callable[[bytes], None]:
        """Is given each piece of data."""

    def drained(self) -> float | None:
        """The end of a turn of reading: a time to act on all that came together.

        It may return the seconds for which what comes next can be left unread, if the source is a busy one.
        """

    def closed(self) -> None: ...


Attach = Callable[[Channel], Listener]
"""Called for each new peer."""


class Transport(ABC):
    def __init__(self, address: Address, label: str, attach: Attach) -> None:
        self.address = address
        self.label = label
        self.attach = attach
        self.state: State = "opening"
        self.fault: Fault | None = None
        self.dropped = 0
        """Writes that a peer did not take in time."""
        self.refused = 0
        """Connections and datagrams past a limit."""
        self.tells_age = True
        """Clear it before the start if no listener asks when data `arrived`, which takes ten wakings a second."""
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self.state = "opening"
        self._task = asyncio.create_task(self._keep_open())

    async def stop(self) -> None:
        """Returns when the port or device is free."""
        if task := self._task:
            self._task = None
            task.cancel()
            await asyncio.wait([task])
        self.state, self.fault = "down", None

    def report(self, fault: Fault) -> None:
        if fault != self.fault:
            log.warning("%s: %s", self.label, fault.text)
        self.state, self.fault = "down", fault

    @abstractmethod
    async def _serve(self) -> NoReturn:
        """Opens, calls `_opened`, and serves until cancelled or until it raises OSError. Leaves nothing open."""

    async def _keep_open(self) -> None:
        while True:
            try:
                await self._serve()
            except OSError as error:
                self.report(await in_thread(partial(explain, error, self.address)))
            await asyncio.sleep(limits.RETRY)

    def _opened(self) -> None:
        log.info("%s: %s", self.label, "listening" if self.address.listens else "open")
        self.state, self.fault = "open", None

    async def _resolve(self, kind: socket.SocketKind) -> list[tuple[socket.AddressFamily, Any]]:
        found = await in_thread(lambda: socket.getaddrinfo(self.address.host, self.address.port, type=kind))
        return list(dict.fromkeys((family, place) for family, _, _, _, place in found))
