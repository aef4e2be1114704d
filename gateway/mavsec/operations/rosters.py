"""What a gateway's page keeps of the fleets that are run from it. None of it is of use without the master key.

A ground's own roster is in its node.key, so there a change and its effect on the gateway are one write.
"""

import hashlib
import json
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.secret import Aead

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, document, store
from mavsec.keys.outbox import Outbox, Unsaved
from mavsec.keys.update import Update, newest
from mavsec.operations.fleet import Keeper
from mavsec.operations.node_keys import Changed, NodeKeys


class Rosters:
    """One caller at a time may change it."""

    def __init__(self, folder: Path, node_keys: NodeKeys) -> None:
        self._folder, self._node_keys = folder / "fleets", node_keys
        self._proposal = self._folder / "proposal.json"
        self.outbox = Outbox(self._folder / "unsaved.json")

    def all(self) -> dict[str, tuple[Update, ...]]:
        """The newest updates, by the fleet's fingerprint. This gateway's own fleet comes first."""
        node = self._node_keys.node()
        found = list(node.updates if node else ())
        for path in sorted(self._folder.glob("*.roster")):
            with suppress(MavsecError):
                found.append(store.read_key_file(path, Update.from_bytes))
        fleets = sorted({each.fingerprint for each in found}, key=lambda f: not (node and node.fleet_fingerprint == f))
        return {fleet: newest(each for each in found if each.fingerprint == fleet) for fleet in fleets}

    def unsaved(self) -> list[Unsaved]:
        updates = [update for updates in self.all().values() for update in updates]
        live = {member.certificate for update in updates for member in update.roster or ()}
        revoked = {node_id for update in updates for node_id in update.revoked}
        return [x for x in self.outbox.all() if x.certificate in live and x.certificate.node_id not in revoked]

    def open(self, fleet: Fleet) -> Keeper:
        for update in self.all().get(fleet.fingerprint, ()):
            fleet.merge(update)
        node = self._node_keys.node()
        return Keeper(fleet, self.outbox, {"this gateway": node} if node else {})

    def save(self, fleet: Fleet, *issued: bytes, force: bool = False) -> Changed | None:
        """Stores the fleet's roster, and applies it if this gateway is one of its nodes."""
        update, node = Update.from_bytes(fleet.update()), self._node_keys.node()
        own = node if node and node.fleet_fingerprint == fleet.fingerprint else None
        ground = own and own.certificate.role == "ground"
        path = self._folder / f"{fleet.fingerprint}.roster"
        keep = partial(store.write_key_file, path, update.to_bytes(), overwrite=True, mode=files.PUBLIC)

        def first() -> None:
            self.outbox.put(fleet, *issued)
            if not ground:
                keep()

        changed = self._node_keys.follow(update, force, first) if own else None
        if not own:
            first()
        elif ground:
            with suppress(MavsecError):  # the change has happened, and this is a spare
                keep()
        return changed

    def propose(self, fleet: Fleet, master: bytes, own: Node, peer: Node) -> None:
        """Keeps this gateway's keys in a new fleet where only `master`, the file, can get them out."""
        with suppress(MavsecError), self._reading_proposal() as fields:
            if (dropped := fields.text("fleet")) not in self.all():
                self.outbox.drop(*(each.certificate for each in self.outbox.all() if each.fleet == dropped))
        self.outbox.put(fleet, peer.to_bytes())
        secrets = document.canonical({"node": own.to_bytes().decode(), "update": fleet.update().decode()})
        values = {"fleet": fleet.fingerprint, "sealed": bytes(Aead(_proof(master, "")[1]).encrypt(secrets))}
        store.write_key_file(self._proposal, document.write(document.PROPOSAL, values), overwrite=True)

    def accept(self, master: bytes, source: str, *, replace: bool, force: bool) -> Changed:
        """Lets the proposed fleet take effect, given a saved copy of its master key."""
        fleet, key = _proof(master, source)
        if (node := self._node_keys.node()) and node.fleet_fingerprint == fleet:
            return Changed(node)
        try:
            with self._reading_proposal() as fields:
                secrets = document.Fields(json.loads(Aead(key).decrypt(fields.binary("sealed", None))))
        except (MavsecError, CryptoError):
            raise MavsecError(f"{source} is not the master key that was last made here; make the keys again") from None
        node = Node.from_bytes(secrets.text("node").encode())
        store.write_key_file(self._folder / f"{fleet}.roster", secrets.text("update").encode(), overwrite=True)
        changed = self._node_keys.install(node, replace=replace, force=force)
        store.remove_key_file(self._proposal)
        return changed

    def _reading_proposal(self) -> AbstractContextManager[document.Fields]:
        data = files.read_limited(self._proposal, document.MAX_FILE_SIZE)
        return document.reading(document.PROPOSAL, data, str(self._proposal))


def _proof(master: bytes, source: str) -> tuple[str, bytes]:
    """The fleet's fingerprint, and a key that only the whole file gives."""
    with document.reading(document.MASTER, master, source) as fields:
        return fields.text("fleet"), hashlib.sha256(b"mavsec proposal 1" + document.canonical(fields.values)).digest()
