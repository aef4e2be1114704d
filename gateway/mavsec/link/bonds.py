"""Several paths to one peer. The rules are in core/link/bond.h."""

import os
from collections.abc import Callable
from typing import Any

from mavsec._engine import ffi, lib
from mavsec.keys.roster import MAX_MEMBERS


def memory(size: int) -> Any:
    """Zeros, of which only the pages that the engine touches take room."""
    return ffi.new("uint64_t[]", -(-size // 8))


class Bonds:
    """Give one of these to all links of a gateway, and those that reach the same peer become its paths."""

    def __init__(self, random: Callable[[int], bytes] = os.urandom, peers: int = MAX_MEMBERS) -> None:
        self._memory = memory((peers + 1) * lib.mavsec_bond_memory())
        bonds, run = ffi.cast("mavsec_bond *", self._memory), int.from_bytes(random(4))
        self.native = ffi.new("mavsec_bonds *", {"bonds": bonds, "count": peers + 1, "run": run})
