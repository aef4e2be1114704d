"""What an experiment asks of its radios, and the simulated answer."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Literal

from mavsec.link.profile import Profile
from mavsec.radios import Model
from rfbench.results import Cell
from rfbench.sim import Faults, RadioPair
from rfbench.sim.models import SIMULATORS
from rfbench.testbed.schemes import Scheme
from rfbench.testbed.workers import R, T, in_workers


def _free_old_links() -> None:
    """A link's codecs hold megabytes that Python's collector cannot see, so left alone it would come far too late."""
    gc.collect()
    _freeze()


@cache
def _freeze() -> None:
    gc.freeze()  # the imported modules: going through them after every trial would take longer than the trial


class Testbed(ABC):
    source: Literal["simulated", "measured"]
    device = "/dev/ttyAMA0"
    """The near radio's, for a printed configuration."""

    def __init__(self, model: Model, profile: Profile, seed: int, loss: float) -> None:
        self.model, self.profile, self.seed, self.loss = model, profile, seed, loss

    def radios(self, repeat: int, loss: float | None = None) -> RadioPair:
        """Two quiet radios for one trial, whose clock starts at 0. Earlier ones must no longer be used."""
        _free_old_links()
        return self._radios(self.seed * 100_000 + repeat, self.loss if loss is None else loss)

    @abstractmethod
    def _radios(self, seed: int, loss: float) -> RadioPair: ...

    @abstractmethod
    def changed(self, packet_size: int, timeout: float) -> AbstractContextManager[None]:
        """Gives the radios other settings for the length of a block. Raises MavsecError if they refuse."""

    def run_all(self, work: "Callable[[Testbed, T], R]", tasks: Iterable[T]) -> Generator[tuple[T, R]]:
        """Each task with its result, in order. All must be fit to pickle."""
        return ((task, work(self, task)) for task in tasks)

    def is_certain(self, scheme: Scheme) -> bool:
        """Whether every repeat of a trial would give the same result."""
        return False

    def describe(self) -> dict[str, Cell]:
        return {
            "model": self.model.name,
            "baud": self.profile.baud,
            "packet_size": self.profile.packet_size,
            "packet_timeout_ms": round(self.profile.packet_timeout * 1000, 3),
            "air_rate": round(self.profile.air_rate),
            "rate": round(self.profile.rate),
            "loss": self.loss,
        }

    @contextmanager
    def _profile_changed(self, packet_size: int, timeout: float) -> Iterator[None]:
        before, self.profile = self.profile, replace(self.profile, packet_size=packet_size, packet_timeout=timeout)
        try:
            yield
        finally:
            self.profile = before


class Simulation(Testbed):
    source = "simulated"
    workers = 1

    def run_all(self, work: Callable[[Testbed, T], R], tasks: Iterable[T]) -> Generator[tuple[T, R]]:
        if self.workers == 1:
            return super().run_all(work, tasks)
        _freeze()  # or each forked worker would go through all that it inherits, and so copy it
        return in_workers(partial(work, self), tasks, self.workers)

    def is_certain(self, scheme: Scheme) -> bool:
        return not self.loss and scheme.link is None and not SIMULATORS[self.model.name].backs_off

    def _radios(self, seed: int, loss: float) -> RadioPair:
        return RadioPair(self.model.name, self.profile, Faults(loss=loss), seed)

    def changed(self, packet_size: int, timeout: float) -> AbstractContextManager[None]:
        return self._profile_changed(packet_size, timeout)
