"""Decrypt a sealed file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from mavsec import files, sealing
from mavsec.cli.commands import _keys, _sealing
from mavsec.errors import MavsecError, printable
from mavsec.keys import Key, read_key_file

app = typer.Typer()


@app.command()
def open_sealed(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="It may be a pipe, such as /dev/stdin.")],
    key_file: Annotated[Path, typer.Option("--key", metavar="FILE", help="The sealing key.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: FILE without .sealed.")] = None,
    recover: Annotated[
        bool, typer.Option("--recover", help="Keep what comes before a cut or damage. Default name: NAME.recovered.*")
    ] = False,
    force: _keys.ReplaceOption = False,
) -> None:
    """Decrypt a sealed file. Nothing is written unless all of it is authentic, or you ask to recover."""
    key = read_key_file(key_file, Key.from_bytes)
    with _sealing.open_input(path) as file:
        out = out or _default_output(path, recover)
        with _sealing.output(out, path, key_file, force=force, mode=files.PRIVATE) as target:
            fault = _copy(sealing.read_chunks(file, key, str(path)), target, recover)
            size = target.tell()
    if fault:
        _keys.warn(printable(f"{fault}; {out} is incomplete"))
    typer.echo(printable(f"{'Recovered' if fault else 'Opened'} {size:,} bytes into {out}."))


def _copy(chunks: Iterator[bytes], target: BinaryIO, recover: bool) -> sealing.BrokenFileError | None:
    """Returns the fault that a recovery stopped at."""
    try:
        target.writelines(chunks)
    except sealing.BrokenFileError as fault:
        if not target.tell():
            raise MavsecError(f"{fault}; nothing comes before that, so nothing can be recovered") from None
        if not recover:
            raise MavsecError(f"{fault}; add --recover to keep the {target.tell():,} bytes before that") from None
        return fault
    return None


def _default_output(path: Path, recover: bool) -> Path:
    if path.suffix.lower() != _sealing.SEALED:
        raise MavsecError(f"the name of {path} does not end in {_sealing.SEALED}; name the result with --out")
    plain = path.with_suffix("")
    return plain.with_name(f"{plain.stem}.recovered{plain.suffix}") if recover else plain
