"""What is done with a fleet's master key, at the command line and on the page alike.

Each of these can be repeated after it was cut short. The caller stores the fleet's update, and only then hands out a
key or says that something is done.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, Request, Role, Use, document
from mavsec.keys.outbox import Outbox, Unsaved
from mavsec.keys.roster import Member


@dataclass(frozen=True)
class Issued:
    """Put `data` in the outbox before the update is stored."""

    member: Member
    data: bytes = field(repr=False)
    again: bool = False

    @property
    def notes(self) -> list[str]:
        return [f"{self.member.name} was made before and never saved, so this is that same key"] * self.again


@dataclass(frozen=True)
class Revoked:
    name: str
    node_id: int
    kind: str
    new_epoch: bool
    notes: list[str]


class Keeper:
    """An open master key, with all that the nodes at hand know of its fleet."""

    def __init__(self, fleet: Fleet, outbox: Outbox, nodes: Mapping[str, Node]) -> None:
        """`nodes` are by what messages call them. Those of other fleets are passed over."""
        self.fleet, self.outbox = fleet, outbox
        self._nodes = {place: node for place, node in nodes.items() if node.fleet_fingerprint == fleet.fingerprint}
        self._grounds = [node for node in self._nodes.values() if node.certificate.role == "ground"]
        for update in (update for ground in self._grounds for update in ground.updates):
            fleet.merge(update)
        for ground in self._grounds:
            fleet.learn_from(ground)
        self._as_saved = fleet.as_saved and not fleet.version_1 and fleet.serial > 0

    @property
    def strangers(self) -> dict[int, str]:
        """Peers of a ground that are on no roster: earlier releases listed them in one copy of the master key."""
        peers = (peer for ground in self._grounds for peer in ground.peer_names.items())
        return {i: name for i, name in peers if i not in self.fleet.roster and i not in self.fleet.roster.revoked}

    @property
    def notes(self) -> list[str]:
        roster, found = self.fleet.roster, [self._about_strangers()] if self.strangers else []
        if self._as_saved:
            found.append(
                "no roster was found, so this is the fleet as it was when the master key was saved; "
                "if it has changed since, merge a ground's update"
            )
        for place, node in self._nodes.items():
            if node.certificate.role == "air" and (node.epoch > self.fleet.epoch or node.revoked - roster.revoked):
                found.append(f"{place} knows of changes that were made elsewhere; merge a ground's update, to see them")
        names = Counter(member.name.casefold() for member in roster if not member.revoked)
        return found + [
            f"{count} keys are named {name}, since it was added in several places; revoke those that you do not use"
            for name, count in names.items()
            if count > 1
        ]

    def issue(self, name: str, role: Role, peers: Iterable[str] = (), days: int | None = None) -> Issued:
        def make() -> bytes:
            return self.fleet.issue(name, role, peers, days).to_bytes()

        return self._once(name, document.NODE, lambda member: member.kind == role, make, peers)

    def answer(self, request: Request, peers: Iterable[str] = (), days: int | None = None) -> Issued:
        def fits(member: Member) -> bool:
            return member.update_key == request.update_key

        return self._once(request.name, document.ANSWER, fits, lambda: self.fleet.answer(request, peers, days), peers)

    def issue_key(self, name: str, use: Use, days: int | None = None) -> Issued:
        def make() -> bytes:
            return self.fleet.issue_key(name, use, days).to_bytes()

        return self._once(name, document.KEY, lambda member: member.kind == use, make, ())

    def again(self, name: str) -> Issued:
        member = self.fleet.roster.find(name)
        if not (unsaved := self._unsaved(member)):
            raise MavsecError(
                f"{member.name} was saved, and no copy is kept; if it is lost, revoke it and issue it anew"
            )
        data = unsaved.open(self.fleet)
        if unsaved.format == document.NODE.format:
            data = Node.from_bytes(data).updated(self.fleet.update()).to_bytes()
        return Issued(member, data, again=True)

    def revoke(self, name: str, keep_epoch: bool = False) -> Revoked:
        """A node knows the pre-shared key, so revoking one also begins a new epoch."""
        roster = self.fleet.roster
        strangers = {i: known for i, known in self.strangers.items() if known.casefold() == name.strip().casefold()}
        if strangers:
            (node_id, name), kind = strangers.popitem(), "air"
        else:
            member = roster.find(name, or_revoked=True)
            node_id, name, kind = member.node_id, member.name, member.kind
        notes = [f"{name} was already revoked"] * (node_id in roster.revoked)
        roster.revoke([node_id])
        new_epoch = kind in ("air", "ground") and not keep_epoch and node_id not in roster.epoch.excluded
        if new_epoch and self.strangers:
            return Revoked(name, node_id, kind, False, [*notes, f"{name} still knows the pre-shared key, which stays"])
        if new_epoch:
            self.fleet.new_epoch()
        return Revoked(name, node_id, kind, new_epoch, notes)

    def new_epoch(self) -> None:
        if self.strangers:
            raise MavsecError(self._about_strangers())
        self.fleet.new_epoch()

    def _about_strangers(self) -> str:
        return (
            f"a new epoch would cut off {', '.join(sorted(self.strangers.values()))}, which another copy of the master "
            "key issued under an earlier mavsec; open or merge that copy once or, if it is lost, revoke them"
        )

    def _unsaved(self, member: Member) -> Unsaved | None:
        return next((each for each in self.outbox.all() if each.certificate == member.certificate), None)

    def _once(
        self,
        name: str,
        kind: document.Kind,
        fits: Callable[[Member], bool],
        make: Callable[[], bytes],
        peers: Iterable[str],
    ) -> Issued:
        """The key of this name that was never saved, or else a new one."""
        for member in self.fleet.roster.named(name):
            if not member.revoked and fits(member) and (waits := self._unsaved(member)) and waits.format == kind.format:
                for peer in peers:
                    self.fleet.set_peers(member.certificate.fingerprint, peer)
                return self.again(member.certificate.fingerprint)
        data = make()
        return Issued(self.fleet.roster.find(name), data)


def pair(role: Role, name: str | None = None, peer_name: str | None = None) -> tuple[Fleet, Node, Node]:
    """A new fleet of two: its master key, the node of this role, and that node's peer."""
    fleet = Fleet.create()
    if role == "air":
        own, peer = fleet.issue_pair(name or "air", peer_name or "ground")
    else:
        peer, own = fleet.issue_pair(peer_name or "air", name or "ground")
    return fleet, own, peer
