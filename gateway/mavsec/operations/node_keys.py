"""Changing one gateway's own keys."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mavsec import keys
from mavsec.control import ControlError
from mavsec.errors import MavsecError
from mavsec.keys import Node, Pending, Role, store
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.refusal import Refusal
from mavsec.operations.running import connected, require_disarmed


@dataclass
class Changed:
    node: Node
    notes: list[str] = field(default_factory=list)
    reloaded: bool = False
    """A running gateway has taken the keys."""
    reload_failure: str | None = None
    """Why a running gateway has not. It is no error, since the caller may hold files that cannot be had again."""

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
        changed = Changed(node)
        with self._changing(changed, force):
            self.check(node, replace)
            device = enrol() if enrol else None
            keys.save_node(self.folder, node, overwrite=True)
            if self._file and (device or node.private_key):
                self._file.name_coprocessor(device)
            pending = self.open_request()
            if pending and pending.update_secret == node.update_secret:
                keys.drop_pending(self.folder)
        return changed

    def check(self, node: Node, replace: bool) -> None:
        """Refuses what `install` would, whether or not a vehicle is armed."""
        old = self.node()
        if old and old.certificate == node.certificate:
            node.check_follows(old, "this bundle")
        elif not replace and store.present(self.folder / store.NODE_FILE):
            raise Refusal("replace", _what_is_lost(old, node))

    def update(self, data: bytes, source: str = "the update", *, force: bool = False) -> Changed:
        """Takes the fleet's newest peers, revocations and epoch."""
        try:
            changed = Changed(keys.load_node(self.folder))
        except MavsecError as error:
            raise Refusal("no_keys", str(error)) from None
        with self._changing(changed, force):
            changed.node = keys.update_node(self.folder, data, source)
        return changed

    @contextmanager
    def _changing(self, changed: Changed, force: bool) -> Iterator[None]:
        if self._file and self._file.read().error:
            raise Refusal("bad_settings", "the settings have mistakes, so the keys' place is unknown; mend them first")
        with connected(self._file.path if self._file else self.folder) as gateway:
            require_disarmed(gateway, "new keys can cut its link", force)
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
    foreign = old.fleet_fingerprint != new.fleet_fingerprint
    return (
        f"the new keys are {'from another fleet' if foreign else 'those of another node'}; this gateway already holds "
        f"node {old.name} of fleet {old.fleet_fingerprint}, whose keys would be lost for good"
    )
