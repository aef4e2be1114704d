"""How long input has waited in the system's buffer, which no system tells of a serial port or a TCP connection."""

import asyncio
import math

from mavsec.endpoints import limits
from mavsec.system.loop import has_input
from mavsec.system.reactor import Alarm


class Backlog:
    """Input came after its descriptor was last seen empty, so this looks at a quiet one every `limits.LOOK`.

    The age that it gives is therefore none while the gateway keeps up, and never short by more than that.
    """

    def __init__(self, descriptor: int, arrived: float = math.inf) -> None:
        """`arrived` is for a descriptor that may have had input before it was opened."""
        self._descriptor = descriptor
        self._clock, self._alarm = asyncio.get_running_loop().time, Alarm(self._tick)
        self._fresh_until = min(self._clock() + limits.LOOK, arrived)
        self._tick()

    def arrived(self, now: float) -> float:
        """Of what was read up to `now`. Ask before `look`."""
        return now if now < self._fresh_until else self._fresh_until

    def look(self, now: float) -> None:
        """Call it straight after reading, since a busy line may be empty at no other time."""
        if now > self._fresh_until - limits.LOOK / 2 and not has_input(self._descriptor):
            self.was_empty(now)

    def was_empty(self, now: float) -> None:
        self._fresh_until = now + limits.LOOK
        if now > self._due - limits.LOOK / 2:
            self._plan(now)

    def close(self) -> None:
        self._alarm.cancel()
        self._due = math.inf

    def _tick(self) -> None:
        self._plan(now := self._clock())
        self.look(now)

    def _plan(self, now: float) -> None:
        self._due = (round(now / limits.LOOK) + 1) * limits.LOOK  # one waking serves all descriptors
        self._alarm.set(self._due)
