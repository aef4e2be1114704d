"""What the commands that enrol a node share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from mavsec import files
from mavsec.cli.commands import _keys
from mavsec.errors import MavsecError
from mavsec.keys import Node, Pending, store
from mavsec.operations.node_keys import Changed, NodeKeys
from mavsec.operations.refusal import Refusal

FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The node's folder: `state` in its configuration.")]
OtherNodeOption = Annotated[bool, typer.Option("--replace", help="Replace another node that is in the folder.")]


def save_request(folder: Path, pending: Pending, out: Path | None, force: bool) -> None:
    out = out or Path(f"{pending.request.name}.request")
    if out.resolve() in ((folder / own).resolve() for own in (store.NODE_FILE, store.PENDING_FILE)):
        raise MavsecError(f"{out} is one of the node's own files; choose another with --out")
    if not force:
        store.refuse_existing(folder / store.PENDING_FILE, out)
    with files.explained("write", out), files.atomic_file(out, mode=files.PUBLIC, overwrite=force) as file:
        file.write(pending.request.to_bytes())
        NodeKeys(folder).request(pending, replace=force)
    typer.echo(f"Take {out} to `mavsec fleet answer`. Its fingerprint is {pending.request.fingerprint}.")


def install(folder: Path, node: Node, replace: bool, force: bool, enrol: Callable[[], str] | None = None) -> None:
    with offering_replace():
        announce(NodeKeys(folder).install(node, replace=replace, force=force, enrol=enrol))


@contextmanager
def offering_replace() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.reason != "replace":
            raise
        raise MavsecError(f"{refusal}; if you mean that, add --replace") from None


def announce(changed: Changed) -> None:
    typer.echo(changed.message)
    for note in changed.notes:
        _keys.warn(note)
    if changed.reload_failure:
        raise MavsecError(changed.reload_failure)
    if changed.reloaded:
        typer.echo("The running gateway has reloaded its keys.")
