"""Runs management over the link inside the gateway's process, on a thread of its own, since it waits for disks.

The thread starts, and loads its code, only when there is something to do.
"""

import asyncio
import logging
import math
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from mavsec.daemon.gateway import Gateway
from mavsec.daemon.radio import Radio
from mavsec.daemon.setup import Setup
from mavsec.keys.store import JOURNAL_FILE
from mavsec.management.pipes import Peer, Sessions
from mavsec.operations.sensors import Sensors
from mavsec.system import clock

if TYPE_CHECKING:
    from mavsec.operations.desk import Desk

log = logging.getLogger(__name__)

_MOST_WAITING = 8192


class Manager:
    """Implements `daemon.gateway.Management` for the loop, and `management.pipes.Pipes` for the thread."""

    def __init__(self) -> None:
        self.armed = self.restarting = False
        self._sessions, self._sensors = Sessions(), Sensors()
        self._work: queue.SimpleQueue[Callable[[Desk], object]] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._seen: Setup | None = None
        self._carrying = False

    def attach(self, gateway: Gateway) -> None:
        self._gateway, self._loop = gateway, asyncio.get_running_loop()
        gateway.management = self

    def tick(self) -> None:
        self._sensors.undervoltage()
        self._follow()
        setup, seen = self._gateway.setup, self._seen
        self._seen, state = setup, setup.node and setup.config.node.state
        delivers = setup.node is not None and setup.node.delivers
        if self._thread or delivers or (setup is not seen and state and (state / JOURNAL_FILE).exists()):
            self._submit(lambda desk: None)

    def heard(self, radio: Radio, messages: list[bytes]) -> None:
        self._follow()
        if self._work.qsize() > _MOST_WAITING or radio not in self._gateway.radios.values():
            return
        if other := radio.link.correspondent:
            number = self._sessions.number_of(other)
            self._submit(lambda desk: desk.receive(number, messages))

    async def ask(self, kind: str, peer: str | None, fields: dict[str, Any]) -> dict[str, Any]:
        self._follow()
        answer: Future[dict[str, Any]] = Future()
        answer.set_running_or_notify_cancel()
        self._submit(lambda desk: desk.ask(kind, peer, fields, answer))
        return await asyncio.wrap_future(answer)

    @property
    def peers(self) -> tuple[Peer, ...]:
        return self._sessions.peers

    def now(self) -> float:
        return clock.now()

    def send(self, session: int, message: bytes) -> None:
        self._on_loop(partial(self._send, session, message))

    def _send(self, session: int, message: bytes) -> None:
        self._sessions.send(session, message)
        self._feed_at(clock.now())

    def _feed_at(self, time: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_at(time, self._feed) if time < math.inf else None

    def _feed(self) -> None:
        self._feed_at(self._sessions.feed(clock.now()))
        for radio in self._gateway.radios.values():
            radio.poll_soon()

    def _follow(self) -> None:
        setup, radios = self._gateway.setup, self._gateway.radios
        self.armed = bool(self._gateway.router.vehicles.armed)
        links = [(device, radio.link, radio.up) for device, radio in radios.items()]
        guard = self._gateway.guard
        armed = {peer for each in guard.report() for peer in each["peers"]}
        flying = {device for device, radio in radios.items() if guard.on(radio)}
        self._sessions.follow(links, setup.node.peer_names if setup.node else {}, clock.now(), armed, flying)
        air = setup.node is not None and setup.node.certificate.role == "air"
        for _, link, _ in links:
            link.allow_updates(setup.config.node.managed and not self.armed if air else self._carrying)

    def _submit(self, work: "Callable[[Desk], object]") -> None:
        self._work.put(work)
        if not self._thread:
            self._thread = threading.Thread(target=self._serve, name="management", daemon=True)
            self._thread.start()

    def _serve(self) -> None:
        from mavsec.operations.desk import Desk
        from mavsec.operations.host import Host

        desk = Desk(self, lambda: self._gateway.setup, partial(Host, restart=self._restart, sensors=self._sensors))
        while True:
            work = self._work.get()
            try:
                work(desk)
                desk.poll()
                self._carrying = desk.carrying
            except Exception:
                log.exception("a fault in mavsec; please report it")

    def _restart(self) -> None:
        self.restarting = True
        self._on_loop(self._gateway.request_stop)

    def _on_loop(self, call: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(call)
