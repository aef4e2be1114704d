"""Look after the handshake coprocessor."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mavsec import keys
from mavsec.cli.commands import _keys, _node
from mavsec.cli.options import JsonOption
from mavsec.errors import MavsecError
from mavsec.keys import Pending, Role
from mavsec.keys.names import clean_name
from mavsec.mcu import Chip, RefusedError, run_selftest

app = typer.Typer(help="Look after the handshake coprocessor. Stop the gateway first: it keeps the port to itself.")

DeviceArgument = Annotated[str, typer.Argument(metavar="DEVICE", help="The coprocessor's serial port.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]

_ENTROPY = {
    "generator": "the chip's generator, and the host",
    "seed": "a seed from the programmer, and the host",
    "none": "the host alone",
    "fault": "faulty",
}
_PROTECTION = {
    "unknown": "unknown to this firmware",
    "open": "off: whoever holds the board can read the key; see `mavsec mcu lock`",
    "storage": "of the storage; a debugger or a programmer can still get the key from RAM",
    "full": "full and permanent",
}
_BROWN_OUT = {True: "on", False: "off: a sagging supply can spoil the key", None: "unknown to this firmware"}


@app.command()
def info(device: DeviceArgument, as_json: JsonOption = False) -> None:
    """Show the chip's board, firmware, key and read protection."""
    with Chip(device) as chip:
        found, guards = chip.info(), chip.safeguards()
    if as_json:
        shown = ("board", "firmware", "stage", "fingerprint", "entropy", "bpv_picks", "ram_untouched")
        typer.echo(json.dumps({name: getattr(found, name) for name in shown} | vars(guards), indent=2))
        return
    key = {"blank": "none", "requested": "waiting for the fleet's answer"}.get(found.stage, found.fingerprint)
    typer.echo(
        f"Board       {found.board}\n"
        f"Firmware    {found.firmware}\n"
        f"Key         {key}\n"
        f"Protection  {_PROTECTION[guards.protection]}\n"
        f"Brown-out   {_BROWN_OUT[guards.brown_out_reset]}\n"
        f"Entropy     {_ENTROPY[found.entropy]}\n"
        f"Ephemerals  {f'BPV, {found.bpv_picks} picks' if found.bpv_picks else 'fixed-base comb'}\n"
        f"Unused RAM  {found.ram_untouched} bytes"
    )


@app.command()
def enroll(
    device: DeviceArgument,
    folder: _node.FolderArgument,
    name: Annotated[str | None, typer.Option(help="First step: a name for this node.")] = None,
    role: Annotated[str | None, typer.Option(metavar="air|ground", help="First step: its end of the link.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="First step. Default: ./NAME.request.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Drop an open request and its file; finish though a vehicle is armed.")
    ] = False,
    answer: Annotated[Path | None, typer.Option(metavar="FILE", help="Second step: the fleet's answer.")] = None,
    fingerprint: Annotated[str | None, typer.Option(help="Second step: what the fleet showed.")] = None,
    replace: _node.OtherNodeOption = False,
) -> None:
    """Have the chip make a key (--name, --role), and then take the fleet's answer to it (--answer)."""
    if answer is not None and name is None and role is None:
        _accept(device, folder, answer, fingerprint, replace, force)
    elif answer is None and name is not None and role is not None:
        _request(device, folder, clean_name(name), _keys.choose_role(role), out, force)
    else:
        raise MavsecError("give --name and --role to make a request, or --answer alone to finish one")


def _request(device: str, folder: Path, name: str, role: Role, out: Path | None, force: bool) -> None:
    with Chip(device) as chip:
        found = chip.info()
        if found.stage == "enrolled":
            raise MavsecError(f"the chip already holds the key {found.fingerprint}; `mavsec mcu erase` destroys it")
        if found.entropy == "none":
            _keys.warn("this chip has no seed of its own, so this computer could work out its key")
        pending = Pending.create(name, role, point=chip.request())
    _node.save_request(folder, pending, out, force)


def _accept(device: str, folder: Path, answer: Path, fingerprint: str | None, replace: bool, force: bool) -> None:
    pending = keys.load_pending(folder)
    if pending.secret is not None:
        raise MavsecError(f"the request in {folder} was made without a coprocessor; use `mavsec node accept`")
    for_chip: list[bytes] = []
    node = keys.read_key_file(
        answer, lambda data, source: pending.accept(data, source, enrol=lambda *parts: for_chip.extend(parts))
    )
    _keys.compare("the answering fleet", node.fleet_fingerprint, fingerprint, "your fleet showed")

    def enrol() -> str:
        # The chip comes first and takes the same answer twice, so after any failure this command can be run again.
        with Chip(device) as chip:
            try:
                chip.accept(*for_chip)
            except RefusedError:
                raise MavsecError(f"the chip on {device} did not make this request; attach the one that did") from None
        typer.echo(f"The private key is on the chip. Put coprocessor = {json.dumps(device)} under [node].")
        return device

    _node.install(folder, node, replace, force, enrol)


@app.command()
def selftest(device: DeviceArgument) -> None:
    """Check the chip's arithmetic against this computer's, and that its key works."""
    failed = 0
    with Chip(device) as chip:
        for check in run_selftest(chip):
            typer.echo(f"{'ok    ' if check.passed else 'FAILED'}  {check.name}")
            failed += not check.passed
    if failed:
        raise MavsecError("the chip failed its self-test; do not fly with it, and flash its firmware again")


def _confirm(yes: bool, effect: str) -> None:
    if not yes and not _keys.interactive():
        raise MavsecError(f"this {effect}; if you mean that, add --yes")
    if not yes and not typer.confirm(f"This {effect}. Go ahead?"):
        raise MavsecError("nothing was changed")


@app.command()
def lock(
    device: DeviceArgument,
    permanent: Annotated[bool, typer.Option("--permanent", help="Also protect RAM. It can never be undone.")] = False,
    yes: YesOption = False,
) -> None:
    """Turn on the chip's read protection. Keep its supply steady meanwhile."""
    with Chip(device) as chip:
        if permanent:
            _confirm(yes, "shuts out every debugger for good, so the firmware can never be updated")
        else:
            _confirm(yes, "locks the chip's storage, so the next update of its firmware erases its key")
        guards = chip.protect("full" if permanent else "storage")
    typer.echo(f"Protection: {_PROTECTION[guards.protection]}. Switch the chip off and on to put it in force.")


@app.command()
def erase(device: DeviceArgument, yes: YesOption = False) -> None:
    """Destroy the chip's key. Nothing can bring it back."""
    with Chip(device) as chip:
        _confirm(yes, "destroys the chip's key for good")
        chip.erase()
    typer.echo("The chip has no key now. If its node was in a fleet, revoke it with `mavsec fleet revoke`.")
