"""Check who signed a flight log or a mission."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec import files, keys, sealing
from mavsec.cli.commands import _keys, _sealing
from mavsec.errors import printable

app = typer.Typer()


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(metavar="FILE")],
    fleet_path: Annotated[Path, typer.Option("--fleet", metavar="PATH", help="fleet.pub, or a node's folder.")],
    purpose: _sealing.PurposeOption = None,
    signature: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: FILE.sig.")] = None,
) -> None:
    """Check who signed a flight log or a mission. Exits 0 only for a good signature."""
    fleet = keys.load_public_fleet(fleet_path)
    signature = signature or _sealing.with_ending(path, _sealing.SIGNATURE)
    with _sealing.open_input(path) as file, files.explained("read", path):
        kind = _sealing.purpose_of(path, purpose)
        data = files.read_limited(signature, keys.MAX_FILE_SIZE)
        signer = sealing.verify(file, data, fleet, kind, source=str(path), signature_source=str(signature))
    name = signer.name or "a key"
    typer.echo(printable(f"Good: {path} is a {kind} signed by {name} ({signer.certificate.fingerprint})."))
    typer.echo(printable(f"Checked against fleet {fleet.fingerprint} as of its change {fleet.serial}."))
    _keys.warn_of_expiry(name, signer.certificate)
