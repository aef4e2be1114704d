"""A gateway's keys: who it is, and what its fleet last told it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from mavsec import crypto
from mavsec.errors import MavsecError
from mavsec.handshake import Handshaker
from mavsec.keys import authority, document, epochs
from mavsec.keys.certificate import MAX_EPOCH, Certificate
from mavsec.keys.document import Fields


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

    @property
    def fleet_fingerprint(self) -> str:
        return authority.fleet_fingerprint(self.fleet_key, self.authority)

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
                **standing(fields, fields),
            )
            if node.certificate.use != "link":
                raise ValueError("its certificate is not for a link")
            check_key(node.fleet_key, node.certificate, node.private_key)
            return node

    def updated(self, data: bytes, source: str = "the update") -> Self:
        """This node after its fleet's update. An update that it already has changes nothing."""
        with document.reading(document.UPDATE, data, source) as fields:
            signer = authority.signer(fields, source)
            if signer != (self.fleet_key, self.authority):
                raise MavsecError(
                    f"{source} is from fleet {authority.fleet_fingerprint(*signer)}, and {self.name} belongs to "
                    f"{self.fleet_fingerprint}; use its own fleet's update"
                )
            if self.certificate.node_id in fields.ids("revoked"):
                raise MavsecError(f"{source} revokes {self.name}; issue a new node for this gateway")
            boxes = {row.number("id"): row for row in fields.rows("nodes")}
            if self.certificate.node_id not in boxes:
                raise MavsecError(f"{source} has no part for {self.name}; make one with the newest master key")
            secret = authority.unseal(boxes[self.certificate.node_id].binary("sealed", None), self.update_secret)
            node = replace(self, **standing(fields, secret)).remembering(self)
        node.check_follows(self, source)
        for peer in self.peers - node.revoked - boxes.keys():
            raise MavsecError(
                f"{source} would cut off {self.peer_names.get(peer, 'a peer')}, which it does not know, so it comes "
                "from an outdated copy of the master key; repeat the change with the newest copy"
            )
        return node

    def remembering(self, other: "Node") -> Self:
        """If this is a ground: it can also reach vehicles in the epochs that the other, of its fleet, has known."""
        if self.certificate.role != "ground":
            return self
        known = *self.earlier, epochs.hello_key(other.psk), *other.earlier
        return replace(self, earlier=epochs.merged(self.psk, *known))

    def without(self, revoked: frozenset[int]) -> Self:
        """This node, knowing of these revocations too."""
        names = {peer: name for peer, name in self.peer_names.items() if peer not in revoked}
        return replace(self, revoked=self.revoked | revoked, peers=self.peers - revoked, peer_names=names)

    def check_follows(self, old: "Node", source: str) -> None:
        """Refuses to go back: to an earlier state, an earlier pre-shared key, or fewer revocations."""
        if self.serial < old.serial:
            raise MavsecError(
                f"{source} is older (change {self.serial}) than what {old.name} has (change {old.serial}); "
                "use the fleet's newest update"
            )
        if (
            self.epoch < old.epoch
            or not self.revoked >= old.revoked
            or (self.epoch == old.epoch and self.psk != old.psk)
            or (self.serial == old.serial and (self.epoch, self.peers) != (old.epoch, old.peers))
        ):
            raise MavsecError(
                f"{source} contradicts what {old.name} has, so it is old or comes from an outdated copy of the master "
                "key; use the newest copy's update"
            )


def standing(public: Fields, secret: Fields) -> dict[str, Any]:
    """The fields of a Node that an update replaces."""
    names = secret.names("peers")
    return {
        "serial": public.number("serial"),
        "epoch": public.number("epoch", MAX_EPOCH),
        "revoked": public.ids("revoked"),
        "psk": secret.binary("psk"),
        "peers": frozenset(names),
        "peer_names": names,
        "earlier": epochs.from_fields(secret),
    }


def check_key(fleet_key: bytes, certificate: Certificate, private_key: bytes | None) -> None:
    certified = crypto.certified_key(fleet_key, bytes(certificate))
    if private_key is not None and crypto.public_key(private_key) != certified:
        raise ValueError("its private key does not match its certificate")
