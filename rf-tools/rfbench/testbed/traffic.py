"""The traffic that an experiment offers: a user's log, or the simulated vehicle's flight."""

from collections.abc import Iterator
from itertools import takewhile, tee
from pathlib import Path

from rfbench import logs
from rfbench.logs import Send
from rfbench.results.model import printable
from rfbench.vehicle.telemetry import NOMINAL_RATE
from rfbench.vehicle.traffic import flight


class Traffic:
    """Each repeat takes another stretch of the log, or another seed's flight, and keeps it for every load."""

    def __init__(self, log: Path | None, seed: int) -> None:
        self._log, self._seed = log, seed
        self._stretches: dict[int, Iterator[Send]] = {}
        self.name = printable(log.name) if log else "simulated vehicle"
        self.tally = logs.Tally()
        self._frames = sum(1 for _ in logs.crossing(logs.read(log, self.tally))) if log else 0

    def at(self, rate: float, seconds: float, repeat: int) -> list[Send]:
        if repeat not in self._stretches:
            self._stretches = {repeat: self._stretch(repeat)}
        self._stretches[repeat], sends = tee(self._stretches[repeat])
        return logs.scaled(sends, seconds, rate)

    def as_flown(self, seconds: float, repeat: int, most: float) -> list[Send]:
        """A log at its own speed, or the simulated vehicle with its streams set to at most `most` bytes a second."""
        return list(takewhile(lambda send: send.time < seconds, self._stretch(repeat, min(most, NOMINAL_RATE))))

    def _stretch(self, repeat: int, rate: float = NOMINAL_RATE) -> Iterator[Send]:
        start = int((0.4 + 0.23 * repeat) % 0.8 * self._frames)
        return logs.looped(self._log, start) if self._log else flight(rate, self._seed * 100_000 + repeat)
