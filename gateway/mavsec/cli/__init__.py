"""The `mavsec` command."""

from mavsec.cli.start import main

__all__ = ["main"]
