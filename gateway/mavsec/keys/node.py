"""A gateway's keys: who it is, and what its fleet has told it.

What it is told is merged with what it knows, so no update, however old, takes a revocation or a peer away by accident.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

from mavsec import crypto
from mavsec.errors import MavsecError
from mavsec.handshake import Handshaker
from mavsec.keys import authority, document, epochs, part
from mavsec.keys.certificate import MAX_EPOCH, Certificate
from mavsec.keys.document import Fields
from mavsec.keys.part import Part
from mavsec.keys.update import Update, newest


@dataclass(frozen=True)
class Node:
    """`private_key` is None when a coprocessor holds it. `serial` counts the fleet's changes."""

    name: str
    certificate: Certificate
    fleet_key: bytes = field(repr=False)
    authority: bytes = field(repr=False)
    private_key: bytes | None = field(repr=False)
    update_secret: bytes = field(repr=False)
    serial: int
    epoch: int
    psk: bytes = field(repr=False)
    peers: frozenset[int]
    revoked: frozenset[int]
    peer_names: Mapping[int, str] = field(repr=False, hash=False)
    earlier: epochs.Earlier = field(default=(), repr=False)
    """Only a ground has any."""
    pairings: Mapping[int, int] = field(default_factory=dict, repr=False, hash=False)
    """As in a part. A peer that only a file of version 1 has named has no count."""
    updates: tuple[Update, ...] = field(default=(), repr=False, hash=False)
    """A ground keeps the fleet's newest update, or several that wait for the master key to merge them."""
    delivers: bool = field(default=False, repr=False)
    """This is a ground, and a vehicle may lack what its updates say."""

    @property
    def fleet_fingerprint(self) -> str:
        return authority.fleet_fingerprint(self.fleet_key, self.authority)

    @property
    def is_revoked(self) -> bool:
        return self.certificate.node_id in self.revoked

    @property
    def unmerged(self) -> bool:
        """It holds changes that were made apart, and that only the master key can make one roster of."""
        return len(self.updates) > 1 or not all(update.is_in(self._epoch) for update in self.updates)

    @property
    def _epoch(self) -> epochs.Epoch:
        return epochs.Epoch.of(self.epoch, self.psk)

    def handshaker(self) -> Handshaker:
        if self.private_key is None:
            raise MavsecError(f"the private key of {self.name} is on a coprocessor; name its device in the settings")
        return crypto.SoftwareHandshaker(self.private_key, self.fleet_key)

    def to_bytes(self) -> bytes:
        """The node's bundle, which is also its key file. It holds secrets."""
        peers = {peer: self.peer_names.get(peer, f"{peer:08x}") for peer in self.peers}
        return document.write(
            document.NODE,
            {
                "name": self.name,
                "certificate": self.certificate,
                "fleet_key": self.fleet_key,
                "authority": self.authority,
                "private_key": self.private_key,
                "update_secret": self.update_secret,
                "serial": self.serial,
                "epoch": self.epoch,
                "psk": self.psk,
                "peers": document.name_rows(peers),
                "revoked": sorted(self.revoked),
                **epochs.to_fields(self.earlier),
                **history(self.pairings, self.updates, self.delivers),
            },
        )

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the bundle") -> Self:
        with document.reading(document.NODE, data, source) as fields:
            node = cls(
                name=fields.name(),
                certificate=fields.certificate(),
                fleet_key=fields.binary("fleet_key"),
                authority=fields.binary("authority"),
                private_key=fields.binary("private_key") if "private_key" in fields else None,
                update_secret=fields.binary("update_secret"),
                **standing(fields, fields, source),
            )
            if node.certificate.use != "link":
                raise ValueError("its certificate is not for a link")
            check_key(node.fleet_key, node.certificate, node.private_key)
            return node

    def updated(self, data: bytes, source: str = "the update") -> Self:
        """This node after its fleet's update, or after its own parts of updates. What it has changes nothing."""
        own = self.certificate.node_id
        if data.startswith(part.MAGIC):
            shared = authority.shared_with_fleet(self.update_secret, self.authority)
            parts = Part.read_all(data, shared, source)
            return reduce(type(self).taking, (each for each in parts if each.node_id == own), self)
        update = Update.from_bytes(data, source)
        if update.public_keys != (self.fleet_key, self.authority):
            raise MavsecError(
                f"{source} is from fleet {update.fingerprint}, and {self.name} belongs to {self.fleet_fingerprint}; "
                "use its own fleet's update"
            )
        if own in update.revoked:
            raise MavsecError(f"{source} revokes {self.name}; issue a new node for this gateway")
        node = self.following(update, source)
        if replace(node, updates=self.updates) == self and update.serial < self.serial and len(node.updates) < 2:
            raise older(source, update.serial, self)
        if node == self and own not in update.boxes:
            raise MavsecError(f"{source} has no part for {self.name}; use an update from where that was issued")
        return replace(node, delivers=bool(node.updates))

    def following(self, update: Update, source: str = "the update") -> Self:
        """As `updated`, for an update of its own fleet, and with no refusal."""
        node, own = self.without(update.revoked), self.certificate.node_id
        ground = self.certificate.role == "ground"
        if own in update.boxes:
            told = update.open_part(own, self.update_secret, source)
            if ground:
                strangers = {peer: name for peer, name in node.peer_names.items() if peer not in update.boxes}
                # Its vehicles follow it, so it enters no epoch that leaves one behind, or that a revoked one knows.
                epoch = node.epoch if strangers or node.revoked - update.revoked else told.epoch
                told = replace(told, epoch=epoch, peer_names={**strangers, **told.peer_names})
            node = node.taking(told)
        return replace(node, updates=newest([*node.updates, update])) if ground else node

    def taking(self, told: Part) -> Self:
        """Revocations add up, a later epoch wins, and so does the higher count of each pairing."""
        pairings = {peer: max(self.pairings.get(peer, 0), count) for peer, count in told.pairings.items()}
        pairings = {**self.pairings, **pairings}
        uncounted = set(told.peer_names if told.serial > self.serial else self.peers) - pairings.keys()
        peers = frozenset(uncounted | {peer for peer, count in pairings.items() if count % 2})
        names = {peer: name for peer, name in {**self.peer_names, **told.peer_names}.items() if peer in peers}
        node = replace(self, serial=max(self.serial, told.serial), pairings=pairings, peers=peers, peer_names=names)
        if told.epoch > self.epoch:
            node = replace(node, epoch=told.epoch, psk=told.psk, earlier=())
        if node.psk == told.psk:
            node = replace(node, earlier=epochs.merged(node.psk, *told.earlier, *node.earlier))
        return node.remembering(self).without(told.revoked)

    def as_part(self) -> Part:
        state = self.serial, self.epoch, self.revoked, self.psk, self.pairings, self.peer_names, self.earlier
        return Part(self.certificate.node_id, *state)

    def parts_for(self, vehicle: int) -> bytes:
        """What a ground hands to a vehicle. None of it takes the vehicle past this ground's epoch."""
        usable = (update for update in self.updates if update.epoch < self.epoch or update.is_in(self._epoch))
        return b"".join(update.part_for(vehicle) for update in usable)

    def remembering(self, other: "Node") -> Self:
        """If this is a ground: it can also reach vehicles in the epochs that the other, of its fleet, has known."""
        if self.certificate.role != "ground":
            return self
        known = *self.earlier, epochs.hello_key(other.psk), *other.earlier
        return replace(self, earlier=epochs.merged(self.psk, *known))

    def without(self, revoked: frozenset[int]) -> Self:
        """This node, knowing of these revocations too. If its own is among them, it has no peer."""
        revoked |= self.revoked
        gone = revoked | self.peers if self.certificate.node_id in revoked else revoked
        names = {peer: name for peer, name in self.peer_names.items() if peer not in gone}
        pairings = {peer: count for peer, count in self.pairings.items() if peer not in gone}
        return replace(self, revoked=revoked, peers=self.peers - gone, peer_names=names, pairings=pairings)


def older(source: str, serial: int, node: Node) -> MavsecError:
    return MavsecError(
        f"{source} is older (change {serial}) than what {node.name} has (change {node.serial}); "
        "use the fleet's newest update"
    )


def history(pairings: Mapping[int, int], updates: tuple[Update, ...], delivers: bool) -> dict[str, object]:
    """The fields of a bundle or an answer that the first releases did not have."""
    values = {
        "pairings": [{"id": peer, "count": count} for peer, count in sorted(pairings.items())],
        "updates": [update.fields.values for update in updates],
        "delivers": delivers,
    }
    return {key: value for key, value in values.items() if value}


def standing(public: Fields, secret: Fields, source: str) -> dict[str, Any]:
    """The fields of a Node that updates change."""
    names = secret.names("peers")
    pairings, updates = (public.rows(key) if key in public else [] for key in ("pairings", "updates"))
    return {
        "serial": public.number("serial"),
        "epoch": public.number("epoch", MAX_EPOCH),
        "revoked": public.ids("revoked"),
        "psk": secret.binary("psk"),
        "peers": frozenset(names),
        "peer_names": names,
        "earlier": epochs.from_fields(secret),
        "pairings": {row.number("id"): row.number("count") for row in pairings},
        "updates": tuple(Update.from_fields(row, source) for row in updates),
        "delivers": "delivers" in public and public.flag("delivers"),
    }


def check_key(fleet_key: bytes, certificate: Certificate, private_key: bytes | None) -> None:
    certified = crypto.certified_key(fleet_key, bytes(certificate))
    if private_key is not None and crypto.public_key(private_key) != certified:
        raise ValueError("its private key does not match its certificate")
