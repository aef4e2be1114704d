"""The definitions in force, in the form that the C parser reads."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mavsec._engine import ffi, lib

if TYPE_CHECKING:
    from mavsec.mavlink.dialects import Definition


class Table:
    def __init__(self, definitions: Mapping[int, "Definition"]) -> None:
        self.rows: Any
        """Replaced whole and never changed, so that a scan in another thread is safe."""
        self.load(definitions)

    def load(self, definitions: Mapping[int, "Definition"]) -> None:
        rows = [
            (number, x.extra, x.shortest, x.longest, _offset(x.target_system), _offset(x.target_component))
            for number, x in sorted(definitions.items())
        ]
        self.rows = ffi.new("mavlink_definition[]", rows)


def _offset(target: int | None) -> int:
    return int(lib.MAVLINK_NO_TARGET) if target is None else target
