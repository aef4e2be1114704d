"""What a log lacks. It stands in a small file beside the log, since a sealed log cannot be read here."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mavsec import files
from mavsec.tlog.folder import notes_path


class Notes(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    gaps: int = 0
    skipped: int = 0
    """Messages that the autopilot says it could not log."""
    in_flight: bool = False
    """The vehicle was armed when the log was last written. Of a finished log, the end is then missing."""

    @classmethod
    def load(cls, log: Path) -> Self | None:
        """None if they cannot be read."""
        try:
            return cls.model_validate_json(notes_path(log).read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValidationError):
            return None

    def save(self, log: Path) -> None:
        files.write_atomic(notes_path(log), self.model_dump_json().encode(), mode=0o640)
