"""Descriptors and timers that wake the gateway hundreds of times a second.

A turn of asyncio's loop costs more than most of them do. So on Linux they are served inside the loop's selector, which
returns only when asyncio has work of its own. On any other loop they are ordinary readers and timers.

Waking up costs more than a frame does, so a busy descriptor may doze: its input does not wake the gateway for some
milliseconds. It is still read first whenever anything else does, so nothing is decided without what it holds.
"""

import asyncio
import math
import select
import selectors
import sys
from collections.abc import Callable

from mavsec.system import clock

RESOLUTION = 1e-6
"""A timer may fire this early."""

SELECT_LIMIT = 1024
"""Outside Windows, `select` takes no descriptor from this one up."""

_LONGEST_WAIT = 60.0
_ALERT = 1.0
_PACE_MEMORY = 8  # readings

Action = Callable[[], object]


class Reactor(selectors.DefaultSelector):
    """It waits in `select`, since epoll rounds a timeout up to milliseconds: a whole packet at 115200 baud."""

    def __init__(self, report: Callable[[Exception], None]) -> None:
        """`report` is given what an action raises."""
        super().__init__()
        self.readers: dict[int, Action | None] = {}
        if sys.platform == "linux":
            self.readers[self.fileno()] = None  # stands for all of asyncio's
        self.dozing: dict[int, float] = {}
        """Until when."""
        self.roused: list[int] = []
        """Those that have just been found to have had input in their doze."""
        self.alert_until = -math.inf
        self.alarms: dict[Action, float] = {}
        self.soonest = math.inf
        """Of the alarms."""
        self.until = -math.inf
        """When asyncio wants its turn. The loop lowers it for each callback and timer that it is given."""
        self._report = report

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        now, readers, dozing = clock.now(), self.readers, self.dozing
        self.until = now + (_LONGEST_WAIT if timeout is None else timeout)
        while True:
            wait = (self.soonest if self.soonest < self.until else self.until) - now
            if dozing:
                wait = min(wait, min(dozing.values()) - now)
                ready = self._rouse(select.select(readers.keys() - dozing, (), (), wait if wait > 0 else 0)[0])
            else:
                ready, self.roused = select.select([*readers], (), (), wait if wait > 0 else 0)[0], []
            others = False
            for descriptor in ready:
                if action := readers.get(descriptor):
                    try:
                        action()
                    except Exception as error:
                        self._report(error)
                else:
                    others = True
            if (now := clock.now()) + RESOLUTION >= self.soonest:
                self._ring(now + RESOLUTION)
                now = clock.now()
            if others:
                return super().select(0)
            if now + RESOLUTION >= self.until:
                return []

    def _rouse(self, ready: list[int]) -> list[int]:
        dozing, now = self.dozing, clock.now() + RESOLUTION
        self.roused = select.select([*dozing], (), (), 0)[0]
        for descriptor in [*dozing]:
            if descriptor in self.roused or dozing[descriptor] <= now:
                del dozing[descriptor]
        return self.roused + ready

    def _ring(self, now: float) -> None:
        alarms = self.alarms
        for action in [*alarms]:
            if alarms.get(action, math.inf) <= now:
                del alarms[action]
                try:
                    action()
                except Exception as error:
                    self._report(error)
        self.soonest = min(alarms.values()) if alarms else math.inf


def _reactor(loop: asyncio.AbstractEventLoop) -> Reactor | None:
    return getattr(loop, "reactor", None)


def stay_alert(now: float) -> None:
    """Someone may be waiting for an answer, so for a second nothing dozes."""
    if reactor := _reactor(asyncio.get_running_loop()):
        reactor.alert_until = now + _ALERT
        reactor.dozing.clear()


class Reader:
    """Calls `action` whenever the descriptor has input, from `start` to `stop`. Stop it before closing that."""

    def __init__(self, descriptor: int, action: Action) -> None:
        self._descriptor, self._action, self._started = descriptor, action, False
        self._loop = asyncio.get_running_loop()
        self._reactor = _reactor(self._loop) if descriptor < SELECT_LIMIT else None
        self._pace, self._read_at = math.inf, -math.inf
        self._longest = 0.0  # of the dozes that it was offered; a pause between bursts counts for no more

    def start(self) -> None:
        self._started = True
        if self._reactor:
            self._reactor.readers[self._descriptor] = self._action
        else:
            self._loop.add_reader(self._descriptor, self._action)

    def doze(self, seconds: float, now: float, pieces: int = 0) -> None:
        """Call it on having read all input, with the number of its pieces if that is known.

        It dozes for so long if more than two pieces have lately come in that time.
        """
        if reactor := self._reactor:
            if pieces or self._descriptor not in reactor.roused:
                gap, longest = (now - self._read_at) / (pieces or 1), self._longest
                if seconds > longest:
                    self._pace, self._longest, longest = min(self._pace, seconds), seconds, seconds
                self._pace += ((gap if gap < longest else longest) - self._pace) / _PACE_MEMORY
            self._read_at = now
            if self._pace < seconds / 2 and now > reactor.alert_until and self._started:
                reactor.dozing[self._descriptor] = now + seconds

    def stop(self) -> None:
        if self._started and self._reactor:
            del self._reactor.readers[self._descriptor]
            self._reactor.dozing.pop(self._descriptor, None)
        elif self._started:
            self._loop.remove_reader(self._descriptor)
        self._started = False


class Alarm:
    """Calls `action` once at the time that was last set. No two alarms may have the same action."""

    def __init__(self, action: Action) -> None:
        self._action = action
        self._loop = asyncio.get_running_loop()
        self._reactor = _reactor(self._loop)
        self._timer: asyncio.TimerHandle | None = None

    def set(self, when: float) -> None:
        """By the loop's clock."""
        if reactor := self._reactor:
            reactor.alarms[self._action] = when
            reactor.soonest = min(reactor.alarms.values())
        else:
            self.cancel()
            self._timer = self._loop.call_at(when, self._action) if when < math.inf else None

    def cancel(self) -> None:
        if self._reactor:
            self._reactor.alarms.pop(self._action, None)
        elif self._timer:
            self._timer.cancel()
