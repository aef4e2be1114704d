"""Frames that have left the queue and are not known to have arrived, and which of them a datagram should carry next.

Heartbeats, commands, answers, steering, position and attitude are watched: each is copied again and again, the more
often the more is lost, until it arrives, expires or has a successor. The rest is copied when the stream stalls or its
datagram is lost, and otherwise only into room that nothing else wants.
"""

import math
from collections import deque
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from mavsec.link.limits import FRAME_WINDOW, NEVER
from mavsec.link.queue import kinds
from mavsec.link.queue.kinds import Expiry, Kind
from mavsec.link.queue.lanes import Entry

LOSSY = 0.08
"""Share of records lost."""

# The chance that all copies are lost: for a watched frame, for watched state, whose age counts, and for the rest.
_MISS, _STATE_MISS, _SPARE_MISS = 0.01, 0.001, 0.1
_MAX_STATE_COPIES = 13  # in a span; more would crowd the other telemetry out
_HEAVY = 0.35  # from this loss on, copies go even at the cost of new frames
_USEFUL = 0.75  # of a frame's lifetime; the way takes the rest
_WATCHED_SPAN = 1.5
_STATE_SPAN = 1.2
_MAX_WATCHED, _MAX_RIDES = 256, 16


def copies_for(loss: float, miss: float) -> int:
    return math.ceil(math.log(miss) / math.log(min(max(loss, 1e-3), 0.85)))


class Weather(NamedTuple):
    loss: float
    """Of records, as learned, or as assumed while the peer acknowledges nothing."""
    timeout: float
    spare: bool
    """The link has room for copies that may prove needless."""

    @property
    def copious(self) -> bool:
        """Copies go before any is known to be needed."""
        return self.loss >= (LOSSY if self.spare else _HEAVY)


class Block(NamedTuple):
    end: int
    written_at: float
    entries: list[Entry]


class Numbers:
    """Of frames. The receiver passes each once, and keeps order by them."""

    def __init__(self) -> None:
        self.next = 0

    def take(self) -> int:
        self.next += 1
        return self.next - 1

    def give(self, entry: Entry) -> None:
        if entry.number < 0:
            entry.number = self.take()


class Outbox:
    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self._owed: deque[Entry] = deque()  # not watched, and known or likely to need a copy
        self._extra: deque[Entry] = deque(maxlen=_MAX_WATCHED)
        self._blocks: deque[Block] = deque()
        self._rescued = 0  # the stream position up to which blocks have been given to datagrams
        self._watched: dict[Entry, bool] = {}  # and whether the stream holds it
        self._newest: dict[Hashable, Entry] = {}

    @property
    def oldest(self) -> float:
        """When the oldest block that is not acknowledged was written."""
        return self._blocks[0].written_at if self._blocks else NEVER

    def streamed(self, entries: list[Entry], end: int, now: float) -> None:
        self._blocks.append(Block(end, now, entries))
        for entry in entries:
            self._enter(entry, now)

    def admit(self, entry: Entry) -> None:
        """A frame that goes in datagrams alone."""
        if not entry.left:
            self._numbers.give(entry)
            self._enter(entry, -NEVER)

    def hurry(self, entries: list[Entry]) -> None:
        """These have entered the stream behind data that was lost."""
        for entry in entries:
            if not entry.signed:
                entry.sent_at = -NEVER

    def _enter(self, entry: Entry, sent_at: float) -> None:
        entry.sent_at, entry.left = sent_at, True
        if entry.stream is not None:
            if older := self._newest.get(entry.stream):
                if older in self._watched and sent_at > -NEVER:  # else a quick succession would never be copied
                    entry.sent_at = min(older.sent_at, sent_at)
                older.settled = True
                self._watched.pop(older, None)
            elif len(self._newest) > FRAME_WINDOW:
                self._newest.clear()
            self._newest[entry.stream] = entry
        if _is_watched(entry) and len(self._watched) < _MAX_WATCHED:
            self._watched[entry] = sent_at > -NEVER

    def acknowledged(self, position: int) -> None:
        while self._blocks and self._blocks[0].end <= position:
            self.arrived(self._blocks.popleft().entries)

    def arrived(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.give_up(entry)
            if entry.ticket:
                entry.ticket.arrived = True

    def give_up(self, entry: Entry) -> None:
        entry.settled = True
        self._watched.pop(entry, None)

    def lost(self, entries: list[Entry], sealed_at: float) -> None:
        """A datagram's frames. State is not worth a round trip, since newer is on its way."""
        lost = (x for x in entries if x.sent_at <= sealed_at and x.kind is not Kind.STATE)
        self._owed.extend(entry for entry in lost if not entry.settled and entry not in self._watched)

    def rescue(self) -> None:
        """The stream has stalled, so what it holds must go another way."""
        if self._blocks and self._blocks[-1].end > self._rescued:
            held = (entry for block in self._blocks if block.end > self._rescued for entry in block.entries)
            self._owed.extend(entry for entry in held if not entry.settled and entry not in self._watched)
            self._rescued = self._blocks[-1].end

    def copied(self, entries: list[Entry], weather: Weather, now: float) -> None:
        wanted = copies_for(weather.loss, _SPARE_MISS) if weather.loss >= LOSSY else 0
        for entry in entries:
            entry.copies, entry.sent_at = entry.copies + 1, now
            if entry.copies < wanted and entry not in self._watched:
                self._extra.append(entry)

    def due_at(self, weather: Weather, now: float) -> float:
        """When a watched frame next wants a copy."""
        if not self._watched:
            return NEVER
        for entry in [entry for entry in self._watched if not self._alive(entry, now)]:
            del self._watched[entry]
        return min((self._due_at(entry, weather) for entry in self._watched), default=NEVER)

    def due(self, weather: Weather, streaming: bool, now: float) -> list[Entry]:
        """The watched frames that want a copy, each after those that it must not overtake.

        When the stream takes over again, commands that only datagrams have carried ride with it for the same reason.
        """
        if not self._watched:
            return []
        self.due_at(weather, now)
        due = [
            entry
            for entry, streamed in self._watched.items()
            if self._due_at(entry, weather) <= now or (streaming and not streamed and _rides(entry))
        ]
        due.sort(key=lambda entry: (entry.kind > Kind.CONTROL, entry.sent_at))  # so that none is always left out
        return [*dict.fromkeys(each for entry in due for each in (*self.ahead_of(entry, now), entry))]

    def ahead_of(self, entry: Entry, now: float) -> list[Entry]:
        """The sender's earlier commands and writes, which the peer would refuse once it had this frame."""
        if not (entry.signed or entry.kind in kinds.ORDERED):
            return []
        earlier = (x for x in self._watched if x.number < entry.number and x.sender == entry.sender)
        return [x for x in earlier if _rides(x) and self._alive(x, now)]

    def owes(self, now: float) -> bool:
        while self._owed and not self._alive(self._owed[0], now):
            self._owed.popleft()
        return bool(self._owed)

    def has_extra(self, now: float) -> bool:
        while self._extra and not self._alive(self._extra[0], now):
            self._extra.popleft()
        return bool(self._extra)

    def repeats(self, weather: Weather, now: float) -> Iterator[Entry]:
        """Frames for the room that is left. One is taken off only when the next is asked for."""
        for waiting in (self._owed, self._extra) if weather.spare else (self._owed,):
            while waiting:
                if self._alive(waiting[0], now):
                    yield waiting[0]
                waiting.popleft()

    def _alive(self, entry: Entry, now: float) -> bool:
        span = _STATE_SPAN if entry.kind is Kind.STATE else NEVER
        young = now - entry.at < min(entry.meaning.lifetime * _USEFUL, span)
        settled = entry.settled or (entry.ticket is not None and entry.ticket.arrived)
        return young and not settled and entry.number > self._numbers.next - FRAME_WINDOW

    @staticmethod
    def _due_at(entry: Entry, weather: Weather) -> float:
        """A signed frame that overtakes the stream costs all that it overtakes, so it is in no hurry."""
        if not weather.copious or (entry.signed and not entry.copies):
            return entry.sent_at + weather.timeout
        if not entry.copies:
            at_once = entry.kind <= Kind.CONTROL or weather.loss >= _HEAVY
            return entry.sent_at if at_once else entry.sent_at + weather.timeout
        span = min(entry.meaning.lifetime * _USEFUL, _WATCHED_SPAN)
        copies = copies_for(weather.loss, _MISS)
        if entry.kind is Kind.STATE:
            copies = min(copies_for(weather.loss, _STATE_MISS), _MAX_STATE_COPIES)
        return entry.sent_at + min(span / copies, weather.timeout)


def _rides(entry: Entry) -> bool:
    return entry.kind in kinds.ORDERED and entry.copies < _MAX_RIDES


def _is_watched(entry: Entry) -> bool:
    if entry.kind is Kind.STATE:
        return entry.meaning.expiry is not Expiry.TELEMETRY
    return entry.kind <= Kind.WRITE
