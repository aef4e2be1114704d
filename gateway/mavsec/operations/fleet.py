"""What is done with a fleet's master key. The caller stores the changed key before it hands out anything else."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, PublicFleet, Role, store
from mavsec.keys.roster import Member

Witnesses = Mapping[str, Node | PublicFleet]
"""What has heard from the fleet before, by what messages call it. Those of other fleets are passed over."""


@dataclass(frozen=True)
class Revoked:
    member: Member
    new_epoch: bool

    @property
    def advice(self) -> list[str]:
        if self.member.certificate.use != "link":
            return []
        epoch = "A bundle that was issued earlier needs it too, once it is installed, or it cannot link."
        return [f"A node still accepts {self.member.name} until it has the update.", *[epoch] * self.new_epoch]


def pair(role: Role, name: str | None = None, peer_name: str | None = None) -> tuple[Fleet, Node, Node]:
    """A new fleet of two: its master key, the node of this role, and that node's peer."""
    fleet = Fleet.create()
    if role == "air":
        own, peer = fleet.issue_pair(name or "air", peer_name or "ground")
    else:
        peer, own = fleet.issue_pair(peer_name or "air", name or "ground")
    return fleet, own, peer


def revoke(fleet: Fleet, name: str, keep_epoch: bool = False) -> Revoked:
    """A node knows the pre-shared key, so revoking one also begins a new epoch."""
    member = fleet.revoke(name)
    new_epoch = member.certificate.use == "link" and not keep_epoch
    if new_epoch:
        fleet.new_epoch()
    return Revoked(member, new_epoch)


def file_name(fleet: Fleet, ending: str) -> str:
    """For a download, so that two fleets' files differ, and the newest copy is the last by name."""
    return f"fleet-{fleet.fingerprint[:9]}-change-{fleet.serial:04}{ending}"


def nodes_near(master: Path) -> dict[Path, Node]:
    """The nodes in the folders beside the master key's own, where `pair` and `issue` leave them."""
    found = sorted(master.absolute().parent.parent.glob(f"*/{store.NODE_FILE}"))
    return {path.parent: node for path in found if path.is_file() and (node := store.readable_node(path.parent))}


def published_near(master: Path) -> Iterator[tuple[Path, PublicFleet]]:
    """The public files in the master key's folder, which newer copies of it may have written."""
    for path in sorted({store.published(master)[0], *master.parent.glob("fleet*.pub")}):
        try:
            yield path, store.read_key_file(path, PublicFleet.from_bytes)
        except MavsecError:
            continue


def require_current(fleet: Fleet, source: str, witnesses: Witnesses, revoking: bool = False) -> list[str]:
    """Refuses an outdated copy of the master key, whose next update would cut off the nodes that it does not know.

    A copy that lacks only a revocation is mended by making that again. With `revoking`, it gets a note instead.
    """
    notes = []
    for name, witness in witnesses.items():
        if (witness.fleet_key, witness.authority) != fleet.public_keys:
            continue
        if cause := _behind(fleet, witness):
            raise MavsecError(f"{source} is an outdated copy of the master key: {name} {cause}; use the newest copy")
        notes += [
            f"{source} is an outdated copy of the master key: {name} knows that {member.name} is revoked; "
            f"use the newest copy or, if that is lost, revoke {member.name} again"
            for member in fleet.roster
            if member.node_id in witness.revoked and not member.revoked
        ]
    if notes and not revoking:
        raise MavsecError(notes[0])
    return notes


def _behind(fleet: Fleet, witness: Node | PublicFleet) -> str | None:
    if witness.serial > fleet.serial:
        return f"has change {witness.serial} of the fleet, and this copy only change {fleet.serial}"
    known = {*witness.peers, witness.certificate.node_id} if isinstance(witness, Node) else set(witness.signers)
    if any(node_id not in fleet.roster for node_id in known | witness.revoked):
        return "knows a key that this copy never issued"
    if isinstance(witness, Node) and witness.epoch >= fleet.epoch and witness.psk != fleet.psk:
        return "is in an epoch that this copy never began"
    return None
