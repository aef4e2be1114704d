"""Encrypt a file for the holder of a sealing key."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from mavsec import files, sealing
from mavsec.cli.commands import _keys, _sealing
from mavsec.errors import printable

app = typer.Typer()


@app.command()
def seal(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="It may be a pipe, such as /dev/stdin.")],
    to: Annotated[Path, typer.Option(metavar="FILE", help="The .pub file of a sealing key.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: FILE.sealed.")] = None,
    force: _keys.ReplaceOption = False,
) -> None:
    """Encrypt a file for the holder of a sealing key. The original stays."""
    recipient = sealing.load_recipient(to)
    out = out or _sealing.with_ending(path, _sealing.SEALED)
    with (
        _sealing.open_input(path) as file,
        _sealing.output(out, path, to, force=force, mode=files.PUBLIC) as target,
        sealing.Writer(target, recipient) as writer,
    ):
        shutil.copyfileobj(file, writer)
    typer.echo(printable(f"Sealed for {recipient.name} ({recipient.certificate.fingerprint}) in {out}."))
    _keys.warn_of_expiry(recipient.name, recipient.certificate)
