"""Several paths to one peer. Each has a session of its own, and they share the frames' numbers and the last gate.

Every path is offered every frame, and skips those that the peer has acknowledged on another. So no path has to be
found dead before another carries its frames. Transfers are not worth sending twice: each part goes on the path that
first has room, and on another only if it is not acknowledged in time. A standby path holds its frames back while any
other works.
"""

import os
from collections import deque
from collections.abc import Callable

from mavsec.link.limits import MAX_BONDS, MAX_LANE_FRAMES, NEVER
from mavsec.link.queue.kinds import Kind
from mavsec.link.queue.lanes import Entry, Ticket
from mavsec.link.queue.queue import Queue
from mavsec.link.session.delivery import Delivery
from mavsec.link.session.outbox import Numbers

INCARNATION_SIZE = 4

_TRANSFER_PATIENCE = 0.7
_WATCH = 0.1


class Bond:
    def __init__(self, uplink: bool, version: int) -> None:
        """`uplink` says that what it receives comes from the ground."""
        self.numbers, self.delivery = Numbers(), Delivery(uplink, version)
        self.members: list[Member] = []
        self._last: tuple[Ticket, bytes, float] | None = None
        self._offered: set[Member] = set()

    def ticket(self, frame: bytes, member: "Member", now: float) -> Ticket:
        """The paths are given a frame one after another, at one time. Given twice to one path, it was meant twice."""
        if not self._last or self._last[1:] != (frame, now) or member in self._offered:
            self._last, self._offered = (Ticket(self.numbers.take()), frame, now), set()
        self._offered.add(member)
        return self._last[0]


class Member:
    """One session's place in its bond. `works` says whether the peer acknowledges what this path sends."""

    def __init__(self, bond: Bond, queue: Queue, standby: bool, works: Callable[[float], bool]) -> None:
        self.bond, self.standby, self.works, self._queue = bond, standby, works, queue
        self._held: deque[Entry] = deque(maxlen=MAX_LANE_FRAMES)  # on standby
        self._lent: deque[Entry] = deque(maxlen=MAX_LANE_FRAMES)  # parts of a transfer that another path carries
        queue.claim = self._claim
        for other in bond.members:  # from now on frames are numbered as they enter, and these came before
            for entry in other._queue.waiting():
                bond.numbers.give(entry)
        bond.members.append(self)

    def leave(self) -> None:
        self.bond.members.remove(self)

    def resting(self, now: float) -> bool:
        return self.standby and any(not other.standby and other.works(now) for other in self.bond.members)

    def add(self, entry: Entry, now: float) -> None:
        if len(self.bond.members) > 1:
            entry.ticket = self.bond.ticket(entry.frame, self, now)
            entry.number = entry.ticket.number
        if self._held or self.resting(now):
            self._held.append(entry)
        else:
            self._queue.add(entry)

    def poll(self, now: float) -> float:
        """Takes over what other paths have not delivered, and returns when to look again."""
        held, lent = self._held, self._lent
        resting = bool(held) and self.resting(now)
        while held and (not resting or _needless(held[0], now)):
            if not _needless(entry := held.popleft(), now):
                self._queue.add(entry)
        while lent and (_needless(lent[0], now) or not _under_way(lent[0], now)):
            if not _needless(entry := lent.popleft(), now):
                self._queue.add(entry)
        return now + _WATCH if held or lent else NEVER

    def _claim(self, entry: Entry, ticket: Ticket, now: float) -> bool:
        if ticket.arrived or entry.kind is not Kind.BULK or entry.signed:
            return not ticket.arrived
        if _under_way(entry, now):
            self._lent.append(entry)
            return False
        ticket.taken_at = now
        return True


def _needless(entry: Entry, now: float) -> bool:
    return (entry.ticket is not None and entry.ticket.arrived) or now - entry.at >= entry.meaning.lifetime


def _under_way(entry: Entry, now: float) -> bool:
    return entry.ticket is not None and now < entry.ticket.taken_at + _TRANSFER_PATIENCE


class Bonds:
    """Give one of these to all links of a gateway, and those that reach the same peer become its paths."""

    def __init__(self, random: Callable[[int], bytes] = os.urandom) -> None:
        self.incarnation = bytes(byte % 128 for byte in random(INCARNATION_SIZE))
        """Tells this run of the gateway from the one before, whose frames had the same numbers."""
        self._bonds: dict[tuple[int, bytes], Bond] = {}

    def bond(self, node_id: int, incarnation: bytes, uplink: bool, version: int) -> Bond:
        """A bond outlasts its sessions, so that a new handshake doubles no frame. A peer that names no run has none."""
        if not incarnation:
            return Bond(uplink, version)
        bond = self._bonds.pop((node_id, incarnation), None) or Bond(uplink, version)
        idle = [key for key, other in self._bonds.items() if not other.members]
        for key in idle[: max(len(idle) - MAX_BONDS, 0)]:
            del self._bonds[key]
        self._bonds[node_id, incarnation] = bond
        return bond
