"""Make the keys for a vehicle and its ground station."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec.cli.commands import _keys
from mavsec.keys import Node, fleet_folder

app = typer.Typer()


@app.command()
def pair(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Gets the folders air, ground and fleet.")],
    lock: _keys.LockOption = False,
    unlocked: _keys.UnlockedOption = False,
    passphrase_file: _keys.PassphraseFileOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace keys that are there, the master key too.")] = False,
) -> None:
    """Make the keys for a vehicle and its ground station."""
    if not (nodes := None if force else _made_before(folder, passphrase_file)):
        passphrase = _keys.new_passphrase(lock, unlocked, passphrase_file)
        nodes = fleet_folder.pair(folder, passphrase=passphrase, overwrite=force)
    air, ground = nodes
    for name, fingerprint, advice in (
        ("air", air.certificate.fingerprint, "copy it to the vehicle's gateway"),
        ("ground", ground.certificate.fingerprint, "copy it to the ground gateway"),
        ("fleet", air.fleet_fingerprint, "the master key: back it up once, and put it on no gateway"),
    ):
        typer.echo(f"{folder / name!s:{len(str(folder)) + 7}}  {fingerprint}  {advice}")


def _made_before(folder: Path, passphrase_file: Path | None) -> tuple[Node, Node] | None:
    """Refuses a folder that holds any other keys, before anyone types a new passphrase."""
    if nodes := fleet_folder.finish_pair(folder, lambda place: _keys.unlocking(place.load, passphrase_file)):
        _keys.warn(f"these keys were made before, and stay; for another vehicle, use `mavsec fleet issue {folder}`")
        return nodes
    fleet_folder.refuse_pair(folder)
    return None
