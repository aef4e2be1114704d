"""What the vehicle sent, what the station got, and what plain MAVLink would have got on the same radios."""

import math
from collections import OrderedDict, deque
from dataclasses import dataclass, field

from rfbench.demo.weather import Weather
from rfbench.results.statistics import percentile
from rfbench.sim import Faults, Pair, RadioPair
from rfbench.testbed.schemes import Wire

REMEMBERED_FRAMES = 20_000
WINDOW = 4.0
"""Seconds that a rate covers."""


@dataclass
class Stream:
    frames: int = 0
    size: int = 0
    newest: float = -math.inf
    """When the newest of them was sent."""
    _lately: deque[tuple[float, int, float]] = field(default_factory=lambda: deque(maxlen=REMEMBERED_FRAMES))

    def add(self, frame: bytes, now: float, delay: float = 0.0) -> None:
        self.frames += 1
        self.size += len(frame)
        self.newest = max(self.newest, now - delay)
        self._lately.append((now, len(frame), delay))

    def rate(self, now: float) -> float:
        return sum(size for time, size, _ in self._lately if time > now - WINDOW) / WINDOW

    def delay(self, since: float = 0.0) -> float | None:
        """The median."""
        return percentile([delay for time, _, delay in self._lately if time > since], 0.5)


class Ledger:
    """Only a frame that arrives byte for byte counts as delivered."""

    def __init__(self, like: RadioPair, weather: Weather, now: float) -> None:
        self.offered, self.secure, self.plain = Stream(), Stream(), Stream()
        self._sent: OrderedDict[bytes, float] = OrderedDict()
        self._start = now
        twins = RadioPair(like.model.name, like.profile, Faults(loss=weather.loss))
        weather.blow(twins)
        self._twin = Pair(twins, lambda end: Wire(end, ()), lambda end: Wire(end, self._sent))
        self._twin.ground.on_frame = lambda frame: self._count(self.plain, frame, self._start + self._twin.now)

    def vehicle_sent(self, frame: bytes, now: float) -> None:
        self.offered.add(frame, now)
        self._sent[frame] = now
        self._sent.move_to_end(frame)
        if len(self._sent) > REMEMBERED_FRAMES:
            self._sent.popitem(last=False)
        self.run_twin(now)
        self._twin.air.send(frame)

    def station_sent(self, frame: bytes, now: float) -> None:
        self.run_twin(now)
        self._twin.ground.send(frame)

    def station_got(self, frame: bytes, now: float) -> None:
        self._count(self.secure, frame, now)

    def run_twin(self, now: float) -> None:
        self._twin.clock.run_to(now - self._start)

    def _count(self, stream: Stream, frame: bytes, now: float) -> None:
        if frame in self._sent:
            stream.add(frame, now, now - self._sent[frame])
