"""Tells a burst, which telemetry can wait out, from lasting overload, under which it should be thinned and fresh."""

import math

from mavsec.link.limits import NEVER

PATIENCE = 1.0
"""A burst may delay telemetry this long before any is dropped."""

_MEMORY = 2.0
_OVERLOAD_OFF, _OVERLOAD_ON, _SWAMPED = 0.03, 0.12, 0.3  # shares of telemetry dropped lately
_LONG_QUEUE = 0.3
_RELAPSE = 5.0  # so soon after overload, a long queue means that thinning had only hidden it


class Pressure:
    def __init__(self) -> None:
        self.offered = self.shed = 0.0
        """Telemetry frames lately, and those of them that were dropped for waiting too long."""
        self.overloaded = self.swamped = self.backlogged = False
        self.usual_wait = PATIENCE
        self._judged_at = self._overloaded_at = -NEVER

    def judge(self, now: float, wait: float, usual_wait: float) -> None:
        """`wait` is that of the oldest telemetry, and `usual_wait` the longest that it would be without overload."""
        self.usual_wait = min(usual_wait, PATIENCE)
        share = self.shed / (self.offered + 10)
        relapse = now - self._overloaded_at < _RELAPSE and wait > self.usual_wait
        self.overloaded = relapse or share > (_OVERLOAD_OFF if self.overloaded else _OVERLOAD_ON)
        self.swamped = share > _SWAMPED
        if self.overloaded:
            self._overloaded_at = now
        self.backlogged = self.overloaded or wait > _LONG_QUEUE
        fade = math.exp((self._judged_at - now) / _MEMORY) if self._judged_at > -NEVER else 1.0
        self.shed, self.offered, self._judged_at = self.shed * fade, self.offered * fade, now
