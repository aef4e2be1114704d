"""MAVLink frames, read from their headers alone.

The names load on first use. The link needs only `checksum`, and the definitions take 9 MB.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mavsec.mavlink.frame import Frame
    from mavsec.mavlink.parser import Parser

__all__ = ["Frame", "Parser"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name)
