"""The page's name for `mavsec.operations.config_file`."""

from mavsec.operations.config_file import ConfigFile, Saved, files  # type: ignore[attr-defined]

__all__ = ["ConfigFile", "Saved", "files"]
