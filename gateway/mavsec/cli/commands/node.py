"""Show, enrol and update one gateway's keys."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mavsec import files, keys
from mavsec.cli.commands import _keys, _node
from mavsec.cli.options import ForceOption, JsonOption
from mavsec.keys import Node, Pending, store
from mavsec.operations.node_keys import UNMERGED, NodeKeys
from mavsec.system import disk

app = typer.Typer(help="Show, enrol and update one gateway's keys.")


@app.command()
def show(folder: _node.FolderArgument, as_json: JsonOption = False) -> None:
    """Show a node's fingerprints, epoch and peers."""
    node = keys.load_node(folder)
    peers = sorted(node.peer_names.values())
    if as_json:
        state = {"fleet": node.fleet_fingerprint, "epoch": node.epoch, "serial": node.serial, "peers": peers}
        more = {"revoked": sorted(node.revoked), "coprocessor": node.private_key is None}
        typer.echo(json.dumps(_keys.describe(node.name, node.certificate) | state | more, indent=2))
    else:
        typer.echo(
            f"Name         {node.name}\n"
            f"Role         {node.certificate.role}\n"
            f"Fingerprint  {node.certificate.fingerprint}\n"
            f"Fleet        {node.fleet_fingerprint}\n"
            f"Epoch        {node.epoch} (change {node.serial}, {len(node.revoked)} revoked)\n"
            f"Peers        {', '.join(peers) or 'none'}\n"
            f"Expires      {node.certificate.expiry_date}\n"
            f"Private key  {'in the folder' if node.private_key else 'on a coprocessor'}"
        )
    _keys.warn_of_expiry(node.name, node.certificate)
    if node.is_revoked:
        _keys.warn(f"{node.name} is revoked, and links with nobody; install a new node's bundle")
    if node.unmerged:
        _keys.warn(UNMERGED)
    if not disk.is_private(folder / store.NODE_FILE):
        _keys.warn(f"other users have access to {folder / store.NODE_FILE}; {disk.MAKE_PRIVATE}")


@app.command()
def request(
    folder: _node.FolderArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name for this node.")],
    role: _keys.RoleOption,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: ./NAME.request.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Drop an open request, and replace its file.")] = False,
) -> None:
    """Make a private key here, and a request for the fleet to certify it."""
    _node.save_request(folder, Pending.create(name, _keys.choose_role(role)), out, force)


@app.command()
def accept(
    folder: _node.FolderArgument,
    answer: Annotated[Path, typer.Argument(metavar="ANSWER", help="The file from `mavsec fleet answer`.")],
    fingerprint: Annotated[str | None, typer.Option(help="The fingerprint that the fleet showed.")] = None,
    replace: _node.OtherNodeOption = False,
    force: ForceOption = False,
) -> None:
    """Join the fleet that answered this node's request."""
    node = keys.read_key_file(answer, keys.load_pending(folder).accept)
    _keys.compare("the answering fleet", node.fleet_fingerprint, fingerprint, "your fleet showed")
    _node.install(folder, node, replace, force)


@app.command()
def install(
    folder: _node.FolderArgument,
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A node.key, or a bundle from the web page.")],
    replace: _node.OtherNodeOption = False,
    force: ForceOption = False,
) -> None:
    """Check a node's bundle, and put it in a folder."""
    node = keys.load_node(bundle) if bundle.is_dir() else keys.read_key_file(bundle, Node.from_bytes)
    _node.install(folder, node, replace, force)


@app.command()
def update(
    folder: _node.FolderArgument,
    path: Annotated[Path, typer.Argument(metavar="UPDATE", help="The fleet's newest fleet.update.")],
    force: ForceOption = False,
) -> None:
    """Take the fleet's newest peers, revocations and epoch."""
    data = files.read_limited(path, keys.MAX_FILE_SIZE)
    _node.announce(NodeKeys(folder).update(data, str(path), force=force))
