"""The simulator's types in C, which _native.pyi documents."""

from rfbench.sim._native import lib

lib.sim_add_types()

from rfbench.sim._native import EventQueue, Line, Timer  # noqa: E402

__all__ = ["EventQueue", "Line", "Timer"]
