"""What goes wrong on the air."""

import random
from dataclasses import dataclass
from typing import Literal


@dataclass(slots=True)
class Faults:
    """May be changed while a simulation runs."""

    loss: float = 0.0
    """Share of packets lost."""
    burst: float = 1.0
    """The mean count of packets in a run of losses; 1 makes losses independent."""
    corruption: float = 0.0
    """Share of packets that are delivered with one bit changed."""
    collisions: bool = True
    """Whether packets that overlap on the air are both lost."""
    bit_errors: float = 0.0
    """Share of bits that are wrong. One fails a packet's checksum, so long packets are lost more often."""
    fade: float = 0.0
    """The mean seconds of a fade, in which all packets are lost."""
    clear: float = 10.0
    """The mean seconds between fades."""
    only: Literal["air", "ground"] | None = None
    """Loss, bit errors and fades strike only what this end sends."""
    delay: float = 0.0
    """Seconds that a packet takes beyond its air time, as over a repeater or a mobile network."""
    jitter: float = 0.0
    """Up to so many seconds more. Packets keep their order."""

    def __post_init__(self) -> None:
        if not (0 <= self.loss <= 1 and 0 <= self.corruption <= 1 and self.burst >= 1):
            raise ValueError("loss and corruption must be 0 to 1, and burst at least 1")
        if not (0 <= self.bit_errors <= 1 and min(self.fade, self.delay, self.jitter) >= 0 and self.clear > 0):
            raise ValueError("bit_errors must be 0 to 1, clear above 0, and fade, delay and jitter at least 0")

    def chance_of_loss(self, after_loss: bool) -> float:
        """A chain of two states (Gilbert's model) with the stated mean loss and mean run."""
        if self.burst == 1 or not 0 < self.loss < 1:
            return self.loss
        recovery = min(1 / self.burst, (1 - self.loss) / self.loss)
        return 1 - recovery if after_loss else recovery * self.loss / (1 - self.loss)


class Fades:
    """When the path is blocked. Both directions share one, and its spells have exponential lengths."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"{seed} fades")
        self._blocked, self._until = True, 0.0

    def blocked(self, faults: Faults, now: float) -> bool:
        while faults.fade and self._until <= now:
            self._blocked = not self._blocked
            self._until += self._random.expovariate(1 / (faults.fade if self._blocked else faults.clear))
        return bool(faults.fade) and self._blocked
