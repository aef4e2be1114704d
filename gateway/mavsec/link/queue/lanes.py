"""Where frames wait: lanes in arrival order, and the streams of state that run through them."""

from collections import OrderedDict, deque
from collections.abc import Hashable

from mavsec.link.limits import NEVER
from mavsec.link.queue import kinds
from mavsec.link.queue.kinds import Kind


class Ticket:
    """A frame as all paths to its peer know it."""

    __slots__ = ("arrived", "number", "taken_at")

    def __init__(self, number: int) -> None:
        self.number, self.arrived, self.taken_at = number, False, -NEVER


class Entry:
    """A frame, from when it reached this machine until the peer has it or it expires."""

    __slots__ = (
        *("at", "frame", "kind", "lane", "meaning", "message", "sender", "signed", "stream"),
        *("copies", "left", "number", "sent_at", "settled", "ticket"),
    )
    lane: "Lane"
    sent_at: float

    def __init__(self, frame: bytes, at: float, uplink: bool) -> None:
        self.frame, self.at = frame, at
        self.sender, self.message, self.signed = kinds.header(frame)
        self.meaning = kinds.meaning(frame, self.message, uplink)
        self.kind = self.meaning.kind
        self.stream = kinds.stream_of(frame, self.sender, self.message, self.kind)
        self.number = -1
        """Given as it leaves the queue; with several paths, as it enters."""
        self.ticket: Ticket | None = None
        self.left = False
        """The outbox has it."""
        self.copies = 0
        """The datagrams that have carried it."""
        self.settled = False
        """The peer has it, or a newer frame has made it needless."""


class Lane:
    """Frames leave from the front. `owner` is set for a lane that belongs to one sender."""

    __slots__ = ("entries", "essential", "owner", "served", "signed", "urgent", "urgent_since")

    def __init__(self, owner: Hashable = None) -> None:
        self.owner = owner
        self.entries: OrderedDict[Entry, None] = OrderedDict()
        self.essential = 0  # heartbeats, commands and answers in it
        self.urgent = 0  # those, and controls
        self.urgent_since = NEVER  # at the earliest
        self.signed = 0
        self.served = 0.0  # coded bytes, for fair shares

    @property
    def first(self) -> Entry:
        return next(iter(self.entries))

    def add(self, entry: Entry) -> None:
        entry.lane = self
        self.entries[entry] = None
        self._count(entry, 1)

    def remove(self, entry: Entry) -> None:
        del self.entries[entry]
        self._count(entry, -1)

    def _count(self, entry: Entry, step: int) -> None:
        self.signed += step * entry.signed
        if entry.kind <= Kind.CONTROL:
            if step < 0 or not self.urgent:
                self.urgent_since = entry.at
            self.urgent += step
            self.essential += step * (entry.kind is not Kind.CONTROL)


Streams = dict[Hashable, deque[Entry]]
