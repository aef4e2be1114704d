"""Fleet updates that every node must get: those of a revocation, or of a new epoch. An update is no secret."""

import base64
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from mavsec.errors import MavsecError
from mavsec.keys import Node
from mavsec.keys.update import Update
from mavsec.management.status import FarStatus
from mavsec.operations import store
from mavsec.web.refusals import Refusal


class Target(BaseModel):
    name: str
    id: int
    fingerprint: str
    updated: bool = False


class Rollout(BaseModel):
    fleet: str
    reasons: list[str]
    serial: int
    epoch: int
    revoked: list[int] = Field(description="The ids of all keys that the update revokes.")
    nodes: list[Target]
    file_name: str
    update: str = Field(description="In base64.")

    @property
    def waiting(self) -> list[Target]:
        return [node for node in self.nodes if not node.updated]

    def is_held_by(self, node: Node) -> bool:
        return node.serial >= self.serial and node.epoch >= self.epoch and node.revoked.issuperset(self.revoked)


class Rollouts:
    """One for each fleet, until its last node has the update."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "rollouts.json"
        self._lock = threading.Lock()

    def all(self) -> list[Rollout]:
        content = store.read(self._path, rollouts=list) or {"rollouts": []}
        try:
            return list(map(Rollout.model_validate, content["rollouts"]))
        except ValidationError:
            raise MavsecError(f"{self._path} is damaged; remove it") from None

    def find(self, fleet: str) -> Rollout:
        for rollout in self.all():
            if rollout.fleet == fleet:
                return rollout
        raise Refusal("not_found", "no node of this fleet is waiting for an update")

    def record(self, update: Update, file_name: str, reason: str | None) -> None:
        """Every change makes its update the one on offer. One with a `reason` also has every node wait anew."""
        newest = {"file_name": file_name, "update": base64.b64encode(update.to_bytes()).decode()}
        with self._lock:
            rollouts = {each.fleet: each for each in self.all()}
            old = rollouts.get(update.fingerprint)
            if reason and not (old and (old.epoch, frozenset(old.revoked)) == (update.epoch, update.revoked)):
                nodes = [member for member in update.roster or () if member.update_key and not member.revoked]
                rollouts[update.fingerprint] = Rollout(
                    fleet=update.fingerprint,
                    reasons=list(dict.fromkeys([*(old.reasons if old else ()), reason])),
                    serial=update.serial,
                    epoch=update.epoch,
                    revoked=sorted(update.revoked),
                    nodes=[Target(name=n.name, id=n.node_id, fingerprint=n.certificate.fingerprint) for n in nodes],
                    **newest,
                )
            elif old and update.epoch >= old.epoch and update.revoked.issuperset(old.revoked):
                rollouts[update.fingerprint] = old.model_copy(update=newest)
            else:
                return
            self._save(list(rollouts.values()))

    def vouch(self, fleet: str, fingerprint: str) -> None:
        """A person's word for a node that this gateway cannot see."""
        self._mark(lambda rollout: {fingerprint} if rollout.fleet == fleet else set())

    def follow(self, own: Callable[[], Node | None], said: Mapping[int, FarStatus | None]) -> None:
        """Notes the nodes that this gateway can see to have the update. `said` is by node id."""

        def seen(rollout: Rollout) -> set[str]:
            node = own()
            if not (node and node.fleet_fingerprint == rollout.fleet):
                return set()
            current = {
                peer
                for peer, far in said.items()
                if far and far.serial >= rollout.serial and far.epoch >= rollout.epoch
            }
            own_too = {node.certificate.fingerprint} if rollout.is_held_by(node) else set()
            return own_too | {target.fingerprint for target in rollout.nodes if target.id in current}

        self._mark(seen)

    def _mark(self, updated: Callable[[Rollout], set[str]]) -> None:
        with self._lock:
            rollouts, changed = self.all(), False
            for rollout in rollouts:
                fingerprints = updated(rollout)
                for node in rollout.waiting:
                    if node.fingerprint in fingerprints:
                        node.updated = changed = True
            if changed:
                self._save(rollouts)

    def _save(self, rollouts: list[Rollout]) -> None:
        store.write(self._path, {"rollouts": [each.model_dump() for each in rollouts if each.waiting]})
