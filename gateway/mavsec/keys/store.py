"""Keys on disk. A node is a folder with node.key; a fleet is fleet.key, with fleet.pub and fleet.update beside it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.keys import revocations
from mavsec.keys.credentials import PublicFleet
from mavsec.keys.document import MAX_FILE_SIZE
from mavsec.keys.enrolment import Pending
from mavsec.keys.fleet import Fleet
from mavsec.keys.node import Node

T = TypeVar("T")

NODE_FILE = "node.key"
PENDING_FILE = "request.key"
MASTER_FILE = "fleet.key"
REVOCATIONS_FILE = "revoked.json"
UPDATE_FILE = "fleet.update"
JOURNAL_FILE = "change.json"


def read_key_file(path: str | Path, parse: Callable[[bytes, str], T]) -> T:
    """Reads a file within the size limit, with one of the `from_bytes` methods or the like."""
    return parse(files.read_limited(path, MAX_FILE_SIZE), str(path))


def present(path: Path) -> bool:
    """Unlike Path.exists, this does not take a folder that we may not read for an empty one."""
    with files.explained("read", path), suppress(FileNotFoundError, NotADirectoryError):
        os.stat(path)
        return True
    return False


def refuse_existing(*paths: Path) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise MavsecError(f"{path} already exists; choose another place, or add --force to replace it")


def write_key_file(path: Path, data: bytes, *, overwrite: bool = False, mode: int = files.PRIVATE) -> None:
    if not overwrite:
        refuse_existing(path)
    with files.explained("write", path):
        files.make_folder(path.parent)
        files.write_atomic(path, data, mode=mode, overwrite=overwrite)


def load_node(folder: str | Path) -> Node:
    folder = Path(folder)
    if not present(folder / NODE_FILE):
        raise MavsecError(_why_no_node(folder))
    node = read_key_file(folder / NODE_FILE, Node.from_bytes)
    return node.without(_revocations(folder).get(node.fleet_fingerprint, frozenset()))


def _revocations(folder: str | Path) -> revocations.Revocations:
    """node.key holds its own as well, so damage to this file must not keep a vehicle from linking."""
    try:
        return read_key_file(Path(folder) / REVOCATIONS_FILE, revocations.from_bytes)
    except MavsecError:
        return {}


def _remember(folder: str | Path, *nodes: Node | None) -> None:
    """Comes before node.key is replaced, so that no power cut falls between forgetting and remembering."""
    known = dict(before := _revocations(folder))
    for node in nodes:
        if node and node.revoked:
            known[node.fleet_fingerprint] = known.get(node.fleet_fingerprint, frozenset()) | node.revoked
    if known != before:
        write_key_file(Path(folder) / REVOCATIONS_FILE, revocations.to_bytes(known), overwrite=True)


def _replace_node(folder: str | Path, old: Node | None, node: Node, overwrite: bool = True) -> None:
    _remember(folder, old, node)
    write_key_file(Path(folder) / NODE_FILE, node.to_bytes(), overwrite=overwrite)


def _why_no_node(folder: Path) -> str:
    if folder.is_file():
        return f"{folder} is a file, not a node's folder; name its folder, or use `mavsec node install`"
    if present(folder / PENDING_FILE):
        return f"{folder} is waiting for the fleet's answer; finish with `mavsec node accept`"
    if present(folder / MASTER_FILE):
        return f"{folder} holds the fleet's master key, which belongs on no gateway; name a node's folder"
    if present(folder / "air" / NODE_FILE):
        return f"{folder} holds a pair of nodes; name {folder / 'air'} or {folder / 'ground'}"
    return f"no keys in {folder}; copy a node's folder there, or make two with `mavsec pair DIR`"


def as_installed(folder: str | Path, node: Node) -> Node:
    """The node as `save_node` stores it: with the revocations that the folder knows, and its epoch if that is later.

    Refuses a revoked node, and an older state of the one that is there.
    """
    old, revoked = readable_node(folder), _revocations(folder).get(node.fleet_fingerprint, frozenset())
    if old and old.fleet_fingerprint == node.fleet_fingerprint:
        revoked |= old.revoked
        if old.epoch > node.epoch:
            node = replace(node, epoch=old.epoch, psk=old.psk, earlier=()).remembering(old).remembering(node)
    if node.certificate.node_id in revoked:
        raise MavsecError(f"{node.name} ({node.certificate.fingerprint}) is revoked; issue a new node for this gateway")
    node = node.without(revoked)
    if old and old.certificate == node.certificate:
        node.check_follows(old, "this bundle")
    return node


def save_node(folder: str | Path, node: Node, *, overwrite: bool = False) -> None:
    """Even with `overwrite`, no revocation is undone, and an older state of a node does not replace a newer one."""
    path = Path(folder) / NODE_FILE
    with files.explained("write", path):
        files.make_folder(folder)
        with files.locked(folder):
            if not overwrite:
                refuse_existing(path)
            _replace_node(folder, readable_node(folder), as_installed(folder, node), overwrite)


def update_node(folder: str | Path, update: bytes, source: str = "the update") -> Node:
    """Applies a fleet's update to a stored node. A running gateway needs a reload to see it.

    A ground node keeps the file, to hand it to its vehicles. It is stored first: see `carried_update`.
    """

    def change(old: Node) -> Node:
        node = old.updated(update, source)
        if node.certificate.role == "ground":
            write_key_file(Path(folder) / UPDATE_FILE, update, overwrite=True)
        return node

    return _change_node(folder, change)


def carried_update(folder: str | Path) -> tuple[bytes, Node] | None:
    """The update that a ground node keeps, and the node under it, unless the node has since moved past it.

    That node is ahead of the stored one if the power failed in `update_node`.
    """
    try:
        update = files.read_limited(Path(folder) / UPDATE_FILE, MAX_FILE_SIZE)
        return update, load_node(folder).updated(update)
    except MavsecError:
        return None


def shut_out(folder: str | Path, node_id: int) -> Node:
    """Revokes a key at this node alone, ahead of the fleet's update. The epoch stays, and so do its other links."""
    return _change_node(folder, lambda old: old.without(frozenset([node_id])))


def _change_node(folder: str | Path, change: Callable[[Node], Node]) -> Node:
    with files.explained("open", folder), files.locked(folder):
        old = load_node(folder)
        node = change(old)
        if node != old:
            _replace_node(folder, old, node)
        else:
            _remember(folder, node)
        return node


def readable_node(folder: str | Path) -> Node | None:
    try:
        return load_node(folder)
    except MavsecError:
        return None


def load_pending(folder: str | Path) -> Pending:
    path = Path(folder) / PENDING_FILE
    if not present(path):
        raise MavsecError(f"{folder} has no open request; make one with `mavsec node request`")
    return read_key_file(path, Pending.from_bytes)


def save_pending(folder: str | Path, pending: Pending, *, overwrite: bool = False) -> None:
    """A node that is already in the folder stays, and keeps working, until the answer is accepted."""
    write_key_file(Path(folder) / PENDING_FILE, pending.to_bytes(), overwrite=overwrite)


def drop_pending(folder: str | Path) -> None:
    with files.explained("remove", Path(folder) / PENDING_FILE):
        (Path(folder) / PENDING_FILE).unlink(missing_ok=True)
        files.sync_folder(folder)


def find_master(path: Path) -> Path:
    """The master key's file, given it or its folder. A folder from `pair` will do as well."""
    for candidate in (path, path / MASTER_FILE, path / "fleet" / MASTER_FILE):
        if present(candidate) and candidate.is_file():
            return candidate
    raise MavsecError(f"no master key in {path}; name the fleet's folder, or make one with `mavsec fleet create`")


def load_fleet(master: Path, passphrase: str | None = None) -> Fleet:
    return read_key_file(master, partial(Fleet.from_bytes, passphrase=passphrase))


def load_public_fleet(path: str | Path) -> PublicFleet:
    """From the fleet's public file, its folder, or the folder of any of its nodes."""
    path = Path(path)
    if present(path / NODE_FILE):
        node = load_node(path)
        return PublicFleet(node.fleet_key, node.authority, node.serial, node.revoked, {})
    if path.is_dir():
        path = published(path / MASTER_FILE)[0]
    return read_key_file(path, PublicFleet.from_bytes)


def beside(key: Path, ending: str) -> Path:
    return key.parent / (key.name.removesuffix(".key") + ending)


def published(master: Path) -> tuple[Path, Path]:
    """Where a master key's public file and update go."""
    return beside(master, ".pub"), beside(master, ".update")


def save_fleet(master: Path, fleet: Fleet, passphrase: str | None = None, *, overwrite: bool = False) -> None:
    write_key_file(master, fleet.to_bytes(passphrase), overwrite=overwrite)
    publish(master, fleet)


def publish(master: Path, fleet: Fleet) -> None:
    for path, data in zip(published(master), (fleet.public(), fleet.update()), strict=True):
        write_key_file(path, data, overwrite=True, mode=files.PUBLIC)


def pair(folder: str | Path, *, passphrase: str | None = None, overwrite: bool = False) -> tuple[Node, Node]:
    """Makes a fleet in `folder`/fleet, and its first nodes in `folder`/air and `folder`/ground."""
    folder = Path(folder)
    master = folder / "fleet" / MASTER_FILE
    if not overwrite:
        refuse_existing(master, folder / "air" / NODE_FILE, folder / "ground" / NODE_FILE)
    fleet = Fleet.create()
    air, ground = fleet.issue_pair()
    save_fleet(master, fleet, passphrase, overwrite=overwrite)
    for node in (air, ground):
        save_node(folder / node.name, node, overwrite=overwrite)
    return air, ground
