"""A fleet in memory: its master key, which never changes, and the newest roster that it has been shown.

Store the `update` before handing out what a change produced, so that every key in the world is on a roster and can be
revoked.
"""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from mavsec import crypto
from mavsec.errors import MavsecError
from mavsec.keys import authority, document, epochs
from mavsec.keys.certificate import DAY, MAX_EPOCH, MAX_U32, USES, Certificate, Role, Use, metadata
from mavsec.keys.credentials import Key
from mavsec.keys.document import KEY_SIZE, Fields
from mavsec.keys.enrolment import Pending, Random, Request
from mavsec.keys.epochs import Epoch
from mavsec.keys.node import Node, history
from mavsec.keys.part import Part
from mavsec.keys.passphrase import lock, unlock
from mavsec.keys.roster import Member, Roster
from mavsec.keys.update import Update

MAX_DAYS = 18_250


@dataclass
class Fleet:
    """`secret` (d) only certifies. `authority_seed` speaks for the fleet in updates, answers and the public file."""

    secret: bytes = field(repr=False)
    authority_seed: bytes = field(repr=False)
    psk: bytes = field(repr=False)
    roster: Roster = field(repr=False)
    earlier: epochs.Earlier = field(default=(), repr=False)
    random: Random = field(default=os.urandom, repr=False, compare=False)
    version_1: bool = field(default=False, repr=False, compare=False)
    """The roster is that of a master key of version 1, and nothing later."""
    as_saved: bool = field(default=False, repr=False, compare=False)
    """The roster is the one from when the master key was saved, since no other has been seen."""

    @classmethod
    def create(cls, random: Random = os.urandom) -> Self:
        secret, seed, psk = crypto.generate_key(random(KEY_SIZE))[0], random(KEY_SIZE), random(KEY_SIZE)
        return cls(secret, seed, psk, Roster(Epoch.of(1, psk)), random=random)

    @property
    def epoch(self) -> int:
        return self.roster.epoch.number

    @property
    def serial(self) -> int:
        return self.roster.serial

    @property
    def fleet_key(self) -> bytes:
        return crypto.public_key(self.secret)

    @property
    def public_keys(self) -> tuple[bytes, bytes]:
        """The fleet key and the authority, as its nodes hold them."""
        return self.fleet_key, authority.public_authority(self.authority_seed)

    @property
    def fingerprint(self) -> str:
        return authority.fleet_fingerprint(*self.public_keys)

    def issue(self, name: str, role: Role, peers: Iterable[str] = (), days: int | None = None) -> Node:
        """A new node, private key included. Its peers learn of it from the next `update`."""
        pending = Pending.create(name, role, random=self.random)
        return pending.accept(self.answer(pending.request, peers, days))

    def issue_pair(self, air: str = "air", ground: str = "ground", days: int | None = None) -> tuple[Node, Node]:
        """Two new nodes that are each other's peers."""
        self.roster.check_room(air, ground)
        air_node = self.issue(air, "air", days=days)
        ground_node = self.issue(ground, "ground", [air], days)
        # The vehicle knows all that there is, so its ground has nothing to hand over.
        return air_node.following(ground_node.updates[0]), replace(ground_node, delivers=False)

    def answer(self, request: Request, peers: Iterable[str] = (), days: int | None = None) -> bytes:
        """Certifies a node's request. Only that node can read the answer's secrets."""
        partners = [self.roster.peer_for(request.role, peer) for peer in peers]
        try:
            authority.seal({}, request.update_key)
            certificate, share = self._certify(request.role, "link", request.point, days)
        except ValueError:
            raise MavsecError("the request holds an invalid key; make a new request on the node") from None
        member = self.roster.add(Member(request.name, certificate, request.update_key), partners)
        told, ground = self._part_for(member), request.role == "ground"
        secrets = {"r": share, "psk": told.psk, "peers": document.name_rows(told.peer_names)}
        values = {"request": request.fingerprint, "name": member.name, "certificate": certificate}
        values |= history(
            told.pairings, (Update.from_bytes(self.update()),) if ground else (), ground and bool(partners)
        )
        sealed = authority.seal(secrets | epochs.to_fields(told.earlier), request.update_key)
        return self._signed(document.ANSWER, {**values, "sealed": sealed})

    def issue_key(self, name: str, use: Use, days: int | None = None) -> Key:
        """A new key that signs logs, signs missions, or opens sealed files."""
        if use == "link" or use not in USES:
            raise MavsecError(f"a key for files cannot have the use {use!r}; use log, mission or seal")
        secret, point = crypto.generate_key(self.random(KEY_SIZE))
        certificate, share = self._certify("ground", use, point, days)
        member = self.roster.add(Member(name, certificate))
        private_key = crypto.accept(self.fleet_key, bytes(certificate), secret, share)
        return Key(member.name, certificate, self.fleet_key, private_key)

    def set_peers(self, first: str, second: str, allowed: bool = True) -> None:
        """Lets an air node and a ground node link with each other, or stops that."""
        member = self.roster.find_node(first)
        self.roster.set_peers(member, self.roster.peer_for(member.certificate.role, second), allowed)

    def revoke(self, name: str) -> Member:
        """Shuts a key out for good. A revoked node still knows the pre-shared key until `new_epoch`."""
        member = self.roster.find(name)
        self.roster.revoke([member.node_id])
        return replace(member, revoked=True)

    def new_epoch(self) -> None:
        """Replaces the pre-shared key. Two nodes link only while they are in the same epoch."""
        psk = self.random(KEY_SIZE)
        self.roster.epoch = _epoch_after(self.epoch, psk, self.roster.revoked)
        self.psk, self.earlier = psk, epochs.merged(psk, epochs.hello_key(self.psk), *self.earlier)
        self.roster.serial += 1

    def merge(self, other: "bytes | Update | Fleet", source: str = "the update") -> None:
        """Takes in the changes of an update, or of another copy of the master key. No revocation is ever undone."""
        if isinstance(other, bytes):
            other = Update.from_bytes(other, source)
        if other.public_keys != self.public_keys:
            raise MavsecError(f"{source} is from fleet {other.fingerprint}, not {self.fingerprint}; check the file")
        if isinstance(other, Fleet):
            self._merge(other)
        elif other.roster:
            secrets = self.unseal(other.fields.binary("sealed", None))
            psk, earlier = secrets.binary("psk"), epochs.from_fields(secrets)
            self._merge(replace(self, psk=psk, roster=other.roster, earlier=earlier, version_1=False))
        else:
            self.roster.revoke(other.revoked)

    def learn_from(self, ground: Node) -> None:
        """Takes in the updates that a ground keeps, and what it knows from those of version 1, which had no roster."""
        for update in ground.updates:
            self.merge(update)
        if ground.certificate.node_id in self.roster.revoked:
            return
        if self.version_1 and ground.serial > self.serial:
            for own in self.roster.named(ground.certificate.fingerprint):
                for member in self.roster:
                    if member.kind == "air" and not member.revoked:
                        self.roster.set_peers(own, member, member.node_id in ground.peers)
        self.roster.revoke(ground.revoked)
        if ground.epoch >= self.epoch and ground.psk != self.psk:
            roster = replace(self.roster, epoch=Epoch.of(ground.epoch, ground.psk, ground.revoked))
            self._merge(replace(self, psk=ground.psk, roster=roster, earlier=ground.earlier, version_1=False))
        self.roster.serial = max(self.serial, ground.serial)

    def _merge(self, other: "Fleet") -> None:
        self.as_saved = False
        old, new = sorted((self, other), key=lambda each: (not each.version_1, each.serial))
        behind, ahead = sorted((self, other), key=lambda each: (each.epoch, each.psk))
        psk, epoch = ahead.psk, ahead.roster.epoch
        if epoch == behind.roster.epoch:
            epoch = replace(epoch, excluded=epoch.excluded & behind.roster.epoch.excluded)
        elif not epoch.follows(behind.roster.epoch):
            # Derived, so that two grounds which each make this merge stay in one epoch.
            revoked = self.roster.revoked | other.roster.revoked
            about = document.canonical({"after": [behind.psk, ahead.psk], "revoked": sorted(revoked)})
            psk = authority.own_key(self.authority_seed, b"mavsec merged epoch 1" + about)
            epoch = _epoch_after(ahead.epoch, psk, revoked)
        known = [key for each in (ahead, behind) for key in (epochs.hello_key(each.psk), *each.earlier)]
        self.roster = new.roster.merged(old.roster.yielding_to(new.roster) if old.version_1 else old.roster, epoch)
        self.psk, self.earlier, self.version_1 = psk, epochs.merged(psk, *known), new.version_1

    def update(self) -> bytes:
        """One signed file for all nodes: the roster, and a part for each node that is not revoked. It is not secret."""
        nodes = [
            {"id": m.node_id, "sealed": self._part_for(m).box(authority.shared_with_node(self.authority_seed, key))}
            for m in self.roster
            if (key := m.update_key) and not m.revoked
        ]
        return self._signed(
            document.UPDATE, {**self.roster.to_fields(), "nodes": nodes, "sealed": self.seal(self._kept())}
        )

    def seal(self, values: dict[str, object]) -> bytes:
        """For the master key alone."""
        return authority.seal(values, authority.public_update_key(authority.own_update_secret(self.authority_seed)))

    def unseal(self, box: bytes) -> Fields:
        return authority.unseal(box, authority.own_update_secret(self.authority_seed))

    def public(self) -> bytes:
        """The file that `PublicFleet` reads."""
        signers = {m.node_id: m.name for m in self.roster if m.certificate.use in ("log", "mission")}
        return self._signed(document.PUBLIC, {"signers": document.name_rows(signers)})

    def to_bytes(self, passphrase: str | None = None) -> bytes:
        """The master key. It also holds the roster as it is now, which any later update brings up to date."""
        values = {
            "secret": self.secret,
            "authority_seed": self.authority_seed,
            **self._kept(),
            **self.roster.to_fields(),
        }
        content = values if passphrase is None else {"locked": lock(values, passphrase)}
        return document.write(document.MASTER, {"fleet": self.fingerprint, **content})

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the master key", *, passphrase: str | None = None) -> Self:
        """Raises PassphraseError if the passphrase is missing or wrong."""
        with document.reading(document.MASTER, data, source) as outer:
            fields = unlock(outer.section("locked"), passphrase, source) if "locked" in outer else outer
            secret, seed, psk = fields.binary("secret"), fields.binary("authority_seed"), fields.binary("psk")
            version_1 = outer.number("version") == 1
            roster = Roster.from_version_1(fields) if version_1 else Roster.from_fields(fields)
            fleet = cls(secret, seed, psk, roster, epochs.from_fields(fields), version_1=version_1, as_saved=True)
            if fleet.fingerprint != outer.text("fleet"):
                raise ValueError("its secrets do not match its fingerprint")
            return fleet

    def _certify(self, role: Role, use: Use, point: bytes, days: int | None) -> tuple[Certificate, bytes]:
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise MavsecError(f"a key can last 1 to {MAX_DAYS} days, not {days}")
        expiry = 0 if days is None else min(int(time.time()) + days * DAY, MAX_U32)
        # Random ids keep two grounds from giving two keys one id.
        while (
            (node_id := int.from_bytes(self.random(4))) == 0 or node_id in self.roster or node_id in self.roster.revoked
        ):
            pass
        described = metadata(node_id, role, use, self.epoch, expiry)
        certificate, share = crypto.issue(self.secret, described, point, self.random(KEY_SIZE))
        return Certificate.from_bytes(certificate), share

    def _kept(self) -> dict[str, object]:
        return {"psk": self.psk, **epochs.to_fields(self.earlier)}

    def _part_for(self, member: Member) -> Part:
        roster, node_id = self.roster, member.node_id
        names = {peer.node_id: peer.name for peer in roster.peers_of(member)}
        earlier = self.earlier if member.certificate.role == "ground" else ()
        return Part(
            node_id, self.serial, self.epoch, roster.revoked, self.psk, roster.pairings_of(node_id), names, earlier
        )

    def _signed(self, kind: document.Kind, values: dict[str, object]) -> bytes:
        state = {"serial": self.serial, "epoch": self.epoch, "revoked": sorted(self.roster.revoked)}
        return authority.write_signed(kind, state | values, self.fleet_key, self.authority_seed)


def _epoch_after(number: int, psk: bytes, revoked: frozenset[int]) -> Epoch:
    if number == MAX_EPOCH:
        raise MavsecError(f"this fleet has used all {MAX_EPOCH} epochs; create a new fleet")
    return Epoch.of(number + 1, psk, revoked)


def make_pair(random: Random = os.urandom) -> tuple[Node, Node]:
    """The air and ground nodes of a new fleet, whose master key is dropped."""
    return Fleet.create(random).issue_pair()
