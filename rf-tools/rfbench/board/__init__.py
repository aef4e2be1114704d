"""Runs the file that people flash onto a board: on an emulated RP2350, or with the same firmware built for this PC."""

from rfbench.board.process import Board, Kind
from rfbench.board.virtual import Wired

__all__ = ["Board", "Kind", "Wired"]
