"""The demo: pair two gateways, fly over simulated radios, and show both sides of it."""

import math
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.console import Console
from rich.live import Live

from mavsec.config import Address
from mavsec.errors import MavsecError
from rfbench.cli.simulate import radios_for
from rfbench.demo import flock, view
from rfbench.demo.cast import STATION, Errands, Onlooker, Replayer, vehicle_of
from rfbench.demo.fittings import Fittings
from rfbench.demo.host import Actor, Host
from rfbench.demo.journey import Journey
from rfbench.demo.ledger import Ledger
from rfbench.demo.listener import Listener
from rfbench.demo.picture import save_picture
from rfbench.demo.rig import Rig
from rfbench.demo.weather import SHORTEST, Weather
from rfbench.results.model import printable
from rfbench.vehicle import Station, Vehicle

FRAME_TIME = 0.25
LINE_PERIOD = 3.0
DRAIN = 2.0
CHIP_NAMES = {"1": "cortex-m4", "avr": "atmega2560"}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def demo(
    log: Annotated[Path | None, typer.Option(metavar="FILE", help="Replay this .tlog in place of the vehicle.")] = None,
    vehicle: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Your own vehicle, as tcp:127.0.0.1:5760 or udpin:127.0.0.1:14540."),
    ] = None,
    vehicles: Annotated[int, typer.Option(min=1, max=20, help="Fly so many, on one channel of SRFs.")] = 1,
    leave_range: Annotated[
        bool | None,
        typer.Option(
            "--leave-range/--in-range", help="Fly out of range and back.", show_default="unless --stay or --vehicle"
        ),
    ] = None,
    stay: Annotated[bool, typer.Option("--stay", help="Run until Ctrl-C.")] = False,
    seconds: Annotated[int, typer.Option(min=1, help="How long to fly.")] = 45,
    model: Annotated[str, typer.Option(help="The simulated radios.")] = "sik",
    baud: Annotated[int | None, typer.Option(min=1200, max=921_600, help="Their baud.")] = None,
    loss: Annotated[str, typer.Option(metavar="SHARE", help="Packets that they lose, as 0.05 or 5%.")] = "0",
    station_port: Annotated[int, typer.Option(min=1, max=65535, help="Where a ground station listens.")] = 14550,
    web: Annotated[bool, typer.Option(help="Serve each gateway's web page on loopback.")] = True,
    mcu: Annotated[str | None, typer.Option(metavar="CHIP", help="Emulate a coprocessor: cortex-m4 or avr.")] = None,
    fpga: Annotated[bool, typer.Option("--fpga", help="Simulate the AES-GCM accelerator.")] = False,
    board: Annotated[bool, typer.Option("--board", help="Emulate an RP2350 board as the air gateway.")] = False,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the last screen as SVG.")] = None,
) -> None:
    """Flies a vehicle through two real gateways and two simulated radios."""
    radios, console = radios_for(model, baud, loss), Console(highlight=False, markup=False)
    if vehicles > 1:
        if log or vehicle or mcu or fpga or board or picture or leave_range:
            raise MavsecError("several vehicles fly only as simulated copters, in range and without added hardware")
        return flock.fly(console, vehicles, radios.faults, math.inf if stay else seconds, station_port, web)
    leaves = not (stay or vehicle) if leave_range is None else leave_range
    if leaves and seconds < SHORTEST:
        raise MavsecError(
            f"a flight out of range and back takes {SHORTEST} s or more; raise --seconds, or add --in-range"
        )
    if log and vehicle:
        raise MavsecError("give a log or a vehicle, not both")
    if board and (vehicle or mcu or fpga):
        raise MavsecError("a board has no coprocessor or accelerator, and flies only the simulated vehicle or a log")
    url = _checked(vehicle) if vehicle else None
    weather, system = Weather(seconds if leaves else None, radios.faults.loss), vehicle_of(log) if log else 1
    systems = {system, STATION}
    errands, listener = Errands(), Listener(systems)
    station = Station(system=STATION, vehicle=system) if log or url else errands
    radios.tap(listener.hear)
    flight = printable(log.name) if log else f"The vehicle at {printable(url)}" if url else "A simulated copter"
    title = f"{flight}, two gateways, and simulated {radios.model.name} radios at {radios.profile.baud} baud"
    sys.setswitchinterval(0.001)  # the radios share this process with the screen
    console.print("Pairing two gateways and bringing the link up...")
    with ExitStack() as stack:
        fittings = Fittings(stack, Path(stack.enter_context(TemporaryDirectory(prefix="mavsec-demo-"))))
        fittings.ground_station(station_port)
        copy_port = fittings.guest_vehicle(url) if url else 0
        if board:
            fittings.board()
        if web:
            fittings.web_pages()
        if mcu:
            fittings.coprocessor(CHIP_NAMES.get(mcu.lower(), mcu.lower()))
        if fpga:
            fittings.accelerator()
        if not (stay or picture):
            fittings.notes.append(f"This ends after {seconds} s. With STAY=1 it runs until Ctrl-C.")
        rig = fittings.start(radios)
        with rig.ptys.control():
            weather.blow(radios)
        start, lock = time.monotonic(), threading.Lock()
        ledger = Ledger(radios, weather, start)
        journey = Journey(weather, ledger, start)
        scene = view.Scene(title, ledger, journey, listener, station, fittings.notes, errands.lines)
        pilot: Actor = Replayer(log, "ground", beside=station) if log else station
        stack.enter_context(Host(pilot, rig.ground.address, ledger.station_sent, ledger.station_got, lock))
        flier: Actor = (
            Onlooker(ledger.vehicle_sent, station, systems) if url else Replayer(log, "air") if log else Vehicle()
        )
        with Host(flier, rig.air.address, ledger.vehicle_sent, lock=lock, port=copy_port), suppress(KeyboardInterrupt):
            _watch(console, rig, scene, errands, lock, math.inf if stay else seconds, picture)
        time.sleep(DRAIN)
        air = rig.air.status()
    ledger.run_twin(time.monotonic() + 600)
    if url and not ledger.offered.frames:
        raise MavsecError(f"no autopilot's heartbeat came from {url}; start the vehicle, and check the address")
    console.print("", *view.summary(scene, air), sep="\n", soft_wrap=True)
    if air["accelerator"] and not air["accelerator"]["device_records"]:
        raise MavsecError(f"the accelerator handled no record: {air['accelerator']['problem']}")
    if journey.failed:
        raise MavsecError("the link did not return when the vehicle came back in range")
    if not ledger.secure.frames or listener.frames_read or errands.failures:
        raise MavsecError("the link did not do its job; see the summary")


def _checked(url: str) -> str:
    try:
        return str(Address.parse(url.strip()))
    except ValueError as error:
        raise MavsecError(f"--vehicle: {error}") from error


def _watch(
    console: Console,
    rig: Rig,
    scene: view.Scene,
    errands: Errands,
    lock: threading.Lock,
    seconds: float,
    picture: Path | None,
) -> None:
    journey, line_due = scene.journey, LINE_PERIOD
    with ExitStack() as stack:
        live = stack.enter_context(Live(console=console, auto_refresh=False)) if console.is_terminal else None
        if not live:
            console.print(scene.title, *scene.notes, sep="\n", soft_wrap=True)
        while journey.elapsed < seconds or journey.awaited:
            time.sleep(FRAME_TIME)
            reports = rig.air.status(), rig.ground.status()
            now = time.monotonic()
            with lock, rig.ptys.control():
                scene.follow()
                journey.follow(reports, now)
                errands.in_range = journey.phase(now) in ("in range", "back in range")
                screen, line = view.screen(scene, *reports, now), view.progress_line(scene, reports[1], now)
            if live:
                live.update(screen, refresh=True)
            elif journey.elapsed >= line_due:
                line_due += LINE_PERIOD
                console.print(line, soft_wrap=True)
    if picture:
        save_picture(screen, picture)
