"""An air end's settings file, for the same form and the same merging as this gateway's own."""

from pathlib import Path

from mavsec.config import ConfigError, parse_config
from mavsec.management.status import FarSettings
from mavsec.operations.config_file import ConfigFile, Saved

FIXED_TABLES = ("node", "web")
"""The air end refuses a change of these."""


class AirFile(ConfigFile):
    """A copy in memory, as it came over the link."""

    def __init__(self, settings: FarSettings) -> None:
        super().__init__(Path("/air-end/mavsec.toml"))
        self.air_revision, content = settings.revision, settings.text.encode(errors="replace")
        try:
            self._saved = Saved(content, parse_config(content, self.path), None)
        except ConfigError as error:
            self._saved = Saved(content, self._saved.config, error)

    def read(self) -> Saved:
        return self._saved

    def keys_folder(self, *guesses: Path) -> Path:
        return self._saved.config.node.state or self.default_keys
