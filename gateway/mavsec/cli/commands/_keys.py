"""What the commands for keys share: options, and the questions that they ask."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from time import time
from typing import Annotated, TypeVar

import typer

from mavsec import files
from mavsec.errors import MavsecError
from mavsec.keys import Certificate
from mavsec.keys.certificate import ROLES, Role, same_fingerprint
from mavsec.keys.passphrase import MAX_LENGTH, PassphraseError, check_passphrase

T = TypeVar("T")

ReplaceOption = Annotated[bool, typer.Option("--force", help="Replace a file that is already there.")]
RoleOption = Annotated[str, typer.Option("--role", metavar="air|ground", help="Which end of the link it is.")]
LockOption = Annotated[bool, typer.Option("--passphrase", help="Insist on a passphrase for the master key.")]
UnlockedOption = Annotated[bool, typer.Option("--no-passphrase", help="Store the master key without a passphrase.")]
PassphraseFileOption = Annotated[
    Path | None,
    typer.Option(
        "--passphrase-file",
        envvar="MAVSEC_PASSPHRASE_FILE",
        metavar="FILE",
        help="Take the master key's passphrase from this file's first line.",
    ),
]


def choose(option: str, typed: str, choices: Mapping[str, T]) -> T:
    if typed.strip().lower() not in choices:
        raise MavsecError(f"{option} cannot be {typed!r}; use {' or '.join(choices)}")
    return choices[typed.strip().lower()]


def choose_role(typed: str) -> Role:
    return choose("--role", typed, {role: role for role in ROLES})


def interactive() -> bool:
    return sys.stdin.isatty()


def ask_passphrase(file: Path | None, *, new: bool = False, option: str = "--passphrase-file") -> str:
    if file is not None:
        try:
            text = files.read_limited(file, 4 * MAX_LENGTH + 8).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise MavsecError(f"{file} is not UTF-8 text; save it as UTF-8") from None
        if not text.strip():
            raise MavsecError(f"{file} is empty; write the passphrase in it")
        return text.strip().splitlines()[0]
    if not interactive():
        raise MavsecError(f"a passphrase is needed, and there is no terminal to ask at; give {option}")
    if new:
        return _ask_new("New passphrase", optional=False)
    return str(typer.prompt("Passphrase of the master key", hide_input=True, err=True))


def _ask_new(question: str, optional: bool) -> str:
    while True:
        typed = str(typer.prompt(question, "", hide_input=True, show_default=False, err=True))
        if optional and not typed.strip():
            if typer.confirm(
                "Whoever gets the file could then issue keys for your fleet. Go on without one?", err=True
            ):
                return ""
            continue
        try:
            check_passphrase(typed)
        except MavsecError as error:
            warn(str(error))
            continue
        if typer.prompt("The same again", "", hide_input=True, show_default=False, err=True) == typed:
            return typed
        warn("the two differ; type both again")


def new_passphrase(wanted: bool, unwanted: bool, file: Path | None) -> str | None:
    """A person is always asked. A script, which takes the output or gives no terminal, is only told."""
    if unwanted:
        if wanted:
            raise MavsecError("--passphrase and --no-passphrase contradict each other; give one")
        return None
    if wanted or file:
        return ask_passphrase(file, new=True)
    if interactive() and sys.stdout.isatty():
        typer.echo("A passphrase locks the master key, which adds and revokes nodes. Flying never needs it.", err=True)
        return _ask_new("New passphrase, or Enter for none", optional=True) or None
    warn("the master key gets no passphrase, since nobody is here to ask; set one with `mavsec fleet passphrase`")
    return None


def unlocking(load: Callable[[str | None], T], file: Path | None) -> T:
    """Asks for the passphrase only if `load` needs one."""
    try:
        return load(None)
    except PassphraseError:
        return load(ask_passphrase(file))


def compare(what: str, actual: str, typed: str | None, shown_by: str) -> None:
    """Goes on only if the user knows this fingerprint from the other side."""
    if typed is not None:
        if not same_fingerprint(typed, actual):
            raise MavsecError(f"{what} has the fingerprint {actual}, not {typed}; check both, and copy the file again")
    elif not interactive():
        raise MavsecError(f"{what} has the fingerprint {actual}; if {shown_by} the same, add --fingerprint {actual}")
    elif not typer.confirm(f"The fingerprint of {what} is {actual}. Go on only if {shown_by} the same. Go on?"):
        raise MavsecError("nothing was changed")


def warn(text: str) -> None:
    typer.echo(f"mavsec: warning: {text}", err=True)


def warn_of_expiry(name: str, certificate: Certificate) -> None:
    if warning := certificate.expiry_warning(time()):
        warn(f"{name}: {warning}")


def describe(name: str, certificate: Certificate) -> dict[str, object]:
    """A key as --json shows it."""
    return {
        "name": name,
        "id": certificate.node_id,
        "fingerprint": certificate.fingerprint,
        "use": certificate.use,
        "role": certificate.role if certificate.use == "link" else None,
        "issued_in_epoch": certificate.epoch,
        "expiry": certificate.expiry or None,
    }
