"""Several vehicles on one channel. They may not hear each other, so the ground calls each, and none speaks uncalled.

The ground has one link for each vehicle, and each link a seat. An exchange is a turn of the ground's and the vehicle's
answer. The floor goes to the seat that has had least air time, with a head start for one that holds a command. A seat
whose vehicle does not answer has only a small share.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from mavsec.link.limits import NEVER
from mavsec.link.medium.access import Contact
from mavsec.link.medium.duty import Duty
from mavsec.link.medium.framing import Arrival
from mavsec.link.medium.timing import Timing
from mavsec.link.medium.turns import FIRST_JITTER, State, Turns
from mavsec.link.path.loss import Loss

_POLL_INTERVAL = 0.04  # between the exchanges of a vehicle that did not fill its turn
_HEAD_START = 0.3
_MISSES, _FADED_AFTER = 4, 1.0
_FADE_MEMORY, _NEWS_MEMORY = 60.0, 8.0
_SMALL_SHARE = 0.12  # for all that have faded, and as much for all that are absent
_CROWDED_SHARE, _GATHERING_SHARE = 0.03, 0.3  # for the absent: while others want more, and while more keep coming
_LONGEST_ROUND = 2.0
_SLACK = 0.004


class Presence(Enum):
    PRESENT = auto()
    FADED = auto()
    ABSENT = auto()


class Floor:
    """Who has the channel. All seats of one radio share it."""

    def __init__(self) -> None:
        self.holder: Seated | None = None
        self._wishes: dict[Seated, float] = {}
        self._allowed_at = dict.fromkeys(Presence, -NEVER)
        self._grant: tuple[Presence, float] | None = None  # of the exchange under way
        self._served = 0.0  # by the last holder, when it began
        self._filled_at = -NEVER
        self.duty: Duty | None = None
        self.news_at: float | None = None
        """When a vehicle last appeared."""

    def leave(self, seat: "Seated") -> None:
        self._wishes.pop(seat, None)
        if self.holder is seat:
            self.holder = self._grant = None
        for other in self._wishes:
            other.wake()

    def request(self, seat: "Seated", wanted: float, now: float) -> float:
        """`now` if the seat may begin, and else when it should ask again. It is woken if that comes sooner."""
        self._wishes[seat] = wanted
        if self.holder and self._grant:
            if (over_at := self.holder.over_at) > now:
                return over_at if self.holder is seat else NEVER
            self._settle(self.holder, *self._grant, now)
        due = {each: max(at, self._allowed_at[each.presence(now)]) for each, at in self._wishes.items()}
        waiting = [each for each, at in due.items() if at <= now]
        if not waiting:
            return min(due.values())
        first = min(waiting, key=lambda each: max(each.served, self._served) - _HEAD_START * each.pressing(now))
        if first is not seat:
            first.wake()
            return NEVER
        seat.served = max(seat.served, self._served)
        self._served = min(max(each.served, self._served) for each in waiting)
        self.holder, self._grant = seat, (seat.presence(now), now)
        del self._wishes[seat]
        self._wishes[seat] = NEVER  # now last among equals
        return now

    def _settle(self, holder: "Seated", presence: Presence, began: float, now: float) -> None:
        self._grant, took = None, now - began
        self.news_at = now if self.news_at is None else self.news_at
        self._filled_at = now if holder.finish(took, now) else self._filled_at
        alone = all(each.presence(now) is not Presence.PRESENT for each in self._wishes)
        if presence is Presence.PRESENT or alone:
            return
        share = _SMALL_SHARE
        if presence is Presence.ABSENT and now < self.news_at + _NEWS_MEMORY:
            share = _GATHERING_SHARE
        elif presence is Presence.ABSENT and now < self._filled_at + _LONGEST_ROUND:
            share = _CROWDED_SHARE
        self._allowed_at[presence] = began + took / share


class Seat(NamedTuple):
    """What makes a ground's link one of several on a radio."""

    floor: Floor
    slot: int
    """1 to 13, and each seat's own."""
    node_id: int
    """Of its vehicle."""


class Rounds(Turns):
    """Turns that may come only once in a round of all vehicles."""

    _round, _turn_at = 0.0, -NEVER

    @property
    def wait(self) -> float:
        return self._round

    @property
    def timeout(self) -> float:
        return super().timeout + 2 * self._round

    def _count_round(self, now: float) -> None:
        if (since := now - self._turn_at) < _LONGEST_ROUND:
            self._round += (since - self._round) / (2 if since > self._round else 8)
        self._turn_at = now


class Seated(Rounds):
    """The ground's side."""

    def __init__(
        self, timing: Timing, loss: Loss, chance: Callable[[], float], floor: Floor, wake: Callable[[], None]
    ) -> None:
        super().__init__(timing, loss, False, chance)
        self.floor, self.wake = floor, wake
        self.served = 0.0
        """Seconds of air time."""
        self.has_orders = False
        self.poll_at = -NEVER
        self._speaking = self._answered = False
        self._answered_at, self._misses = -NEVER, 0

    def presence(self, now: float) -> Presence:
        if now > self._answered_at + _FADE_MEMORY:
            return Presence.ABSENT
        faded = self._misses >= _MISSES + self._loss.grace and now > self._answered_at + _FADED_AFTER
        return Presence.FADED if faded else Presence.PRESENT

    def pressing(self, now: float) -> bool:
        return self.has_orders and self.presence(now) is Presence.PRESENT

    @property
    def over_at(self) -> float:
        """When its exchange is over, if nothing more is heard."""
        if self._speaking:
            return NEVER
        theirs = self._sent_until + self._timing.trail
        if self.state is State.AWAITING:
            unlearned = max(FIRST_JITTER - self._jitter, 0.0) if self._misses >= _MISSES else 0.0  # if it has restarted
            return theirs + self._patience(0, Contact.TWO_WAY) + unlearned
        if self._peer_finished:
            return max(self._heard_at, self._sent_until)
        return min(self._heard_at + self._silence, theirs + 3 * self._timing.cycle)

    def request(self, wanted: float, now: float) -> float:
        at = self.floor.request(self, wanted, now)
        if at <= now:
            self._speaking, self._answered = True, False
        return at

    def finish(self, took: float, now: float) -> bool:
        """True if the exchange was so long that there is likely more."""
        filled = took > self._timing.radio.send_time(self._timing.max_turn) * 0.8
        self.served, self.poll_at = self.served + took, now + _POLL_INTERVAL * (not filled)
        self._misses = 0 if self._answered else self._misses + 1
        if self._answered:
            self._count_round(now)
        return filled and self._answered

    def addressed(self, now: float) -> None:
        if self.presence(now) is Presence.ABSENT:
            self.floor.news_at = now
        self._answered, self._answered_at, self._misses = True, now, 0

    def received(self, arrival: Arrival, ends_turn: bool, elicits: bool) -> None:
        super().received(arrival, ends_turn, elicits)
        self.addressed(arrival.at)

    def sent(self, until: float, elicits: bool) -> None:
        super().sent(until, elicits)
        self._speaking = False

    def start(self, wanted: float, retries: int, contact: Contact) -> float:
        return wanted

    def turn_size(self, contact: Contact) -> int:
        return super().turn_size(Contact.TWO_WAY if contact is Contact.TWO_WAY else Contact.UNHEARD)


class Called(Rounds):
    """A vehicle's side. Until it learns that the channel is shared, it takes turns as with a ground of its own."""

    hushed_until = _invited_until = -NEVER

    def received(self, arrival: Arrival, ends_turn: bool, elicits: bool) -> None:
        super().received(arrival, ends_turn, elicits)
        if ends_turn and elicits and arrival.at < self.hushed_until:
            self._invited_until = max(arrival.at, self._heard_at) + self._timing.answer_hold + _SLACK
            self._count_round(arrival.at)

    def addressed(self, now: float) -> None:
        """One fragment can complete a message that is said again, so the rest of it may be still to come."""
        self._invited_until = now + self._timing.radio.send_time(self._gap_size) + self._silence + _SLACK

    def sent(self, until: float, elicits: bool) -> None:
        super().sent(until, elicits)
        self._invited_until = -NEVER

    def start(self, wanted: float, retries: int, contact: Contact) -> float:
        if wanted >= self.hushed_until:
            self._round = 0.0
            return super().start(wanted, retries, contact)
        at = max(wanted, self._heard_at + (0.0 if self._peer_finished else self._silence))
        return at if at <= self._invited_until else NEVER

    def turn_size(self, contact: Contact) -> int:
        return self._timing.max_turn if self.hushed_until == NEVER else super().turn_size(contact)
