"""Changing one gateway's own keys."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from mavsec import keys
from mavsec.control import ControlError
from mavsec.errors import MavsecError
from mavsec.keys import Node, Pending, Role, store
from mavsec.keys.update import Update
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.refusal import Refusal
from mavsec.operations.running import connected, require_disarmed

UNMERGED = (
    "the fleet was changed in two places: every revocation is in force here, but some nodes may not link until the "
    "changes are merged; open the master key under Keys on this gateway's page, or run `mavsec fleet merge`"
)


@dataclass
class Changed:
    node: Node
    notes: list[str] = field(default_factory=list)
    reloaded: bool = False
    """A running gateway has taken the keys."""
    reload_failure: str | None = None
    """Why a running gateway has not. It is no error, since the keys are stored."""

    @property
    def message(self) -> str:
        node, peers = self.node, ", ".join(sorted(self.node.peer_names.values())) or "none"
        return (
            f"{node.name} ({node.certificate.fingerprint}) is in epoch {node.epoch} of fleet {node.fleet_fingerprint}. "
            f"Peers: {peers}."
        )


class NodeKeys:
    """A node's folder. With `file`, the settings follow the keys to and from a coprocessor."""

    def __init__(self, folder: Path, file: ConfigFile | None = None) -> None:
        self.folder, self._file = folder, file

    @classmethod
    def of(cls, file: ConfigFile) -> Self:
        return cls(file.keys_folder(), file)

    def node(self) -> Node | None:
        """None if there are no keys, or they cannot be read. It holds the private key: never hand it on whole."""
        return store.readable_node(self.folder)

    def open_request(self) -> Pending | None:
        with suppress(MavsecError):
            return keys.load_pending(self.folder)
        return None

    def require_no_request(self, replace: bool) -> None:
        if not replace and self.open_request():
            raise Refusal("replace", "a request is still open, and its answer would no longer fit")

    def request(self, pending: Pending, replace: bool = False) -> None:
        """The present keys go on working until the answer is installed."""
        self.require_no_request(replace)
        keys.save_pending(self.folder, pending, overwrite=True)

    def read_bundle(self, data: bytes, source: str, role: Role | None = None) -> Node:
        """`role` is the end that the user means this gateway to be."""
        node = Node.from_bytes(data, source)
        if role not in (None, node.certificate.role):
            raise MavsecError(f"{source} is for the {node.certificate.role} end, not the {role} end")
        if node.private_key is None and self._file and self._file.read().config.node.coprocessor is None:
            raise MavsecError(f"the private key of {node.name} is on a coprocessor; name its device in the settings")
        return node

    def install(
        self, node: Node, *, replace: bool = False, force: bool = False, enrol: Callable[[], str] | None = None
    ) -> Changed:
        """`enrol` finishes the key on a coprocessor, once nothing else stands in the way, and returns its device."""
        old, changed = self.node(), Changed(store.as_installed(self.folder, node))
        changed.notes += _remarks(old, node, changed.node)
        with self._changing(changed, force):
            if not (replace or (old and old.certificate == node.certificate)) and self._holds_keys():
                raise Refusal("replace", _what_is_lost(old, node))
            device = enrol() if enrol else None
            keys.save_node(self.folder, node, overwrite=True)
            if self._file and (device or node.private_key):
                self._file.name_coprocessor(device)
            pending = self.open_request()
            if pending and pending.update_secret == node.update_secret:
                keys.drop_pending(self.folder)
        return changed

    def update(self, data: bytes, source: str = "the update", *, force: bool = False) -> Changed:
        """Takes the fleet's newest peers, revocations and epoch."""
        try:
            old = keys.load_node(self.folder)
        except MavsecError as error:
            raise Refusal("no_keys", str(error)) from None
        with self._changing(changed := Changed(old.updated(data, source)), force, old):
            changed.node = keys.update_node(self.folder, data, source)
        if changed.node.epoch != old.epoch and changed.node.peers:
            changed.notes.append("this is a new epoch, so a peer links only once it has this update too")
        if changed.node.unmerged:
            changed.notes.append(UNMERGED)
        return changed

    def follow(self, update: Update, force: bool, first: Callable[[], None]) -> Changed:
        """Takes a change that is being made at this gateway, even its own revocation.

        `first` is called once nothing stands in the way.
        """
        old = keys.load_node(self.folder)

        def change(node: Node) -> Node:
            new = node.following(update)
            return replace(new, delivers=bool(new.updates)) if new != node else node

        changed = Changed(change(old))
        if changed.node == old:
            first()
            return changed
        with self._changing(changed, force, old):
            first()
            changed.node = store.change_node(self.folder, change)
        return changed

    def shut_out(self, node_id: int, name: str) -> str | None:
        """Ends this gateway's link with a node that was just revoked, and says what came of that, if it is a peer.

        Its epoch waits for the update, so its other peers stay. A failure is no error, since the revocation stands.
        """
        node = self.node()
        if node and node.certificate.node_id == node_id:
            return f"{node.name} is this gateway itself. It links with its peers until they have the update."
        if node is None or node_id not in node.peers:
            return None
        changed = Changed(node.without(frozenset([node_id])))
        try:
            with self._changing(changed, False, node):
                store.shut_out(self.folder, node_id)
        except MavsecError as error:
            cause = "a vehicle is armed" if isinstance(error, Refusal) and error.reason == "armed" else str(error)
            return f"{node.name} keeps its link with {name} until you apply the update, because {cause}."
        return changed.reload_failure or f"{node.name} has ended any link with {name}, and refuses it from now on."

    def _holds_keys(self) -> bool:
        return store.present(self.folder / store.NODE_FILE)

    @contextmanager
    def _changing(self, changed: Changed, force: bool, old: Node | None = None) -> Iterator[None]:
        """With `old`, the node stays who it is, so only the links that the change can cut need to be disarmed."""
        if self._file and self._file.read().error:
            raise Refusal("bad_settings", "the settings have mistakes, so the keys' place is unknown; mend them first")
        with connected(self._file.path if self._file else self.folder) as gateway:
            new, danger = changed.node, "new keys can cut its link"
            if old:
                peers = old.peers - new.peers if new.psk == old.psk else old.peers
                require_disarmed(gateway, danger, force, peers=peers, revoked=new.revoked)
            else:
                require_disarmed(gateway, danger, force)
            yield
            if gateway:
                try:
                    gateway.reload(force)
                    changed.reloaded = True
                except ControlError as error:
                    changed.reload_failure = f"the keys are stored, but the running gateway keeps its old ones: {error}"


def _what_is_lost(old: Node | None, new: Node) -> str:
    if old is None:
        return "this gateway has keys that cannot be read, and they would be lost for good"
    if old.fleet_fingerprint != new.fleet_fingerprint:
        whose = "from another fleet"
    elif old.certificate.role != new.certificate.role:
        whose = f"those of another node, {new.name}, for the other end of the link ({new.certificate.role})"
    else:
        whose = f"those of another node, {new.name}"
    return (
        f"the new keys are {whose}; this gateway already holds node {old.name} ({old.certificate.role}) "
        f"of fleet {old.fleet_fingerprint}, whose keys would be lost for good"
    )


def _remarks(old: Node | None, bundle: Node, installed: Node) -> Iterator[str]:
    if old and old.certificate.role != bundle.certificate.role:
        yield (
            f"these keys are for the other end: this gateway was {old.name}, the {old.certificate.role} end, "
            f"and is now the {bundle.certificate.role} end"
        )
    if (installed.epoch, installed.revoked) != (bundle.epoch, bundle.revoked):
        yield (
            f"{bundle.name} was issued before a revocation or an epoch that this gateway knows, and those stay in "
            "force; apply the fleet's newest update, to bring its peers up to date too"
        )
