"""Virtual time: a queue of things to do, which jumps from each to the next."""

import itertools
from collections.abc import Callable
from heapq import heappop, heappush
from math import inf

Action = Callable[[], object]


class Clock:
    """Actions run in order of time, and those of the same time in the order in which they were set."""

    def __init__(self) -> None:
        self.now = 0.0
        self._queue: list[tuple[float, int, Action]] = []
        self._order = itertools.count()

    def at(self, time: float, action: Action) -> None:
        heappush(self._queue, (time if time > self.now else self.now, next(self._order), action))

    def after(self, delay: float, action: Action) -> None:
        self.at(self.now + delay, action)

    def every(self, period: float, action: Action, until: float = inf) -> None:
        """Runs `action` now and after each period, as long as the time is before `until`."""
        if period <= 0:
            raise ValueError("the period must be above 0")
        start, count = self.now, itertools.count(1)

        def tick() -> None:
            if self.now < until:
                action()
                self.at(start + next(count) * period, tick)

        self.at(start, tick)

    @property
    def next_time(self) -> float:
        return self._queue[0][0] if self._queue else inf

    def run_to(self, time: float, done: Callable[[], object] | None = None) -> bool:
        """Runs up to and including `time`. Stops early, and returns True, as soon as `done()` holds."""
        queue = self._queue
        if done and done():
            return True
        while queue and queue[0][0] <= time:
            self.now, _, action = heappop(queue)
            action()
            if done and done():
                return True
        if time > self.now:
            self.now = time
        return False

    def run(self, seconds: float) -> None:
        self.run_to(self.now + seconds)

    def run_until(self, done: Callable[[], object], timeout: float) -> bool:
        """Whether `done()` came to hold within `timeout` seconds."""
        return self.run_to(self.now + timeout, done)


class Timer:
    """One action whose time can be moved. Moving it later costs nothing."""

    def __init__(self, clock: Clock, action: Action) -> None:
        self.time = inf
        self._clock = clock
        self._action = action
        self._queued = [inf]  # the times at which the clock will wake it, the soonest last

    def set(self, time: float) -> None:
        clock = self._clock
        if time < clock.now:
            time = clock.now
        self.time = time
        if time < self._queued[-1]:
            self._queued.append(time)
            heappush(clock._queue, (time, next(clock._order), self._wake))

    def cancel(self) -> None:
        self.time = inf

    def _wake(self) -> None:
        if self.time <= self._queued.pop():
            self.time = inf
            self._action()
        elif self.time < self._queued[-1]:
            self.set(self.time)
