"""Keeps an experiment's results as they come, so that an interrupted run loses none."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from mavsec.errors import MavsecError
from mavsec.files import explained
from rfbench.results import files
from rfbench.results.model import Results, Table

T = TypeVar("T")
SAVE_PERIOD = 1.0


class Recorder:
    """Earlier results in `folder` are replaced only once there is a new row."""

    def __init__(self, results: Results, folder: Path, on_progress: Callable[[float], None] = lambda _: None) -> None:
        with explained("make the folder", folder):
            folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise MavsecError(f"cannot write in {folder}; choose another --out")
        self.results, self.folder, self._on_progress = results, folder, on_progress
        self._report, self._save_due = files.reporter(), 0.0

    @property
    def has_rows(self) -> bool:
        return any(table.rows for table in self.results.tables)

    def table(self, table: Table) -> Table:
        self.results.tables.append(table)
        return table

    def say(self, line: str) -> None:
        self.results.summary.append(line)

    def steps(self, steps: Sequence[T], until: float = 1.0) -> Iterator[T]:
        """Goes through the steps, while the run's progress moves from where it is to `until`."""
        start = self.results.progress
        for count, step in enumerate(steps, 1):
            yield step
            self.reach(start + (until - start) * count / len(steps))

    def reach(self, progress: float) -> None:
        self.results.progress = round(progress, 4)
        self._on_progress(progress)
        if self.has_rows and (began := time.monotonic()) >= self._save_due:
            files.save_json(self.results, self.folder)
            self._save_due = began + max(SAVE_PERIOD, 20 * (time.monotonic() - began))

    def close(self, complete: bool) -> None:
        self.results.complete = complete
        if complete:
            self.results.progress = 1.0
        if self.has_rows:
            files.save(self.results, self.folder, self._report)
