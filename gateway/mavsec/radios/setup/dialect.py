"""What differs between the command modes of radios."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from mavsec.radios.setup.console import Console


@dataclass(frozen=True)
class Report:
    device: str
    model: str
    version: str
    baud: int
    """The baud at which it answered."""
    settings: dict[str, int]
    """By the names that `change` takes."""
    profile_settings: dict[str, int]
    """The keywords for `Model.profile`, and for the configuration, that describe it."""
    band_khz: tuple[int, int] | None
    advice: list[str]


class Dialect(ABC):
    """All methods need the radio in command mode, and all but `leave` leave it there."""

    model: ClassVar[str]
    allowed: ClassVar[Mapping[str, Sequence[int]]]
    """The settings that can be changed, and their values."""

    def objection(self, key: str, value: int, version: str) -> str | None:
        """Why a value that this radio would take must not be set, and what to do instead."""
        return None

    @abstractmethod
    def identify(self, console: Console) -> str | None:
        """The firmware's version, if this is such a radio."""

    @abstractmethod
    def read(self, console: Console, version: str) -> Report: ...

    @abstractmethod
    def write(self, console: Console, settings: Mapping[str, int]) -> None:
        """Sets, applies and saves, and follows the radio to its new baud."""

    @abstractmethod
    def leave(self, console: Console) -> None: ...
