"""All that changes in a fleet: its keys, which nodes may link, who is revoked, and the epoch. None of it is secret.

Each of these only grows, so two rosters that were changed apart have one merge, which loses nothing of either.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from mavsec.errors import MavsecError
from mavsec.keys.certificate import MAX_EPOCH, Certificate, Role, same_fingerprint
from mavsec.keys.document import Fields
from mavsec.keys.epochs import Epoch
from mavsec.keys.names import clean_name

# With both reached and the longest names, the update and the locked master key still fit MAX_FILE_SIZE.
MAX_MEMBERS = 500
MAX_PEERINGS = 1000
MAX_COUNT = 0xFFFE

Pair = frozenset[int]


@dataclass(frozen=True)
class Member:
    """One issued key. Only nodes have an update key."""

    name: str
    certificate: Certificate
    update_key: bytes | None = field(default=None, repr=False)
    revoked: bool = False

    @property
    def node_id(self) -> int:
        return self.certificate.node_id

    @property
    def kind(self) -> str:
        """air, ground, log, mission or seal."""
        return self.certificate.role if self.certificate.use == "link" else self.certificate.use


@dataclass
class Roster:
    """Iterates over its members, oldest first. Each change raises `serial`."""

    epoch: Epoch
    serial: int = 0
    revoked: frozenset[int] = frozenset()
    """It may hold keys that are no members here, since a revocation can arrive before the key's own entry."""
    _members: dict[int, Member] = field(default_factory=dict)
    _pairings: dict[Pair, int] = field(default_factory=dict)
    """How often two nodes were joined or parted. They are peers while it is odd."""

    def __iter__(self) -> Iterator[Member]:
        return (replace(member, revoked=True) if i in self.revoked else member for i, member in self._members.items())

    def __contains__(self, node_id: int) -> bool:
        return node_id in self._members

    def named(self, name: str) -> list[Member]:
        """The members with this name, in any case, or with this fingerprint."""
        if found := [member for member in self if same_fingerprint(name, member.certificate.fingerprint)]:
            return found
        wanted = clean_name(name).casefold()
        return [member for member in self if member.name.casefold() == wanted]

    def find(self, name: str, or_revoked: bool = False) -> Member:
        """The unrevoked member of this name or, with `or_revoked`, else the last that had it."""
        matches = self.named(name)
        if len(live := [member for member in matches if not member.revoked]) > 1:
            marks = " or ".join(member.certificate.fingerprint for member in live)
            raise MavsecError(f"{len(live)} keys are named {live[0].name}; name one by its fingerprint, {marks}")
        if live or (matches and or_revoked):
            return (live or matches)[-1]
        cause = "is already revoked" if matches else "is not in this fleet"
        raise MavsecError(f"{name!r} {cause}; see `mavsec fleet list`")

    def find_node(self, name: str) -> Member:
        member = self.find(name)
        if member.certificate.use != "link":
            raise MavsecError(f"{member.name} is a {member.certificate.use} key, and cannot link; name a node")
        return member

    def peer_for(self, role: Role, name: str) -> Member:
        """The named node, if a node of this role may link with it."""
        member = self.find_node(name)
        if member.certificate.role == role:
            raise MavsecError(f"{member.name} also has the role {role}; a link joins an air node and a ground node")
        return member

    def pairings_of(self, node_id: int) -> dict[int, int]:
        return {other: count for pair, count in self._pairings.items() if node_id in pair for other in pair - {node_id}}

    def peers_of(self, member: Member) -> list[Member]:
        return [self._members[peer] for peer, count in sorted(self.pairings_of(member.node_id).items()) if count % 2]

    def check_room(self, *names: str) -> None:
        if len(self._members) + len(names) > MAX_MEMBERS:
            raise MavsecError(f"a fleet can issue {MAX_MEMBERS} keys, revoked ones included; create a new fleet")
        taken = {member.name.casefold() for member in self if not member.revoked}
        for name in map(clean_name, names):
            if name.casefold() in taken:
                raise MavsecError(f"this fleet already has a key named {name}; choose another name, or revoke it")
            taken.add(name.casefold())

    def add(self, member: Member, peers: Iterable[Member] = ()) -> Member:
        self.check_room(member.name)
        member = replace(member, name=clean_name(member.name))
        self._count({frozenset((member.node_id, peer.node_id)): 1 for peer in peers})
        self._members[member.node_id] = member
        return member

    def set_peers(self, first: Member, second: Member, allowed: bool) -> None:
        pair = frozenset((first.node_id, second.node_id))
        if (count := self._pairings.get(pair, 0)) % 2 != allowed:
            if count >= MAX_COUNT:
                raise MavsecError(f"{first.name} and {second.name} were parted too often; issue one of them anew")
            self._count({pair: count + 1})

    def revoke(self, ids: Iterable[int]) -> None:
        if new := frozenset(ids) - self.revoked:
            self.revoked |= new
            self._pairings = {pair: count for pair, count in self._pairings.items() if not pair & new}
            self.serial += 1

    def covers(self, other: "Roster") -> bool:
        """It holds every change of the other."""
        return (
            self.epoch.follows(other.epoch)
            and self.revoked >= other.revoked
            and self._members.keys() >= other._members.keys()
            and all(self._pairings.get(pair, 0) >= n or pair & self.revoked for pair, n in other._pairings.items())
        )

    def merged(self, other: "Roster", epoch: Epoch) -> "Roster":
        """Only the master key can say which `epoch` follows both."""
        revoked = self.revoked | other.revoked
        pairs = (pair for pair in self._pairings | other._pairings if not pair & revoked)
        pairings = {pair: max(self._pairings.get(pair, 0), other._pairings.get(pair, 0)) for pair in pairs}
        serial = max(self.serial, other.serial) + (not self.covers(other) and not other.covers(self))
        return Roster(epoch, serial, revoked, self._members | other._members, pairings)

    def yielding_to(self, newer: "Roster") -> "Roster":
        """Without the pairs of which the newer knows both nodes. Version 1 kept no trace of a pair that it parted."""
        pairings = {pair: count for pair, count in self._pairings.items() if not pair <= newer._members.keys()}
        return replace(self, _pairings=pairings)

    def to_fields(self) -> dict[str, object]:
        members = [{"name": m.name, "certificate": m.certificate, "update_key": m.update_key} for m in self]
        pairs = sorted((sorted(pair), count) for pair, count in self._pairings.items())
        return {
            "serial": self.serial,
            **self.epoch.to_fields(),
            "revoked": sorted(self.revoked),
            "members": members,
            "pairings": [{"nodes": nodes, "count": count} for nodes, count in pairs],
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        pairings = {row.ids("nodes"): row.number("count", MAX_COUNT) for row in fields.rows("pairings")}
        members = _members(fields.rows("members"), pairings)
        return cls(Epoch.from_fields(fields), fields.number("serial"), fields.ids("revoked"), members, pairings)

    @classmethod
    def from_version_1(cls, fields: Fields) -> Self:
        """From a master key, which then was the roster's only place."""
        rows = {row.certificate().node_id: row for row in fields.rows("roster")}
        pairings = {frozenset((node_id, peer)): 1 for node_id, row in rows.items() for peer in row.ids("peers")}
        revoked = frozenset(node_id for node_id, row in rows.items() if row.flag("revoked"))
        epoch = Epoch.of(fields.number("epoch", MAX_EPOCH), fields.binary("psk"), revoked)
        return cls(epoch, fields.number("serial"), revoked, _members(rows.values(), pairings), pairings)

    def _count(self, pairings: dict[Pair, int]) -> None:
        if len(self._pairings | pairings) > max(MAX_PEERINGS, len(self._pairings)):
            raise MavsecError(f"a fleet can have {MAX_PEERINGS} pairs of peers; revoke nodes that are not in use")
        self._pairings |= pairings
        self.serial += 1


def _members(rows: Iterable[Fields], pairs: Iterable[Pair]) -> dict[int, Member]:
    found = (Member(r.name(), r.certificate(), r.binary("update_key") if "update_key" in r else None) for r in rows)
    members = {member.node_id: member for member in found}
    if not all(pair <= members.keys() for pair in pairs):
        raise ValueError("its roster names a peer that it does not list")
    return members
