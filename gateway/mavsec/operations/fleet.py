"""What is done with a fleet's master key. The caller stores the changed key before it hands out anything else."""

from dataclasses import dataclass

from mavsec.keys import Fleet, Node, Role
from mavsec.keys.roster import Member


@dataclass(frozen=True)
class Revoked:
    member: Member
    new_epoch: bool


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
