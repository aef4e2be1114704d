"""Key files on disk, and a node's folder. All that a node knows is in its node.key, so one write changes it whole."""

import glob
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TypeVar

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.keys import revocations
from mavsec.keys.credentials import PublicFleet
from mavsec.keys.document import MAX_FILE_SIZE
from mavsec.keys.enrolment import Pending
from mavsec.keys.node import Node, older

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
        sweep(path)
        files.write_atomic(path, data, mode=mode, overwrite=overwrite)


def remove_key_file(path: Path) -> None:
    sweep(path)
    if present(path):
        with files.explained("remove", path):
            path.unlink(missing_ok=True)
            files.sync_folder(path.parent)


def sweep(path: Path) -> None:
    """Removes what a killed writer of this file left beside it, which may hold a private key."""
    path = Path(os.path.realpath(path))
    with suppress(OSError):
        for leftover in path.parent.glob(f".{glob.escape(path.name[:40])}.????????.partial"):
            leftover.unlink()


def load_node(folder: str | Path) -> Node:
    folder = Path(folder)
    if not present(folder / NODE_FILE):
        raise MavsecError(_why_no_node(folder))
    node = read_key_file(folder / NODE_FILE, Node.from_bytes)
    if node.certificate.role == "ground" and not node.updates:  # earlier releases kept its update beside it
        with suppress(MavsecError):
            node = read_key_file(folder / UPDATE_FILE, node.updated)
    return node.without(_revocations(folder).get(node.fleet_fingerprint, frozenset()))


def _revocations(folder: str | Path) -> revocations.Revocations:
    """node.key holds its own as well, so damage to this file must not keep a vehicle from linking."""
    try:
        return read_key_file(Path(folder) / REVOCATIONS_FILE, revocations.from_bytes)
    except MavsecError:
        return {}


def _remember(folder: str | Path, node: Node | None) -> None:
    """For the old node it comes before node.key is replaced, so that no power cut can forget a revocation."""
    known = dict(before := _revocations(folder))
    if node and node.revoked:
        known[node.fleet_fingerprint] = known.get(node.fleet_fingerprint, frozenset()) | node.revoked
    if known != before:
        write_key_file(Path(folder) / REVOCATIONS_FILE, revocations.to_bytes(known), overwrite=True)


def _replace_node(folder: str | Path, old: Node | None, node: Node, overwrite: bool = True) -> None:
    if len(data := node.to_bytes()) > MAX_FILE_SIZE:
        raise MavsecError(f"{node.name} cannot keep so many unmerged updates; merge them with `mavsec fleet merge`")
    _remember(folder, old)
    write_key_file(Path(folder) / NODE_FILE, data, overwrite=overwrite)
    with suppress(MavsecError):  # the change has happened, and node.key holds these too
        _remember(folder, node)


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
    """The node as `save_node` stores it: with the revocations and updates that the folder has, and its later epoch.

    Refuses a revoked node, and an older state of the one that is there.
    """
    old, revoked = readable_node(folder), _revocations(folder).get(node.fleet_fingerprint, frozenset())
    if old and old.fleet_fingerprint == node.fleet_fingerprint:
        if old.certificate == node.certificate:
            if node.serial < old.serial:
                raise older("this bundle", node.serial, old)
            node = node.taking(old.as_part())
        node = reduce(Node.following, old.updates, node).without(old.revoked)
        if old.epoch > node.epoch:
            node = replace(node, epoch=old.epoch, psk=old.psk, earlier=()).remembering(old).remembering(node)
        node = replace(node, delivers=node.delivers or (old.delivers and bool(node.updates)))
    if (node := node.without(revoked)).is_revoked:
        raise MavsecError(f"{node.name} ({node.certificate.fingerprint}) is revoked; issue a new node for this gateway")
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
    """Applies a fleet's update to a stored node. A running gateway needs a reload to see it."""
    return change_node(folder, lambda old: old.updated(update, source))


def shut_out(folder: str | Path, node_id: int) -> Node:
    """Revokes a key at this node alone, ahead of the fleet's update. The epoch stays, and so do its other links."""
    return change_node(folder, lambda old: old.without(frozenset([node_id])))


def change_node(folder: str | Path, change: Callable[[Node], Node]) -> Node:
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
    remove_key_file(Path(folder) / PENDING_FILE)


def load_public_fleet(path: str | Path) -> PublicFleet:
    """From the fleet's public file, its folder, or the folder of any of its nodes."""
    path = Path(path)
    if present(path / NODE_FILE):
        node = load_node(path)
        return PublicFleet(node.fleet_key, node.authority, node.serial, node.revoked, {})
    if path.is_dir():
        path = beside(path / MASTER_FILE, ".pub")
    return read_key_file(path, PublicFleet.from_bytes)


def beside(key: Path, ending: str) -> Path:
    return key.parent / (key.name.removesuffix(".key") + ending)
