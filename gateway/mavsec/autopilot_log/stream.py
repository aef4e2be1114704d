"""What both autopilots' protocols have in common. No I/O and no clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple

from mavsec.mavlink import Frame

QUIET = 0.5
"""Seconds of silence that show that a stream has stopped."""


class Piece(NamedTuple):
    data: bytes
    follows: Literal["start", "last", "gap"] = "last"
    """A `start` holds no data, and says that a new log is asked for."""


class Stream(ABC):
    """An autopilot may still be sending to an earlier run of the gateway, so each start begins with a stop."""

    MESSAGES: ClassVar[frozenset[int]]

    def __init__(
        self, autopilot: tuple[int, int], say: Callable[[int, bytes], None], deliver: Callable[[Piece], None]
    ) -> None:
        """`say` takes a message's id and payload."""
        self.state: Literal["new", "stopping", "starting", "running"] = "new"
        self._autopilot, self._say, self._deliver = autopilot, say, deliver
        self.heard = 0.0

    def tick(self, now: float) -> None:
        """Call once a second, while the autopilot is heard."""
        if self.state == "new" or (self.state == "stopping" and now - self.heard < QUIET):
            self.stop()
        elif self.state == "running":
            self._watch(now)
        else:
            if self.state == "stopping":
                self._deliver(Piece(b"", "start"))
            self.state = "starting"
            self._start()

    @property
    def ready(self) -> bool:
        """Whether a flight that began now would be recorded."""
        return self.state == "running"

    def rebooted(self) -> None:
        self.state = "new"

    def overhear(self, frame: Frame) -> None:  # noqa: B027
        """Takes the autopilot's PARAM_VALUE."""

    @abstractmethod
    def hear(self, frame: Frame, now: float) -> None:
        """Takes one of `MESSAGES`."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def advice(self) -> str:
        """The likely cause and its cure, when nothing comes."""

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _watch(self, now: float) -> None: ...
