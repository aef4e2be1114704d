"""Find radios, and read and change their settings."""

import dataclasses
import json
import re
from typing import Annotated

import typer

from mavsec.cli.commands._radio import Target, find_target, gateway_unless_armed, opened
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, ForceOption, JsonOption
from mavsec.errors import MavsecError
from mavsec.radios import MODELS, probe, setup, sustained_rate
from mavsec.radios.regions import region_at
from mavsec.radios.setup import scan as scanning
from mavsec.system.interrupts import stopping_like_ctrl_c

app = typer.Typer(help="Find SRF and SiK radios, and read and change their settings.")

BorrowOption = Annotated[bool, typer.Option("--borrow", help="Have the running gateway let go of the radio meanwhile.")]
_LOCAL = {"baud", "packet_timeout_ms", "power_dbm"}
"""Settings in which the two radios may differ."""


@app.command()
def scan(
    devices: Annotated[list[str] | None, typer.Argument(help="Default: every serial port.", show_default=False)] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """List the serial ports, with the model and baud of each radio. A silent port takes 30 s."""
    with stopping_like_ctrl_c(), gateway_unless_armed(config, force):
        sightings = scanning.scan(list(dict.fromkeys(devices or scanning.serial_ports())), force=force)
    if as_json:
        typer.echo(json.dumps([dataclasses.asdict(sighting) for sighting in sightings], indent=2))
        return
    if not sightings:
        raise MavsecError("this machine has no serial port; plug the radio in, or enable the UART")
    for sighting in sightings:
        radio = sighting.radio
        found = f"{radio.model} at {radio.baud} baud ({radio.version})" if radio else sighting.note
        typer.echo(f"{sighting.device}  {found}")


@app.command()
def show(
    device: Annotated[str | None, typer.Argument(help="Default: the configuration's radio.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
    borrow: BorrowOption = False,
    force: ForceOption = False,
) -> None:
    """Read a radio's settings, and store them for the gateway."""
    target = find_target(device, config)
    with opened(target, config, borrow, force) as port:
        report = setup.show(port, target.bauds, None if force else scanning.refuse_if_armed)
        notes = _remember(target, report)
    _print(report, notes, as_json)


@app.command("set")
def change(
    words: Annotated[
        list[str], typer.Argument(metavar="[DEVICE] NAME=VALUE...", help="Names are those that `show` prints.")
    ],
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
    borrow: BorrowOption = False,
    force: ForceOption = False,
) -> None:
    """Change and save a radio's settings, such as baud=57600. A change that fails or is interrupted is undone."""
    device, changes = _parse(words)
    target = find_target(device, config)
    with opened(target, config, borrow, force) as port:
        report = setup.change(port, changes, target.bauds, None if force else scanning.refuse_if_armed)
        notes = _remember(target, report)
    for key, value in changes.items():
        if report.settings.get(key) != value:
            notes.append(f"The radio took {key}={report.settings.get(key)} in place of {value}.")
    if shared := [f"{key}={value}" for key, value in changes.items() if key not in _LOCAL]:
        notes.append(f"The other radio needs the same: {' '.join(shared)}.")
    _print(report, notes, as_json)


def _parse(words: list[str]) -> tuple[str | None, dict[str, int]]:
    words = re.sub(r"[\s\0]*=[\s\0]*", "=", "\0".join(words)).split("\0")  # `baud = 9600` comes as three words
    device = None if "=" in words[0] else words.pop(0)
    if not words:
        raise MavsecError("say what to change, as in baud=57600; `mavsec radio show` lists the settings")
    changes: dict[str, int] = {}
    for word in words:
        match = re.fullmatch(r"([\w-]+)=(?:([+-]?\d{1,10})|(0x[0-9a-f]{1,8}))", word.strip().lower(), re.ASCII)
        if not match:
            raise MavsecError(f"{word!r} is no NAME=VALUE with a whole number, such as baud=57600 or network_id=0x5AA5")
        key, value = match[1].replace("-", "_"), int(match[2]) if match[2] else int(match[3], 16)
        if changes.setdefault(key, value) != value:
            raise MavsecError(f"{key} is given twice, with different values")
    return device, changes


def _remember(target: Target, report: setup.Report) -> list[str]:
    """Stores the report for the gateway, and says where the configuration overrules it."""
    if target.radio is None or target.state is None:
        return []
    try:
        probe.remember(target.state, report)
    except MavsecError as error:
        return [f"Not stored for the gateway: {error}."]
    return [
        f"The configuration says {key} = {stated:g}: change it to {value}, or remove it."
        for key, value in report.profile_settings.items()
        if (stated := getattr(target.radio, key)) not in (None, value)
    ]


def _print(report: setup.Report, notes: list[str], as_json: bool) -> None:
    report = dataclasses.replace(report, advice=[*report.advice, *_duty_cycle(report), *notes])
    if as_json:
        typer.echo(json.dumps(dataclasses.asdict(report), indent=2))
        return
    typer.echo(f"{report.device}: {report.model}, {report.version}")
    for key, value in report.settings.items():
        typer.echo(f"  {key:18} {value}" + (f" (0x{value:04X})" if key == "network_id" else ""))
    for line in report.advice:
        typer.echo(line)


def _duty_cycle(report: setup.Report) -> list[str]:
    region = region_at(*report.band_khz) if report.band_khz else None
    if region is None or region.duty_cycle is None:
        return []
    rate = sustained_rate(MODELS[report.model].profile(**report.profile_settings), region.duty_cycle)
    return [
        f"In Europe this band allows {region.power_mw} mW for {region.duty_cycle * 100:g}% of the time, which is "
        f'{rate:.0f} bytes a second: region = "{region.name}" keeps to that share.'
    ]
