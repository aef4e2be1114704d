"""Gives a link, which does no I/O and reads no clock, its bytes and its time."""

import asyncio
import logging
import math
from collections.abc import Callable, Hashable
from contextlib import suppress

from mavsec.link import Event, Link, Output

log = logging.getLogger(__name__)

_AFTER_FAILURE = 0.2

MakeLink = Callable[[Callable[[], None]], Link]
"""Makes a link from its `wake`."""


class Driver:
    """If the link ever raises, it is replaced: that costs a handshake, where a dead link would cost the flight."""

    def __init__(self, make: MakeLink, emit: Callable[[Output, float], None]) -> None:
        self._make, self._emit = make, emit
        self._loop = asyncio.get_running_loop()
        self._soon: asyncio.Handle | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = math.inf
        self._closed = self._unpolled = False
        self.on_poll: Callable[[], None] = lambda: None
        self.link = make(self._wake)
        self.poll_soon()

    def send(self, frame: bytes, now: float, arrived: float | None = None) -> None:
        """Follow a run of these with `flush` or `poll_soon`."""
        try:
            self._unpolled |= self.link.send(frame, now, arrived)
        except Exception:
            self._replace()

    def flush(self) -> None:
        if self._unpolled:
            self._poll()

    def receive(self, data: bytes, now: float, source: Hashable = None) -> None:
        try:
            self._unpolled |= self.link.receive(data, now, source)
        except Exception:
            return self._replace()
        self.flush()

    def poll_soon(self) -> None:
        if self._soon is None:
            self._soon = self._loop.call_soon(self._poll)

    def close(self) -> None:
        self._closed = True
        self.link.close()
        self._schedule(math.inf)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # a device may answer after the loop has closed
            self._loop.call_soon_threadsafe(self._poll)

    def _poll(self) -> None:
        if self._soon is not None:
            self._soon.cancel()
            self._soon = None
        self._unpolled = False
        if self._closed:
            return
        now = self._loop.time()
        try:
            output = self.link.poll(now)
        except Exception:
            return self._replace()
        if output.deadline != self._deadline:
            self._schedule(output.deadline)
        if output.data or output.frames or output.events:
            self._emit(output, now)
        self.on_poll()

    def _schedule(self, deadline: float) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._deadline = deadline
        self._timer = self._loop.call_at(deadline, self._expire) if deadline < math.inf else None

    def _expire(self) -> None:
        self._timer, self._deadline = None, math.inf
        self._poll()

    def _replace(self) -> None:
        log.exception("a fault in mavsec; please report it")
        with suppress(Exception):
            self.link.close()
        self.link = self._make(self._wake)
        now = self._loop.time()
        self._schedule(now + _AFTER_FAILURE)
        event = Event("down", "the link failed and starts again")
        self._loop.call_soon(self._emit, Output(b"", [], [event], self._deadline), now)
