"""What both ends do: keep an exchange for each session, run jobs that wait for replies, and see a trial through."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from typing import Any, Protocol, TypeVar

from mavsec.errors import MavsecError
from mavsec.management.board import AnyExchange
from mavsec.management.exchange import Exchange, FarError, Message
from mavsec.management.journal import Change, Entry, Journalled, Machine
from mavsec.management.pipes import Peer, Pipes
from mavsec.management.status import FarLog, FarSettings, FarStatus
from mavsec.management.trial import Trial

log = logging.getLogger(__name__)
T = TypeVar("T")

Job = Generator[None, None, T]
"""Yields whenever it waits, and is resumed at each poll."""
Shared = dict[str, int | str]
"""Settings that both ends must have alike: `cipher`, and the radios' own."""

PART = 2048
"""Of an update, in one request."""
LARGEST_READ, READ_IN_FLIGHT = 32_768, 256
"""Of a log, in one request. No other reply can overtake it, and an armed vehicle sends only a trickle."""


class Host(Machine, Protocol):
    """The gateway's machine. A call may block for seconds, and raises MavsecError to refuse."""

    @property
    def managed(self) -> bool: ...
    @property
    def delivers(self) -> bool: ...
    def update_for(self, vehicle: int) -> bytes: ...
    def take_update(self, update: bytes) -> bool: ...
    def status(self, on_trial: bool, events: bool) -> FarStatus: ...
    def troubles(self) -> list[str]: ...
    def settings(self) -> FarSettings: ...
    def plan_text(self, device: str, revision: str, text: str) -> Change: ...
    def plan_shared(self, device: str, shared: Shared) -> Change: ...
    def logs(self) -> list[FarLog]: ...
    def read_log(self, name: str, offset: int, size: int) -> bytes: ...
    def restart(self) -> None: ...


class End(ABC):
    """For one thread. Call `poll` after `receive` or `start`, when the peers change, and once a second."""

    def __init__(self, pipes: Pipes, host: Host, trial_seconds: float) -> None:
        self._pipes, self._host = pipes, host
        self._records = Journalled(host)
        self.trial: Trial[Entry] = Trial(self._records, pipes.now, trial_seconds)
        if entry := self._records.journal.open:
            self.trial.resume(entry, entry.phase)
        self._exchanges: dict[int, Exchange] = {}
        self._jobs: list[tuple[Job[Any], Future[Any]]] = []

    def receive(self, session: int, message: bytes) -> None:
        if peer := self._in_session(session):
            self._exchange(peer).receive(message, self._pipes.now())

    def start(self, job: Job[T], future: Future[T] | None = None) -> Future[T]:
        future = future or Future()
        self._jobs.append((job, future))
        return future

    def close(self) -> None:
        """Whoever waits is told. A trial goes on from its journal."""
        while self._jobs:
            self._jobs.pop()[1].set_exception(FarError("no_link", "this gateway's keys were replaced meanwhile"))

    def poll(self) -> None:
        for session, exchange in list(self._exchanges.items()):
            exchange.expire(self._pipes.now())
            if not self._in_session(session):
                self._exchanges.pop(session).fail(FarError("no_link", "the link was lost before the answer came"))
        self._act()
        for job, future in (jobs := self._jobs)[:]:
            try:
                next(job)
                continue
            except StopIteration as stop:
                future.set_result(stop.value)
            except Exception as error:
                if not isinstance(error, MavsecError):
                    log.exception("a fault in mavsec; please report it")
                future.set_exception(error)
            jobs.remove((job, future))
        if not (hold := self._holds()):
            self._records.free_radio()
        self.trial.poll(hold)

    @abstractmethod
    def _serve(self, peer: Peer, request: Message) -> Message: ...

    @abstractmethod
    def _act(self) -> None:
        """Starts whatever this end does unasked."""

    @abstractmethod
    def _holds(self) -> bool:
        """An armed vehicle's working link is never cut. With that link down, nothing is lost by a switch."""

    @staticmethod
    def _refuse_if(armed: bool) -> None:
        if armed:
            raise FarError("armed", "a vehicle is armed, so its gateway can only be read; disarm it")

    def _require_settled(self) -> None:
        if self.trial.change:
            raise FarError("on_trial", "the last change is still on trial; try again in a minute or two")

    def _plan_shared(self, peer: Peer, shared: Shared) -> Change:
        with self._records.asking(peer.device) if shared.keys() - {"cipher"} else nullcontext():
            return self._host.plan_shared(peer.device, shared)

    def _ask(self, peer: Peer, kind: str, data: bytes = b"", /, **fields: Any) -> Job[Message]:
        future = self._tell(peer, kind, data, **fields)
        while not future.done():
            yield
        return future.result()

    def _tell(self, peer: Peer, kind: str, data: bytes = b"", /, **fields: Any) -> Future[Message]:
        return self._exchange(peer).ask(Message({**fields, "kind": kind}, data), self._pipes.now())

    def _sleep(self, seconds: float, until: Callable[[], object] = bool) -> Job[None]:
        end = self._pipes.now() + seconds
        while self._pipes.now() < end and not until():
            yield

    def _in_session(self, session: int) -> Peer | None:
        return next((peer for peer in self._pipes.peers if peer.session == session), None)

    def _exchange(self, peer: Peer) -> Exchange:
        if peer.session not in self._exchanges:
            self._exchanges[peer.session] = AnyExchange(
                partial(self._pipes.send, peer.session), partial(self._serve, peer), peer.name
            )
        return self._exchanges[peer.session]
