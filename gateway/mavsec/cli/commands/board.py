"""Write the file for a board that is a whole gateway."""

from pathlib import Path
from typing import Annotated

import typer

from mavsec import files
from mavsec.errors import MavsecError

app = typer.Typer()


@app.command()
def board(
    target: Annotated[Path, typer.Argument(metavar="FILE.uf2", help="The file to write. It is a secret.")],
    node: Annotated[Path, typer.Option(metavar="PATH", help="A node's folder from `mavsec pair`, or its bundle.")],
    update: Annotated[Path | None, typer.Option(metavar="FILE", help="The fleet's newest update.")] = None,
    model: Annotated[
        str, typer.Option("--model", metavar="BOARD", help="pico2, xiao or zero. Only their lights differ.")
    ] = "pico2",
    radio: Annotated[str, typer.Option(metavar="MODEL", help="The radio's model, such as sik or srf.")] = "sik",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting of the radio, as baud=115200. May be repeated."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file.")] = False,
) -> None:
    """Write one file with the firmware, a node's keys and its settings, to drop on an RP2350 board's drive."""
    from mavsec import keys
    from mavsec.board.provision import MODELS
    from mavsec.keys import store
    from mavsec.operations.board import advice, make_file
    from mavsec.operations.far import assignments

    if target.suffix.lower() != ".uf2":
        raise MavsecError(
            f"name a file that ends in .uf2, such as {target / 'air.uf2' if target.is_dir() else 'air.uf2'}"
        )
    if not (known := [each for each in MODELS if each == model.lower()]):
        raise MavsecError(f"--model must be one of {', '.join(MODELS)}")
    own = keys.load_node(node) if node.is_dir() else keys.read_key_file(node, keys.Node.from_bytes)
    if update:
        own = own.updated(files.read_limited(update, keys.MAX_FILE_SIZE), str(update))
    content = make_file(own, known[0], radio, assignments(settings or ()))
    if (target.parent / "INFO_UF2.TXT").exists():  # the board's own drive, which has no renaming and then vanishes
        with files.explained("write", target):
            target.write_bytes(content)
        return typer.echo(f"Flashed {own.name}. {' '.join(advice(own)[2:])}")
    store.write_key_file(target, content, overwrite=force)
    typer.echo("\n".join([f"Wrote {target}.", *advice(own)]))
