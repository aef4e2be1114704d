"""Who has been heard at a port. A route never just expires: a silent vehicle may still hear."""

from collections.abc import Iterable
from dataclasses import dataclass

from mavsec.mavlink import Frame
from mavsec.mavlink.vehicles import SIGNS_OF_LIFE, Heartbeat, Kind

PRESENCE = 30.0
"""Seconds of silence after which a sender counts as absent, and its route gives way to a newer one."""
MAX_SENDERS = 256

Ids = tuple[int, int]


@dataclass(slots=True)
class Sender:
    heard: float
    kind: Kind | None = None
    """What its heartbeat says that it is."""
    version: int = 2
    """The MAVLink version of its heartbeat."""


class Routes:
    """Senders past the limit are still reached, through their system."""

    def __init__(self) -> None:
        self.systems: set[int] = set()
        self.senders: dict[Ids, Sender] = {}
        self.has_station = False

    def learn(self, frame: Frame, now: float) -> None:
        sender = self.senders.get((frame.system, frame.component))
        if sender is None:
            self.systems.add(frame.system)
            if len(self.senders) >= MAX_SENDERS:
                return
            sender = self.senders[frame.system, frame.component] = Sender(now)
        sender.heard = now
        if frame.message_id in SIGNS_OF_LIFE:
            sender.kind, sender.version = Heartbeat.read(frame).kind, frame.version
            self.has_station |= sender.kind == "station"

    def present(self, now: float) -> dict[Ids, Sender]:
        return {ids: sender for ids, sender in self.senders.items() if now - sender.heard < PRESENCE}

    def make_room(self, now: float) -> None:
        if len(self.senders) >= MAX_SENDERS:
            self.senders = self.present(now) | {ids: x for ids, x in self.senders.items() if x.kind == "autopilot"}

    def forget(self, gone: Iterable[Ids]) -> None:
        """A system goes with the last of its senders."""
        systems = {ids[0] for ids in list(gone) if self.senders.pop(ids, None)}
        self.systems -= systems - {system for system, _ in self.senders}
        self.has_station = self.find("station") is not None

    def forget_system(self, system: int) -> None:
        self.forget(ids for ids in self.senders if ids[0] == system)
        self.systems.discard(system)

    def find(self, kind: Kind) -> Sender | None:
        """The one that was heard last."""
        return max((x for x in self.senders.values() if x.kind == kind), key=lambda x: x.heard, default=None)
