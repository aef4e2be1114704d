"""A fleet in memory: its master secrets, and the roster of every key that it has issued.

Each change raises `serial`. Store the master key before handing out what the change produced, so that every key in
the world is on the roster and can be revoked.
"""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from mavsec import crypto
from mavsec.errors import MavsecError
from mavsec.keys import authority, document, epochs
from mavsec.keys.certificate import DAY, MAX_EPOCH, MAX_U32, USES, Certificate, Role, Use, metadata
from mavsec.keys.credentials import Key
from mavsec.keys.document import KEY_SIZE
from mavsec.keys.enrolment import Pending, Random, Request
from mavsec.keys.node import Node
from mavsec.keys.passphrase import lock, unlock
from mavsec.keys.roster import Member, Roster

MAX_DAYS = 18_250


@dataclass
class Fleet:
    """`secret` (d) only certifies; `authority_seed` only signs updates, answers and the public file."""

    secret: bytes = field(repr=False)
    authority_seed: bytes = field(repr=False)
    psk: bytes = field(repr=False)
    epoch: int = 1
    serial: int = 0
    roster: Roster = field(default_factory=Roster, repr=False)
    random: Random = field(default=os.urandom, repr=False, compare=False)
    earlier: epochs.Earlier = field(default=(), repr=False)

    @classmethod
    def create(cls, random: Random = os.urandom) -> Self:
        return cls(crypto.generate_key(random(KEY_SIZE))[0], random(KEY_SIZE), random(KEY_SIZE), random=random)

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
        return air_node.updated(self.update()), ground_node

    def answer(self, request: Request, peers: Iterable[str] = (), days: int | None = None) -> bytes:
        """Certifies a node's request. Only that node can read the answer's secrets."""
        partners = [self.roster.peer_for(request.role, peer) for peer in peers]
        try:
            authority.seal({}, request.update_key)
            certificate, share = self._certify(request.role, "link", request.point, days)
        except ValueError:
            raise MavsecError("the request holds an invalid key; make a new request on the node") from None
        member = self.roster.add(Member(request.name, certificate, request.update_key), partners)
        self.serial += 1
        sealed = authority.seal({"r": share, **self._secrets_for(member)}, request.update_key)
        values = {"request": request.fingerprint, "name": member.name, "certificate": certificate, "sealed": sealed}
        return self._signed(document.ANSWER, values)

    def issue_key(self, name: str, use: Use, days: int | None = None) -> Key:
        """A new key that signs logs, signs missions, or opens sealed files."""
        if use == "link" or use not in USES:
            raise MavsecError(f"a key for files cannot have the use {use!r}; use log, mission or seal")
        secret, point = crypto.generate_key(self.random(KEY_SIZE))
        certificate, share = self._certify("ground", use, point, days)
        member = self.roster.add(Member(name, certificate))
        self.serial += 1
        private_key = crypto.accept(self.fleet_key, bytes(certificate), secret, share)
        return Key(member.name, certificate, self.fleet_key, private_key)

    def set_peers(self, first: str, second: str, allowed: bool = True) -> None:
        """Lets an air node and a ground node link with each other, or stops that."""
        member = self.roster.find_node(first)
        self.roster.set_peers(member, self.roster.peer_for(member.certificate.role, second), allowed)
        self.serial += 1

    def revoke(self, name: str) -> Member:
        """Shuts a key out for good. A revoked node still knows the pre-shared key until `new_epoch`."""
        member = self.roster.revoke(self.roster.find(name))
        self.serial += 1
        return member

    def new_epoch(self) -> None:
        """Replaces the pre-shared key. Two nodes link only while they are in the same epoch."""
        if self.epoch == MAX_EPOCH:
            raise MavsecError(f"this fleet has used all {MAX_EPOCH} epochs; create a new fleet")
        replaced, self.psk = epochs.hello_key(self.psk), self.random(KEY_SIZE)
        self.earlier = epochs.merged(self.psk, replaced, *self.earlier)
        self.epoch += 1
        self.serial += 1

    def update(self) -> bytes:
        """One signed file for all nodes, with a part sealed to each that is not revoked. It is not secret."""
        nodes = [
            {"id": member.node_id, "sealed": authority.seal(self._secrets_for(member), member.update_key)}
            for member in self.roster
            if member.update_key and not member.revoked
        ]
        return self._signed(document.UPDATE, {"nodes": nodes})

    def public(self) -> bytes:
        """The file that `PublicFleet` reads."""
        signers = {m.node_id: m.name for m in self.roster if m.certificate.use in ("log", "mission")}
        return self._signed(document.PUBLIC, {"signers": document.name_rows(signers)})

    def to_bytes(self, passphrase: str | None = None) -> bytes:
        """The master key, roster included."""
        values = {
            "secret": self.secret,
            "authority_seed": self.authority_seed,
            "psk": self.psk,
            "epoch": self.epoch,
            "serial": self.serial,
            "roster": self.roster.to_rows(),
            **epochs.to_fields(self.earlier),
        }
        content = values if passphrase is None else {"locked": lock(values, passphrase)}
        return document.write(document.MASTER, {"fleet": self.fingerprint, **content})

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the master key", *, passphrase: str | None = None) -> Self:
        """Raises PassphraseError if the passphrase is missing or wrong."""
        with document.reading(document.MASTER, data, source) as outer:
            fields = unlock(outer.section("locked"), passphrase, source) if "locked" in outer else outer
            secret, seed, psk = fields.binary("secret"), fields.binary("authority_seed"), fields.binary("psk")
            roster = Roster.from_rows(fields.rows("roster"))
            fleet = cls(secret, seed, psk, fields.number("epoch", MAX_EPOCH), fields.number("serial"), roster)
            fleet.earlier = epochs.from_fields(fields)
            if fleet.fingerprint != outer.text("fleet"):
                raise ValueError("its secrets do not match its fingerprint")
            return fleet

    def _certify(self, role: Role, use: Use, point: bytes, days: int | None) -> tuple[Certificate, bytes]:
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise MavsecError(f"a key can last 1 to {MAX_DAYS} days, not {days}")
        expiry = 0 if days is None else min(int(time.time()) + days * DAY, MAX_U32)
        # Random ids keep two copies of a master key from giving two keys one id.
        while (node_id := int.from_bytes(self.random(4))) == 0 or node_id in self.roster:
            pass
        described = metadata(node_id, role, use, self.epoch, expiry)
        certificate, share = crypto.issue(self.secret, described, point, self.random(KEY_SIZE))
        return Certificate.from_bytes(certificate), share

    def _secrets_for(self, member: Member) -> dict[str, object]:
        peers = {peer.node_id: peer.name for peer in self.roster.peers_of(member)}
        earlier = self.earlier if member.certificate.role == "ground" else ()
        return {"psk": self.psk, "peers": document.name_rows(peers), **epochs.to_fields(earlier)}

    def _signed(self, kind: document.Kind, values: dict[str, object]) -> bytes:
        revoked = sorted(member.node_id for member in self.roster if member.revoked)
        state = {"serial": self.serial, "epoch": self.epoch, "revoked": revoked}
        return authority.write_signed(kind, state | values, self.fleet_key, self.authority_seed)


def make_pair(random: Random = os.urandom) -> tuple[Node, Node]:
    """The air and ground nodes of a new fleet, whose master key is dropped."""
    return Fleet.create(random).issue_pair()
