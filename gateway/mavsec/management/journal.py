"""One end's record of a change over the link, which is a two-phase commit that the ground decides.

The ground keeps a change by one write, which also records its id. Any id that it has no record of was undone.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from pydantic import BaseModel

from mavsec.errors import MavsecError
from mavsec.management.trial import Phase

log = logging.getLogger(__name__)


class Side(BaseModel):
    """The old settings of one end, or the new."""

    text: str | None = None
    radio: dict[str, int] = {}
    """The radio's own, by the names of `mavsec radio set`."""


class Change(BaseModel):
    device: str
    before: Side = Side()
    after: Side = Side()
    notes: list[str] = []


class Entry(BaseModel):
    id: str
    peer: int
    change: Change


class OpenEntry(Entry):
    phase: Phase = "trying"


class Journal(BaseModel):
    open: OpenEntry | None = None
    kept: dict[int, str] = {}
    """The last change that was kept with each peer."""
    asking: str | None = None
    """The radio that is being asked for its settings. One with power of its own would stay in command mode."""


class Machine(Protocol):
    def load_journal(self) -> Journal: ...

    def save_journal(self, journal: Journal, /) -> None:
        """Whole or not at all, and on the disk when it returns."""

    def put_on(self, change: Change, new: bool) -> None:
        """Runs on that side, whatever an interrupted call has left. Raises MavsecError."""

    def free_radio(self, device: str) -> None:
        """Leaves it carrying data. Raises MavsecError."""


class Journalled:
    """A machine as the subject of a trial."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.journal = machine.load_journal()

    def record(self, entry: Entry, phase: Phase) -> None:
        self._write(open=OpenEntry(id=entry.id, peer=entry.peer, change=entry.change, phase=phase))

    def put_on(self, entry: Entry, new: bool) -> None:
        self._machine.put_on(entry.change, new)

    def close(self, entry: Entry, kept: bool) -> None:
        self._write(open=None, kept=self.journal.kept | ({entry.peer: entry.id} if kept else {}))
        level, outcome = (logging.INFO, "kept") if kept else (logging.WARNING, "undone")
        log.log(level, "the change of settings over the link is %s", outcome)

    @contextmanager
    def asking(self, device: str) -> Iterator[None]:
        self._write(asking=device)
        try:
            yield
        except MavsecError:
            self._write(asking=None)
            raise
        self._write(asking=None)

    def free_radio(self) -> None:
        """If a power cut came while it was asked."""
        if device := self.journal.asking:
            with suppress(MavsecError):
                self._machine.free_radio(device)
            self._write(asking=None)

    def _write(self, **fields: object) -> None:
        journal = self.journal.model_copy(update=fields)
        self._machine.save_journal(journal)
        self.journal = journal
