"""Virtual time: a queue of things to do, which jumps from each to the next."""

import itertools
import math
from collections.abc import Callable

from rfbench.sim.native import EventQueue

Action = Callable[[], object]


class Clock(EventQueue):
    def after(self, delay: float, action: Action) -> None:
        self.at(self.now + delay, action)

    def every(self, period: float, action: Action, until: float = math.inf) -> None:
        """Runs `action` now and after each period, as long as the time is before `until`."""
        if period <= 0:
            raise ValueError("the period must be above 0")
        start, count = self.now, itertools.count(1)

        def tick() -> None:
            if self.now < until:
                action()
                self.at(start + next(count) * period, tick)

        self.at(start, tick)

    def run(self, seconds: float) -> None:
        self.run_to(self.now + seconds)

    def run_until(self, done: Callable[[], object], timeout: float) -> bool:
        """Whether `done()` came to hold within `timeout` seconds."""
        return self.run_to(self.now + timeout, done)
