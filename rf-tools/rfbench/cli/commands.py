"""The commands. Each checks its options, opens the testbed, and hands over to an experiment.

A command imports its experiment, if that brings a library which the others would wait for.
"""

import ipaddress
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, ForceOption
from mavsec.errors import MavsecError
from rfbench.cli import pack, simulate
from rfbench.cli.options import OutOption, Setup, chosen, items, number, share, with_setup
from rfbench.cli.session import reading, recording, results_for
from rfbench.experiments import edge_of_range, replay, throughput
from rfbench.results import Cell, Recorder, Results
from rfbench.results.compare import overlay
from rfbench.results.model import printable
from rfbench.testbed import Testbed, remote
from rfbench.testbed.device import serial_device
from rfbench.testbed.schemes import SCHEMES
from rfbench.testbed.traffic import Traffic

MOST_TRIAL_BYTES = 10_000_000

app = typer.Typer(
    help="Measures what a serial radio can carry, in plain and with mavsec, on simulated radios or real ones.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

LogOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A .tlog to take the traffic from.", show_default="a simulated flight"),
]
SecondsOption = Annotated[
    int | None,
    typer.Option(min=1, max=3600, help="The time measured at each point.", show_default="10 kB of line time"),
]


@contextmanager
def _experiment(
    name: str, setup: Setup, bed: Testbed, traffic: Traffic | None = None, **settings: Cell
) -> Iterator[Recorder]:
    if traffic:
        settings["traffic"] = traffic.name
    with recording(results_for(name, bed, settings), setup.out) as record:
        if traffic and traffic.tally.frames:
            record.say(f"{traffic.name}: {traffic.tally}.")
        yield record


def _seconds(bed: Testbed, given: int | None, load: float) -> int:
    seconds = given or throughput.default_seconds(bed)
    if seconds * load * bed.profile.rate > MOST_TRIAL_BYTES:
        raise MavsecError(f"one point would offer over {MOST_TRIAL_BYTES / 1e6:g} MB; lower --seconds or the load")
    return seconds


@app.command("padding")
@with_setup
def padding_command(
    setup: Setup,
    sweep: Annotated[
        bool, typer.Option(help="Also try every size, and on an SRF other packet sizes and timeouts.")
    ] = True,
) -> None:
    """What padding to the packet boundary saves: the SRF paper's ten messages, and a sweep."""
    from rfbench.experiments import padding

    repeats = setup.repeats or 3
    with setup.testbed(padding.PAPER_BAUD) as bed, _experiment("padding", setup, bed, repeats=repeats) as record:
        padding.run(bed, record, repeats, sweep)


@app.command("throughput")
@with_setup
def throughput_command(
    setup: Setup,
    log: LogOption = None,
    seconds: SecondsOption = None,
    loads: Annotated[str, typer.Option(help="Multiples of the radio's rate.")] = ",".join(map(str, throughput.LOADS)),
    losses: Annotated[str, typer.Option(help="Shares of packets lost.")] = ",".join(map(str, throughput.LOSSES)),
    schemes: Annotated[str, typer.Option(help="What to compare.")] = ",".join(SCHEMES),
    directions: Annotated[str, typer.Option(help="Which way the vehicle's traffic goes.")] = "down,up",
) -> None:
    """Goodput, loss and delay against offered load and packet loss: plain, signed and mavsec."""
    plan = (
        [number("--loads", load, 0.01, 20) for load in items("--loads", loads)],
        [share("--losses", loss) for loss in items("--losses", losses)],
        [SCHEMES[name] for name in chosen("--schemes", schemes, list(SCHEMES))],
        chosen("--directions", directions, list(throughput.DIRECTIONS)),
    )
    if not (plan[0] or plan[1]):
        raise MavsecError("there is nothing to measure; give --loads or --losses")
    traffic, repeats = Traffic(log, setup.seed), setup.repeats or 3
    with setup.testbed() as bed:
        seconds = _seconds(bed, seconds, max([*plan[0], 1.0]))
        with _experiment("throughput", setup, bed, traffic, repeats=repeats, seconds=seconds) as record:
            throughput.run(bed, record, traffic, repeats, seconds, *plan)


@app.command("range")
@with_setup
def range_command(
    setup: Setup,
    log: LogOption = None,
    seconds: Annotated[int, typer.Option(min=5, max=3600, help="The time at each loss.")] = edge_of_range.SECONDS,
    losses: Annotated[str, typer.Option(help="Shares of packets lost.")] = ",".join(map(str, edge_of_range.LOSSES)),
    schemes: Annotated[str, typer.Option(help="What to compare.")] = ",".join(edge_of_range.COMPARED),
) -> None:
    """Telemetry, the position's age, commands answered and heartbeat gaps as more packets are lost, beside plain."""
    shares = [share("--losses", loss) for loss in items("--losses", losses)]
    compared = [SCHEMES[name] for name in chosen("--schemes", schemes, list(SCHEMES))]
    if not shares or share("--loss", setup.loss):
        raise MavsecError("range sets the loss itself; give the shares to try with --losses, as in 0,50%")
    traffic, repeats = Traffic(log, setup.seed), setup.repeats or 3
    with setup.testbed() as bed, _experiment("range", setup, bed, traffic, repeats=repeats, seconds=seconds) as record:
        edge_of_range.run(bed, record, traffic, repeats, seconds, shares, compared)


@app.command("ciphers")
@with_setup
def ciphers_command(setup: Setup, log: LogOption = None, seconds: SecondsOption = None) -> None:
    """MAVSec's payload-only ciphers beside mavsec's: frames, CPU, memory, flipped bits and replays."""
    from rfbench.experiments import ciphers

    traffic, repeats = Traffic(log, setup.seed), setup.repeats or 3
    with setup.testbed() as bed:
        seconds = _seconds(bed, seconds, ciphers.LOAD)
        with _experiment("ciphers", setup, bed, traffic, repeats=repeats, seconds=seconds) as record:
            ciphers.run(bed, record, traffic, repeats, seconds)


@app.command("handshake")
@with_setup
def handshake_command(
    setup: Setup,
    benchmarks: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the firmware's and the accelerator's benchmarks left results.")
    ] = Path("build/bench"),
) -> None:
    """The handshake's bytes, time and success under loss, and FourQ's CPU time beside X25519 and P-256."""
    from rfbench.experiments import handshake

    repeats = setup.repeats or (20 if setup.sim else 5)
    with setup.testbed() as bed, _experiment("handshake", setup, bed, repeats=repeats) as record:
        handshake.run(bed, record, repeats, benchmarks)


@app.command("replay")
@with_setup
def replay_command(setup: Setup, file: Annotated[Path, typer.Argument(metavar="FILE.tlog")]) -> None:
    """Your own flight through a radio, plain and with mavsec: what would have arrived, and how late."""
    with setup.testbed() as bed:
        with reading(file) as on_progress:
            flight = replay.Replay(bed, file, setup.repeats, on_progress)
        settings: dict[str, Cell] = {"repeats": flight.repeats, "log": printable(file.name)}
        with closing(flight), _experiment("replay", setup, bed, None, **settings) as record:
            flight.run(record)


@app.command("tune")
@with_setup
def tune_command(setup: Setup) -> None:
    """Measures a link's packet size, timeout, rate and loss, and prints the configuration to use."""
    from rfbench.experiments import tune

    repeats = setup.repeats or 3
    with setup.testbed() as bed, _experiment("tune", setup, bed, repeats=repeats) as record:
        tune.run(bed, record, repeats)


@app.command("live")
def live_command(
    config: ConfigOption = DEFAULT_CONFIG,
    radio: Annotated[str | None, typer.Option(help="Which radio, if the gateway has several.")] = None,
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="How long to send, in all.")] = 20,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="How often to measure each load.")] = 2,
    force: ForceOption = False,
    out: OutOption = None,
) -> None:
    """Round trip and goodput over a running gateway's link, through its control socket."""
    from mavsec.control import Client
    from rfbench.experiments import live

    with Client(config) as client:
        found = live.find_radio(client, radio)
        client.call("bench", radio=found["name"], force=force)
        settings: dict[str, Cell] = {
            "radio": " and ".join(path["name"] for path in live.paths_of(client.status(), found)),
            "model": found["model"],
            "baud": found["baud"],
            "cipher": found["link"]["cipher"],
            "repeats": repeats,
            "seconds": seconds,
        }
        with recording(Results(experiment="live", source="measured", settings=settings), out) as record:
            live.run(client, found, record, repeats, seconds)


@app.command("compare")
def compare_command(
    runs: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders of runs of one experiment.")],
    out: OutOption = None,
) -> None:
    """Overlays runs in one report. With one run, draws its report again."""
    results: Results = overlay(runs)
    out = out or Path("rf-bench-compare")
    if len(runs) > 1 and out.resolve() in {(run if run.is_dir() else run.parent).resolve() for run in runs}:
        raise MavsecError(f"{out} holds one of the runs; choose another --out")
    with recording(results, out):
        pass


app.command("pack")(pack.command)
app.command("simulate")(simulate.command)


@app.command("serve")
def serve_command(
    port: Annotated[str, typer.Option(metavar="DEVICE", help="The radio to lend.")],
    listen: Annotated[
        str, typer.Option(metavar="HOST[:PORT]", help="Whoever reaches this can send on the radio and change it.")
    ] = f"127.0.0.1:{remote.DEFAULT_PORT}",
) -> None:
    """Lends this machine's radio to an rf-bench that runs with --remote."""
    with serial_device(port, 9600):
        pass
    with remote.listen(listen) as listener:
        host, bound, *_ = listener.getsockname()
        typer.echo(f"Lending {port} on {host}:{bound}")
        if not ipaddress.ip_address(host).is_loopback:
            typer.echo("There is no password: use a network that you trust, or loopback and `ssh -L`.", err=True)
        remote.serve(listener, port, typer.echo)
