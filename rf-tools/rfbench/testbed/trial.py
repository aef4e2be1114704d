"""Playing traffic through a scheme, and finding out what became of each frame."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from rfbench.frames import stream_of
from rfbench.logs import Side
from rfbench.sim import RadioPair
from rfbench.testbed.schemes import Scheme

TTY_BUFFER = 4096


@dataclass(slots=True, eq=False)
class Fate:
    time: float
    side: Side
    frame: bytes
    wire: bytes
    """The frame as the scheme sends it."""
    delay: float | None = None
    """None if it never arrived."""


class Trial:
    """Memory is bounded by what is in flight, however long the traffic."""

    def __init__(self, scheme: Scheme, radios: RadioPair) -> None:
        self.on_arrival: Callable[[Fate], object] | None = None
        self._fates: deque[Fate] = deque()
        self._in_flight: dict[bytes, list[Fate]] = {}
        self._newest: dict[bytes, float] = {}  # by sender and message
        self._wrap = scheme.wrapper() if scheme.wrapper else None
        self.pair = scheme.connect(radios, self._in_flight)
        self.pair.air.on_frame = self.pair.ground.on_frame = self._arrived
        self._clock, self._ends = self.pair.clock, {"air": self.pair.air, "ground": self.pair.ground}
        self._start = self._last_arrival = self.pair.now
        self._quiet = 2.5 + 600 / radios.profile.rate
        self._horizon = 20 + 2 * TTY_BUFFER / radios.profile.rate

    def play(self, sends: Iterable[tuple[float, Side, bytes]]) -> Iterator[Fate]:
        """Yields each frame's fate, in the order of sending, once it is sure."""
        clock, fates, start, horizon = self._clock, self._fates, self._start, self._horizon
        run_to, send = clock.run_to, self._send
        for time, side, frame in sends:
            if (due := start + time) > clock.now:
                run_to(due)
            send(time, side, frame)
            while fates[0].time < time - horizon:
                fate = fates.popleft()
                yield self._settle(fate) if fate.delay is None else fate
        self._last_arrival = clock.now
        while self._in_flight and clock.now < self._last_arrival + self._quiet:
            clock.run(0.1)
        yield from map(self._settle, fates)

    def send(self, side: Side, frame: bytes) -> Fate:
        """One more frame, now, such as an answer to one that has arrived. `play` yields its fate too."""
        return self._send(self.pair.now - self._start, side, frame)

    def _send(self, time: float, side: Side, frame: bytes) -> Fate:
        wire = self._wrap(frame) if self._wrap else frame
        self._fates.append(fate := Fate(time, side, frame, wire))
        self._in_flight.setdefault(wire, []).append(fate)
        self._ends[side].send(wire)
        return fate

    def _settle(self, fate: Fate) -> Fate:
        if fate.delay is None:
            self._forget(fate)
        return fate

    def _forget(self, fate: Fate) -> None:
        copies = self._in_flight[fate.wire]
        copies.remove(fate)
        if not copies:
            del self._in_flight[fate.wire]

    def _arrived(self, wire: bytes) -> None:
        """Equal bytes recur when a sequence number wraps. Streams keep their order, which tells the copies apart."""
        if copies := self._in_flight.get(wire):
            stream = stream_of(wire)
            newest = self._newest.get(stream, 0.0)
            if len(copies) == 1:
                (fate,) = self._in_flight.pop(wire)
            else:
                self._forget(fate := next((copy for copy in copies if copy.time >= newest), copies[-1]))
            if fate.time > newest:
                self._newest[stream] = fate.time
            self._last_arrival = self._clock.now
            fate.delay = self._last_arrival - self._start - fate.time
            if self.on_arrival:
                self.on_arrival(fate)
