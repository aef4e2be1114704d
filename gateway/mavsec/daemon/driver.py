"""Gives a link, which does no I/O and reads no clock, its bytes and its time."""

import asyncio
import logging
import math
from collections.abc import Callable, Hashable
from contextlib import suppress

from mavsec.link import Event, Link, Output
from mavsec.system.reactor import Alarm

log = logging.getLogger(__name__)

_AFTER_FAILURE = 0.2

MakeLink = Callable[[Callable[[], None]], Link]
"""Makes a link from its `wake`."""


class Driver:
    """If the link ever raises, it is replaced: that costs a handshake, where a dead link would cost the flight."""

    def __init__(self, make: MakeLink, emit: Callable[[Output, float], None]) -> None:
        self._make, self._emit = make, emit
        self._loop = asyncio.get_running_loop()
        self._alarm, self._deadline = Alarm(self._expire), math.inf
        self._closed = self._unpolled = False
        self.link = make(self._wake)
        self.poll_soon()

    def send(self, frame: bytes, source: object, now: float) -> None:
        """As a port's `deliver`. Follow a run of these with `flush` or `poll_soon`."""
        try:
            self._unpolled |= self.link.send(frame, now, now - getattr(source, "waited", 0.0))
        except Exception:
            self._replace()

    def flush(self) -> float:
        """Returns the time of the next poll."""
        if self._unpolled:
            self._poll()
        return self._deadline

    def receive(self, data: bytes, now: float, source: Hashable = None) -> None:
        try:
            news = self.link.receive(data, now, source)
        except Exception:
            return self._replace()
        if news or self._unpolled:
            self._poll()

    def poll_soon(self) -> None:
        if not self._closed:
            self._schedule(self._loop.time())

    def restart(self) -> None:
        """With a new link."""
        self.link.close()
        self.link = self._make(self._wake)
        self.poll_soon()

    def close(self) -> None:
        self._closed = True
        self.link.close()
        self._alarm.cancel()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # a device may answer after the loop has closed
            self._loop.call_soon_threadsafe(self._poll)

    def _poll(self) -> None:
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
        if output.data or output.frames or output.events or output.has_messages or output.steers:
            self._emit(output, now)

    def _schedule(self, deadline: float) -> None:
        self._deadline = deadline
        self._alarm.set(deadline)

    def _expire(self) -> None:
        self._deadline = math.inf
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
