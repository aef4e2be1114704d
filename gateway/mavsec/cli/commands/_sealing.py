"""What `sign`, `verify`, `seal` and `open` share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from mavsec import files
from mavsec.cli.commands._keys import choose
from mavsec.errors import MavsecError
from mavsec.keys.store import refuse_existing
from mavsec.sealing.signatures import PURPOSES, Purpose
from mavsec.system.interrupts import stopping_like_ctrl_c

SEALED = ".sealed"
SIGNATURE = ".sig"

PurposeOption = Annotated[
    str | None, typer.Option("--as", metavar="log|mission", help="What the file is. Default: told by its ending.")
]

_ENDINGS: dict[str, Purpose] = {
    **dict.fromkeys((".tlog", ".bin", ".ulg", ".log"), "log"),
    **dict.fromkeys((".plan", ".waypoints", ".mission"), "mission"),
}


def purpose_of(path: Path, typed: str | None) -> Purpose:
    if typed is not None:
        return choose("--as", typed, {purpose: purpose for purpose in PURPOSES})
    ending = Path(path.name.lower().removesuffix(SEALED)).suffix
    if ending not in _ENDINGS:
        raise MavsecError(f"the name of {path} does not tell what it is; add --as log or --as mission")
    return _ENDINGS[ending]


def with_ending(path: Path, ending: str) -> Path:
    return path.parent / (path.name + ending)


def open_input(path: Path) -> BinaryIO:
    with files.explained("read", path):
        return open(path, "rb")


@contextmanager
def output(path: Path, *inputs: Path, force: bool, mode: int) -> Iterator[BinaryIO]:
    """A file that appears only when whole, and never in place of one of the command's inputs.

    A request to stop leaves no part of it. What a kill leaves goes at the next run.
    """
    if os.path.realpath(path) in map(os.path.realpath, inputs):
        raise MavsecError(f"{path} is also an input; choose another file with --out")
    files.remove_leftovers(os.path.dirname(os.path.realpath(path)))
    if not force:
        refuse_existing(path)
    with (
        stopping_like_ctrl_c(),
        files.explained("write", path),
        files.atomic_file(path, mode=mode, overwrite=force) as file,
    ):
        yield file
