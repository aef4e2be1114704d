"""Sign a flight log or a mission."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec import files, sealing
from mavsec.cli.commands import _keys, _sealing
from mavsec.errors import printable
from mavsec.keys import Key, read_key_file

app = typer.Typer()


@app.command()
def sign(
    path: Annotated[Path, typer.Argument(metavar="FILE")],
    key_file: Annotated[Path, typer.Option("--key", metavar="FILE", help="From `mavsec fleet key`.")],
    purpose: _sealing.PurposeOption = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: FILE.sig.")] = None,
    force: _keys.ReplaceOption = False,
) -> None:
    """Sign a flight log or a mission."""
    key = read_key_file(key_file, Key.from_bytes)
    with _sealing.open_input(path) as file, files.explained("read", path):
        signature = sealing.sign(file, key, _sealing.purpose_of(path, purpose))
    out = out or _sealing.with_ending(path, _sealing.SIGNATURE)
    with _sealing.output(out, path, key_file, force=force, mode=files.PUBLIC) as target:
        target.write(signature)
    typer.echo(printable(f"Signed as {key.name} ({key.certificate.fingerprint}) in {out}."))
    _keys.warn_of_expiry(key.name, key.certificate)
