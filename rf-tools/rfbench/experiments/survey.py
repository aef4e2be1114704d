"""One pass over a log, which finds what a replay must know of all of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mavsec.errors import MavsecError
from rfbench import logs
from rfbench.experiments.stretches import Stretch, stretches

MOST_MESSAGES = 200
MOST_KEPT = 100_000
"""Frames. A longer log is read again for each repeat."""


class Survey:
    """It reads only the `first` stretch at once, which can then be played while `finish` reads the others.

    `on_progress` is told now and then about how many bytes of the file have been read.
    """

    def __init__(self, path: Path, stretch_seconds: float, on_progress: Callable[[int], object]) -> None:
        self.path, self.tally = path, logs.Tally()
        self.frames, self.seconds = 0, 0.0
        self._stretch_seconds, self._on_progress = stretch_seconds, on_progress
        self._sizes = defaultdict[int, int](int)
        self._kept: list[Stretch] = []
        self._unread = self._read(self.tally)
        if not (first := next(self._unread, None)):
            raise MavsecError(f"{path} holds nothing that would cross a radio")
        self.first = first
        self._note(first)

    def finish(self) -> None:
        for stretch in self._unread:
            self._note(stretch)

    @property
    def messages(self) -> list[int]:
        """The ids that make the most bytes, most first."""
        return sorted(self._sizes, key=lambda number: -self._sizes[number])[:MOST_MESSAGES]

    def stretches(self) -> Iterable[Stretch]:
        """All of them, once it has finished."""
        return self._kept or self._read(logs.Tally())

    def _read(self, tally: logs.Tally) -> Iterator[Stretch]:
        return stretches(logs.read_crossing(self.path, tally), self._stretch_seconds)

    def _note(self, stretch: Stretch) -> None:
        own, sizes = slice(stretch.lead_in, None), self._sizes
        for number, size in zip(stretch.messages[own], map(len, stretch.frames[own]), strict=True):
            sizes[number] += size
        self.frames, self.seconds = self.frames + len(stretch.frames) - stretch.lead_in, stretch.times[-1]
        self._kept = [*self._kept, stretch] if self.frames <= MOST_KEPT else []
        self._on_progress(sum(sizes.values()) + logs.STAMP_SIZE * self.tally.frames)
