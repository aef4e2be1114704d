"""Several vehicles on one channel. They may not hear each other, so the ground calls each, and none speaks uncalled.

The ground has one link for each vehicle, and each link a seat. An exchange is a turn of the ground's and the vehicle's
answer. The floor goes to the seat that has had least air time, with a head start for one that holds a command. A seat
whose vehicle does not answer has only a small share.
"""

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from mavsec._engine import ffi, lib
from mavsec.link.status import seconds

_HEAD_START = 0.3
_MISSES, _FADED_AFTER = 3, 1.0
_FADE_MEMORY, _NEWS_MEMORY = 60.0, 10.0
_SMALL_SHARE = 0.12  # for all that have faded, and as much for all that are absent
_CROWDED_SHARE, _GATHERING_SHARE = 0.03, 0.4  # for the absent: while others want more, and while more keep coming
_LONGEST_ROUND = 2.0
_REST = 0.2  # between the exchanges of one that had little to say, while another has more than a turn holds


class Presence(Enum):
    PRESENT = auto()
    FADED = auto()
    ABSENT = auto()


class Seated:
    """One link's place on a floor."""

    def __init__(self, engine: Any, wake: Callable[[], None]) -> None:
        self.wake, self.urgent = wake, False
        self.served = 0.0
        """Seconds of air time."""
        self.rests_until = -math.inf
        self._engine, self._exchange = engine, ffi.new("mavsec_exchange *")
        self._answered_at, self._misses = -math.inf, 0

    @property
    def over_at(self) -> float:
        """When its exchange is over, if nothing more is heard."""
        lib.mavsec_link_exchange(self._exchange, self._engine)
        return seconds(self._exchange.over_at)

    def presence(self, now: float) -> Presence:
        if now > self._answered_at + _FADE_MEMORY:
            return Presence.ABSENT
        faded = self._misses >= _MISSES and now > self._answered_at + _FADED_AFTER
        return Presence.FADED if faded else Presence.PRESENT

    def finish(self, took: float) -> float:
        """The share of a whole turn that the exchange took, or 0 if it got no answer."""
        self.served += took
        self._answered_at, self._misses = seconds(self._exchange.answered_at), self._exchange.misses
        return 0.0 if self._misses else float(took / self._exchange.longest_turn)


class Floor:
    """Who has the channel. All seats of one radio share it, and the radio's duty cycle."""

    def __init__(self) -> None:
        self.holder: Seated | None = None
        self.duty = ffi.new("mavsec_duty *")
        self._wishes: dict[Seated, float] = {}
        self._allowed_at = dict.fromkeys(Presence, -math.inf)
        self._grant: tuple[Presence, float] | None = None  # of the exchange under way
        self._served = 0.0  # by the last holder, when it began
        self._filled_at = -math.inf
        self._filler: Seated | None = None
        self._news_at: float | None = None  # when a vehicle last appeared

    def leave(self, seat: Seated) -> None:
        self._wishes.pop(seat, None)
        if self.holder is seat:
            self.holder = self._grant = None
        for other in self._wishes:
            other.wake()

    def request(self, seat: Seated, wanted: float, now: float) -> float:
        """`now` if the seat may begin, and else when it should ask again. It is woken if that comes sooner."""
        self._wishes[seat] = wanted
        if self.holder and self._grant:
            if (over_at := self.holder.over_at) > now:
                return over_at if self.holder is seat else math.inf
            self._settle(self.holder, *self._grant, now)
        due = {
            each: max(at, self._allowed_at[each.presence(now)], -math.inf if each.urgent else each.rests_until)
            for each, at in self._wishes.items()
        }
        waiting = [each for each, at in due.items() if at <= now]
        if not waiting:
            return min(due.values())
        first = min(waiting, key=lambda each: self._rank(each, now))
        if first is not seat:
            first.wake()
            return math.inf
        seat.served = max(seat.served, self._served)
        self._served = min(max(each.served, self._served) for each in waiting)
        self.holder, self._grant = seat, (seat.presence(now), now)
        del self._wishes[seat]
        self._wishes[seat] = math.inf  # now last among equals
        return now

    def _rank(self, seat: Seated, now: float) -> float:
        return max(seat.served, self._served) - _HEAD_START * (seat.urgent and seat.presence(now) is Presence.PRESENT)

    def _settle(self, holder: Seated, presence: Presence, began: float, now: float) -> None:
        self._grant, took = None, now - began
        if (fullness := holder.finish(took)) > 0.8:
            self._filled_at, self._filler = now, holder
        elif 0 < fullness < 0.2 and holder is not self._filler and now < self._filled_at + _LONGEST_ROUND / 2:
            holder.rests_until = now + _REST
        if self._news_at is None or (presence is Presence.ABSENT and holder.presence(now) is Presence.PRESENT):
            self._news_at = now
        alone = all(each.presence(now) is not Presence.PRESENT for each in self._wishes)
        if presence is Presence.PRESENT or alone:
            return
        share = _SMALL_SHARE
        if presence is Presence.ABSENT and now < self._news_at + _NEWS_MEMORY:
            share = _GATHERING_SHARE
        elif presence is Presence.ABSENT and now < self._filled_at + _LONGEST_ROUND:
            share = _CROWDED_SHARE
        self._allowed_at[presence] = began + took / share


class Seat(NamedTuple):
    """What makes a ground's link one of several on a radio."""

    floor: Floor
    node_id: int
    """Of its vehicle."""
