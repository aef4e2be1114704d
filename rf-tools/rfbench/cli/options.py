"""The options that every experiment takes, and the testbed that they describe."""

import functools
import inspect
import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from mavsec.errors import MavsecError
from mavsec.link import Profile
from mavsec.radios import MODELS, Model
from rfbench.testbed import Simulation, Testbed, remote
from rfbench.testbed.device import serial_device
from rfbench.testbed.hardware import Hardware
from rfbench.testbed.workers import WORKERS


def _where(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Where to run", show_default=False, **settings)


def _radio(text: str, **settings: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="The radios (default: the model's)", show_default=False, **settings)


OutOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder for the results.", show_default="rf-bench-NAME")
]


@dataclass
class Setup:
    sim: Annotated[str | None, _where(metavar="MODEL", help=f"Simulate two radios: {', '.join(MODELS)}.")] = None
    port: Annotated[list[str] | None, _where(metavar="DEVICE", help="A real radio. Give two, or one and --remote.")] = (
        None
    )
    remote: Annotated[str | None, _where(metavar="HOST[:PORT]", help="Where `rf-bench serve` has the far radio.")] = (
        None
    )
    model: Annotated[str, _where("--model", metavar="MODEL", help="The real radios' model; srf if not given.")] = "srf"
    baud: Annotated[int | None, _radio("The serial line's speed.")] = None
    packet_size: Annotated[int | None, _radio("Bytes in a radio packet.")] = None
    timeout_ms: Annotated[float | None, _radio("Idle time after which a partial packet leaves.")] = None
    air_rate: Annotated[int | None, _radio("Bits a second on the air.")] = None
    rate: Annotated[float | None, _radio("Bytes a second that the link carries.")] = None
    loss: Annotated[str, _radio("Packets to lose, as 0.05 or 5%.", metavar="SHARE")] = "0"
    out: OutOption = None
    seed: Annotated[int, typer.Option(help="The same seed gives the same simulated figures.")] = 1
    repeats: Annotated[int | None, typer.Option(min=1, max=100, help="How often to measure each point.")] = None

    @contextmanager
    def testbed(self, srf_baud: int | None = None) -> Iterator[Testbed]:
        """`srf_baud` is the default for a simulated SRF."""
        ports = self.port or []
        if len(ports) + bool(self.remote) != (0 if self.sim else 2):
            raise MavsecError("say where to run: --sim MODEL, or --port A --port B, or --port A --remote HOST")
        model = model_named(self.sim or self.model)
        baud = srf_baud if self.baud is None and self.sim and model.name == "srf" else self.baud
        profile = profile_of(model, baud, self.packet_size, self.timeout_ms, self.air_rate, self.rate)
        loss = share("--loss", self.loss)
        if self.sim:
            simulation = Simulation(model, profile, self.seed, loss)
            simulation.workers = WORKERS
            yield simulation
            return
        if len(set(map(os.path.realpath, ports))) < len(ports):
            raise MavsecError(f"both --port options name {ports[0]}; give one for each radio")
        with ExitStack() as stack:
            near, *others = [stack.enter_context(serial_device(path, profile.baud)) for path in ports]
            far, network = (
                stack.enter_context(remote.borrow(self.remote, profile.baud)) if self.remote else (others[0], None)
            )
            yield stack.enter_context(Hardware(model, profile, self.seed, loss, near, far, network))


def with_setup(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of Setup as options, in place of a command's first parameter."""
    shared = inspect.signature(Setup).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(Setup(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*own, *shared.values()]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def model_named(name: str) -> Model:
    if name.strip().lower() not in MODELS:
        raise MavsecError(f"there is no radio model {name!r}; choose from {', '.join(MODELS)}")
    return MODELS[name.strip().lower()]


def profile_of(
    model: Model,
    baud: int | None,
    packet_size: int | None = None,
    timeout_ms: float | None = None,
    air_rate: int | None = None,
    rate: float | None = None,
) -> Profile:
    """An error names the option."""
    try:
        return model.profile(baud, packet_size, timeout_ms, air_rate, rate)
    except ValueError as error:
        name, _, rest = str(error).partition(" ")
        raise MavsecError(f"--{name.replace('packet_time', 'time').replace('_', '-')} {rest}") from error


def number(option: str, text: str, low: float, high: float) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise MavsecError(f"{option} must be a number from {low:g} to {high:g}, not {text.strip()!r}")
    return value


def share(option: str, text: str) -> float:
    try:
        if text.strip().endswith("%"):
            return number(option, text.strip()[:-1], 0, 95) / 100
        return number(option, text, 0, 0.95)
    except MavsecError:
        raise MavsecError(f"{option} must be 0 to 0.95, or 0% to 95%, not {text.strip()!r}") from None


def items(option: str, text: str, most: int = 50) -> list[str]:
    """From a list with commas or spaces."""
    parts = list(dict.fromkeys(text.lower().replace(" %", "%").replace(",", " ").split()))
    if len(parts) > most:
        raise MavsecError(f"{option} takes at most {most} values")
    return parts


def chosen(option: str, text: str, allowed: list[str]) -> list[str]:
    parts = items(option, text)
    if not parts or not set(parts) <= set(allowed):
        raise MavsecError(f"{option} takes some of {', '.join(allowed)}, not {text!r}")
    return parts
