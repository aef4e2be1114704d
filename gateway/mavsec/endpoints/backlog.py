"""How long input has waited in the system's buffer, which no system tells of a serial port or a TCP connection."""

import asyncio
import math

from mavsec.endpoints import limits
from mavsec.system.loop import has_input


class Backlog:
    """Input came after its descriptor was last seen empty, so this looks at a quiet one every `limits.LOOK`.

    The age that it gives is therefore none while the gateway keeps up, and never short by more than that.
    """

    def __init__(self, descriptor: int, arrived: float = math.inf) -> None:
        """`arrived` is for a descriptor that may have had input before it was opened."""
        self._descriptor = descriptor
        self._loop = asyncio.get_running_loop()
        self._empty = min(self._loop.time(), arrived - limits.LOOK)
        self._tick()

    def arrived(self, now: float) -> float:
        """Of what was read up to `now`. Ask before `look`."""
        return min(now, self._empty + limits.LOOK)

    def look(self) -> None:
        """Call it straight after reading, since a busy line may be empty at no other time."""
        now = self._loop.time()
        if now - self._empty > limits.LOOK / 2 and not has_input(self._descriptor):
            self._empty = now

    def close(self) -> None:
        self._timer.cancel()

    def _tick(self) -> None:
        self.look()
        due = (round(self._loop.time() / limits.LOOK) + 1) * limits.LOOK  # one waking serves all descriptors
        self._timer = self._loop.call_at(due, self._tick)
