"""What the writer needs of a log's format."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import ClassVar

MAX_HEADER = 4 << 20


class Format(ABC):
    """Of one stream. An autopilot sends its definitions once, so they are kept to begin each file with."""

    SUFFIX: ClassVar[str]

    def __init__(self) -> None:
        self.gaps = 0
        """Places where the stream has lost data, on the wire or in the autopilot."""
        self.skipped = 0
        """Messages that the autopilot says it could not log."""
        self._rest = b""
        self._kept: dict[Hashable, bytes] = {}
        self._kept_size = 0

    @abstractmethod
    def split(self, data: bytes) -> list[bytes]:
        """The messages that these bytes complete."""

    @abstractmethod
    def gap(self, seconds: float) -> bytes:
        """Drops the message that was begun. Gives one that tells readers of the gap, which lasted about this long."""

    @abstractmethod
    def note(self, message: bytes) -> None:
        """Call with each message in turn, once it is written or passed over."""

    def header(self) -> bytes:
        """What a file needs before the message that follows those noted."""
        return b"".join(self._kept.values())

    def _keep(self, key: Hashable, message: bytes) -> None:
        """It takes the place of the last one with this key."""
        size = self._kept_size + len(message) - len(self._kept.get(key, b""))
        if size <= MAX_HEADER:
            self._kept[key], self._kept_size = message, size
