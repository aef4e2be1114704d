"""A change of settings that undoes itself unless it is kept.

The page's saves, a change over the link and the appliance's Wi-Fi all run on this one machine. They differ in what
they switch, and in who decides.

    trying    The change is recorded, and then the new settings are put on. Its deadline undoes them, and so does a
              restart after which nobody knows which side is on.
    voted     Only at an air end, which has told its ground that it runs on them and so can no longer decide. If the
              link is lost, it takes turns on the old and the new until it meets the ground and is told.
    keeping, undoing    Decided. The record goes once those settings are on.

It needs only the standard library, since the appliance's helper runs it as root.
"""

import logging
from collections.abc import Callable
from typing import Generic, Literal, Protocol, TypeVar

from mavsec.errors import MavsecError

log = logging.getLogger(__name__)
C = TypeVar("C")
C_contra = TypeVar("C_contra", contravariant=True)

Phase = Literal["trying", "voted", "keeping", "undoing"]

RETRY = 10.0
LONGEST_TURN = 300.0
"""Turns and retries grow to this, since each one writes the card, and perhaps the radio's flash."""


class Subject(Protocol[C_contra]):
    """What a trial switches. Each call raises MavsecError if it fails."""

    def record(self, change: C_contra, phase: Phase, /) -> None:
        """Whole or not at all, and stored when it returns."""

    def put_on(self, change: C_contra, new: bool, /) -> None:
        """Runs on that side, whatever an interrupted call has left."""

    def close(self, change: C_contra, kept: bool, /) -> None:
        """Removes the record. That side is on already."""


class Trial(Generic[C]):
    def __init__(self, subject: Subject[C], clock: Callable[[], float], seconds: float) -> None:
        self._subject, self._clock, self.seconds = subject, clock, seconds
        self.change: C | None = None
        self.phase: Phase = "trying"
        self.on_new: bool | None = None
        """Which side is on. None if that is not known."""
        self.failure: MavsecError | None = None
        """Why the last switch failed."""
        self.switched = self.deadline = 0.0
        self._wants_new, self._not_before, self._turn, self._retry = False, 0.0, seconds, RETRY

    @property
    def seconds_left(self) -> float | None:
        """None without a change. It stays at 0 while the way back is held up."""
        if self.change is None:
            return None
        return max(self.deadline - self._clock(), 0.0) if self._wants_new else 0.0

    @property
    def due(self) -> float | None:
        """When `poll` next has work."""
        if self.change is None:
            return None
        return self.deadline if self.on_new == self._wants_new else self._not_before

    def begin(self, change: C) -> None:
        """The next `poll` puts it on."""
        self._subject.record(change, "trying")
        self.resume(change, "trying", on_new=False)

    def resume(self, change: C, phase: Phase, on_new: bool | None = None) -> None:
        """Goes on from a record. The time starts again."""
        self.change, self.phase, self.on_new, self.failure = change, phase, on_new, None
        self._wants_new, self._turn, self._retry = phase != "undoing", self.seconds, RETRY
        self._not_before, self.deadline = 0.0, self._clock() + self.seconds

    def vote(self) -> bool:
        """Whether it runs on the new settings. If so, it stays on them for another whole turn."""
        if not (self.change and self.phase in ("trying", "voted") and self.on_new and self._wants_new):
            return False
        self._enter("voted")
        self.deadline = self._clock() + self._turn
        return True

    def settle(self, keep: bool) -> None:
        """If that side is on, this ends the trial by one write."""
        if self.on_new == keep:
            self._close(keep)
        else:
            self._enter("keeping" if keep else "undoing")
            self._wants_new, self._not_before = keep, 0.0

    def abandon(self) -> None:
        """Leaves the settings as they are, since they are no longer the trial's."""
        self._close(kept=False)

    def poll(self, hold: bool = False) -> None:
        """`hold` leaves the settings as they are for now."""
        if self.change and self.phase == "trying" and (self.on_new is None or self._clock() >= self.deadline):
            self.settle(keep=False)
        if not (change := self.change):
            return
        if self.phase == "voted" and self.on_new == self._wants_new and self._clock() >= self.deadline and not hold:
            self._wants_new, self._turn = not self.on_new, min(self._turn * 1.25, LONGEST_TURN)
        if self.on_new != self._wants_new and not hold and self._clock() >= self._not_before:
            self._switch(change)
        if self.phase in ("keeping", "undoing") and self.on_new == self._wants_new:
            self._close(self._wants_new)

    def switch_now(self) -> None:
        """As `poll`, for someone who waits and is to be told of a failure."""
        self.failure = None
        self.poll()
        if self.failure:
            raise self.failure

    def _switch(self, change: C) -> None:
        self.on_new = None
        try:
            self._subject.put_on(change, self._wants_new)
        except MavsecError as error:
            self.failure = error
            log.warning("cannot put on the %s settings: %s", "new" if self._wants_new else "old", error)
            self._not_before, self._retry = self._clock() + self._retry, min(2 * self._retry, LONGEST_TURN)
        else:
            self.on_new, self.switched = self._wants_new, self._clock()
            self.deadline = self.switched + self._turn

    def _enter(self, phase: Phase) -> None:
        if self.change and self.phase != phase:
            self._subject.record(self.change, phase)
            self.phase = phase

    def _close(self, kept: bool) -> None:
        if self.change:
            self._subject.close(self.change, kept)
            self.change = None
