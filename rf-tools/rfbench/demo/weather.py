"""The demo's flight out of range and back, as the share of packets that the radios lose at each moment."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from rfbench.sim import RadioPair

Phase = Literal["in range", "flying out", "out of range", "coming back", "back in range"]
SHORTEST = 20
"""Seconds of a flight that is out of range for long enough that the gateways notice."""
_STEP = 0.1
_LEGS: tuple[tuple[float, float, Phase], ...] = (  # from this share of the flight and this loss on
    (0.0, 0.0, "in range"),
    (0.3, 0.0, "flying out"),
    (0.45, 1.0, "out of range"),
    (0.65, 1.0, "coming back"),
    (0.75, 0.0, "back in range"),
    (math.inf, 0.0, "back in range"),
)


@dataclass(frozen=True)
class Weather:
    """Times are in seconds from the start of the flight."""

    length: float | None
    """Of a flight that leaves range; None if it stays."""
    loss: float = 0.0
    """What is lost even in range."""

    def phase(self, time: float) -> Phase:
        return self._at(time)[0]

    def loss_at(self, time: float) -> float:
        return self.loss + (1 - self.loss) * self._at(time)[1]

    def start_of(self, phase: Phase) -> float:
        return next(share for share, _, name in _LEGS if name == phase) * self.length if self.length else math.inf

    def blow(self, radios: RadioPair) -> None:
        """The flight starts now, by the radios' clock."""
        clock, start = radios.clock, radios.clock.now
        if self.length:
            clock.every(
                _STEP, lambda: setattr(radios.faults, "loss", self.loss_at(clock.now - start)), start + self.length
            )

    def _at(self, time: float) -> tuple[Phase, float]:
        share = max(time, 0.0) / self.length if self.length else 0.0
        (begins, first, phase), (ends, last, _) = next(legs for legs in pairwise(_LEGS) if share < legs[1][0])
        return phase, first + (last - first) * (share - begins) / (ends - begins)
