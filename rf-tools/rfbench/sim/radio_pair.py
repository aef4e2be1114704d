"""Two simulated radios on one channel, in virtual time."""

from collections.abc import Callable

from mavsec.link.profile import Profile
from mavsec.radios import MODELS
from rfbench.sim.clock import Clock
from rfbench.sim.faults import Faults
from rfbench.sim.models import SIMULATORS
from rfbench.sim.radio import Packet


class RadioPair:
    """`profile` is what the radios really are, by default the model's factory settings. A seed repeats a run.

    `told` is what the gateways take them for, if that differs.
    """

    def __init__(
        self,
        model: str = "srf",
        profile: Profile | None = None,
        faults: Faults | None = None,
        seed: int = 0,
        clock: Clock | None = None,
        told: Profile | None = None,
    ) -> None:
        self.model = MODELS[model]
        self.profile = profile or self.model.profile()
        self.told = told or self.profile
        self._faults = faults or Faults()
        self.seed = seed
        self.clock = clock or Clock()
        self.air = SIMULATORS[model]("air", self.clock, self.profile, self.faults, seed)
        self.ground = SIMULATORS[model]("ground", self.clock, self.profile, self.faults, seed)
        self.named = {"air": self.air, "ground": self.ground}
        self.air.peer, self.ground.peer = self.ground, self.air
        self.ground.fades = self.air.fades

    @property
    def faults(self) -> Faults:
        """Shared by both directions, until a radio is given its own. Assigning gives both the new ones."""
        return self._faults

    @faults.setter
    def faults(self, faults: Faults) -> None:
        self._faults = self.air.faults = self.ground.faults = faults

    def tap(self, listener: Callable[[Packet], object]) -> None:
        """Calls `listener` at the end of every transmission, lost ones included."""
        self.air.taps.append(listener)
        self.ground.taps.append(listener)

    def outage(self, seconds: float) -> None:
        self.air.outage(seconds)
        self.ground.outage(seconds)
