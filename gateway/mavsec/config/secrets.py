"""A caster's password and the MAVLink signing key.

They have a private file beside the settings, so that no backup, support bundle or message about the settings can hold
them.
"""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mavsec import files
from mavsec.errors import MavsecError

MAX_SIZE = 1 << 16


class Secrets(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    passwords: dict[str, str] = Field(default={}, repr=False)
    """By `RtkConfig.account`."""
    signing_key: str | None = Field(default=None, pattern="^[0-9a-f]{64}$", repr=False)

    @classmethod
    def load(cls, config: Path) -> Self:
        """Of the gateway with this settings file. One that cannot be read counts as empty, and stops no link."""
        try:
            return cls.model_validate_json(files.read_limited(secrets_path(config), MAX_SIZE))
        except (MavsecError, ValidationError):
            return cls()  # whatever needs one of them then asks for it

    def save(self, config: Path) -> None:
        with files.explained("write", path := secrets_path(config)):
            files.write_atomic(path, self.model_dump_json(indent=2).encode(), mode=files.PRIVATE)


def secrets_path(config: Path) -> Path:
    return config.with_name(config.name.removesuffix(".toml") + ".secrets")
