"""One end's part in a change of settings: a two-phase commit, which the ground decides.

    trying    The journal is written, and then the new settings are put on. A timeout or a restart undoes them.
    voted     The air has told the ground that it runs on them, so the ground may have kept them. The air can no longer
              decide. If the link is lost it takes turns on the old and the new until it meets the ground and is told.
    keeping, undoing    Decided. The journal goes once those settings are on.

The ground keeps a change by one write, which also records its id. Any id that it has no record of was undone.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, Protocol

from pydantic import BaseModel

from mavsec.errors import MavsecError
from mavsec.management.exchange import FarError

log = logging.getLogger(__name__)

Phase = Literal["trying", "voted", "keeping", "undoing"]

RETRY = 10.0
LONGEST_TURN = 300.0
"""Turns and retries grow to this, since each one writes the card, and perhaps the radio's flash."""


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
    phase: Phase = "trying"


class Journal(BaseModel):
    open: Entry | None = None
    kept: dict[int, str] = {}
    """At the ground: the last change that was kept with each peer."""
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


class Trial:
    def __init__(self, machine: Machine, clock: Callable[[], float], seconds: float) -> None:
        self._machine, self._clock, self._seconds = machine, clock, seconds
        self.journal = machine.load_journal()
        self.on_new: bool | None = None
        """Which side is on. None if that is not known."""
        self.failure: str | None = None
        self._wants_new = self.entry is not None and self.entry.phase in ("voted", "keeping")
        self._deadline = self._not_before = 0.0
        self._turn, self._retry = seconds, RETRY

    @property
    def entry(self) -> Entry | None:
        return self.journal.open

    def require_settled(self) -> None:
        if self.entry:
            raise FarError("on_trial", "the last change is still on trial; try again in a minute or two")

    @contextmanager
    def asking(self, device: str) -> Iterator[None]:
        self._note_asking(device)
        try:
            yield
        except MavsecError:
            self._note_asking(None)
            raise
        self._note_asking(None)

    def begin(self, entry: Entry) -> None:
        self._save(entry)
        self.on_new, self._wants_new, self.failure = False, True, None
        self._turn, self._retry = self._seconds, RETRY
        self._not_before, self._deadline = 0.0, self._clock() + self._seconds

    def vote(self) -> bool:
        """At the air: whether it runs on the new settings. If so, it stays on them for another whole turn."""
        if not (self.entry and self.entry.phase in ("trying", "voted") and self.on_new and self._wants_new):
            return False
        self._enter("voted")
        self._deadline = self._clock() + self._turn
        return True

    def commit(self) -> None:
        """At the ground, which is on the new settings already."""
        assert self.entry is not None
        self._write(Journal(kept=self.journal.kept | {self.entry.peer: self.entry.id}))

    def settle(self, keep: bool) -> None:
        self._enter("keeping" if keep else "undoing")
        self._wants_new, self._not_before = keep, 0.0

    def poll(self, hold: bool) -> None:
        """`hold` leaves the settings as they are for now."""
        if (device := self.journal.asking) and not hold:
            with suppress(MavsecError):
                self._machine.free_radio(device)
            self._note_asking(None)
        if self.entry and self.entry.phase == "trying" and (self.on_new is None or self._clock() >= self._deadline):
            self.settle(keep=False)
        if not (entry := self.entry):
            return
        if entry.phase == "voted" and self.on_new == self._wants_new and self._clock() >= self._deadline and not hold:
            self._wants_new, self._turn = not self.on_new, min(self._turn * 1.25, LONGEST_TURN)
        if self.on_new != self._wants_new and not hold and self._clock() >= self._not_before:
            self._switch(entry)
        if entry.phase in ("keeping", "undoing") and self.on_new == self._wants_new:
            self._save(None)
            log.log(
                logging.INFO if self.on_new else logging.WARNING,
                "the change of settings over the link is %s",
                "kept" if self.on_new else "undone",
            )

    def _switch(self, entry: Entry) -> None:
        self.on_new = None
        try:
            self._machine.put_on(entry.change, self._wants_new)
        except MavsecError as error:
            self.failure = str(error)
            log.warning("cannot put on the %s settings: %s", "new" if self._wants_new else "old", error)
            self._not_before, self._retry = self._clock() + self._retry, min(2 * self._retry, LONGEST_TURN)
        else:
            self.on_new, self._deadline = self._wants_new, self._clock() + self._turn

    def _enter(self, phase: Phase) -> None:
        if self.entry and self.entry.phase != phase:
            self._save(self.entry.model_copy(update={"phase": phase}))

    def _save(self, entry: Entry | None) -> None:
        self._write(Journal(open=entry, kept=self.journal.kept))

    def _note_asking(self, device: str | None) -> None:
        self._write(self.journal.model_copy(update={"asking": device}))

    def _write(self, journal: Journal) -> None:
        self._machine.save_journal(journal)
        self.journal = journal
