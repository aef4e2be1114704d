"""`rf-bench simulate`: two simulated radios for other programs to use."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from serial import Serial

from mavsec.errors import MavsecError
from mavsec.files import explained
from mavsec.radios import MODELS
from rfbench import sim
from rfbench.cli.options import model_named, profile_of, share

_NAMES = "air-radio", "ground-radio"


def radios_for(model: str, baud: int | None, loss: str, air_rate: int | None = None, seed: int = 0) -> sim.RadioPair:
    """From options, for pseudo-terminals."""
    kind = model_named(model)
    if baud is not None and baud not in Serial.BAUDRATES:
        raise MavsecError(f"--baud must be a standard rate, such as 9600, 57600 or 115200, not {baud}")
    profile = profile_of(kind, baud, air_rate=air_rate)
    return sim.RadioPair(kind.name, profile, sim.Faults(loss=share("--loss", loss)), seed)


def command(
    model: Annotated[str, typer.Argument(metavar="[MODEL]", help=f"One of {', '.join(MODELS)}.")] = "sik",
    baud: Annotated[int | None, typer.Option(help="The serial line's speed.", show_default="the model's")] = None,
    air_rate: Annotated[int | None, typer.Option(help="Bits a second on the air.", show_default="the model's")] = None,
    loss: Annotated[str, typer.Option(metavar="SHARE", help="Packets to lose, as 0.05 or 5%.")] = "0",
    folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the two devices appear.", show_default="a temporary one")
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the losses.")] = 1,
) -> None:
    """Starts two simulated radios on pseudo-terminals, which any program can open as serial ports, until Ctrl-C."""
    if sys.platform == "win32":
        raise MavsecError("Windows has no pseudo-terminals; run this on Linux, macOS or WSL")
    radios = radios_for(model, baud, loss, air_rate, seed)
    if folder:
        with explained("make the folder", folder):
            folder.mkdir(parents=True, exist_ok=True)
        if taken := next((folder / name for name in _NAMES if (folder / name).exists()), None):
            raise MavsecError(f"{taken} exists; stop the radios that use it, remove it, or choose another --folder")
    with (
        suppress(KeyboardInterrupt),
        explained("make the devices in", folder or Path("a temporary folder")),
        sim.PtyRadios(radios, folder and folder.absolute()) as ptys,
    ):
        typer.echo(f"air     {ptys.air}\nground  {ptys.ground}")
        typer.echo(f"Two simulated {radios.model.name} radios at {radios.profile.baud} baud. Ctrl-C stops them.")
        while True:
            time.sleep(1)
    for radio in radios.air, radios.ground:
        typer.echo(f"The {radio.name} radio sent {radio.counters.packets:,} packets and lost {radio.counters.lost:,}.")
