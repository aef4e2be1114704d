"""A command's round trip on an idle link, and twice the line's rate, with the ground gateway on Linux and under Wine.

The air gateway is on Linux, and the radios are simulated SRFs on ptys. It takes about 50 s for each system.
"""

import argparse
import dataclasses
import json
import math
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import psutil

from mavsec import keys
from mavsec.radios import MODELS
from rfbench.demo import free_port
from rfbench.logs import schedule
from rfbench.sim import PtyRadios, RadioPair
from rfbench.vehicle import traffic
from tools.windows import wine
from tools.windows.flight import Flight, started


class Scenario(NamedTuple):
    baud: int
    load: float
    """The frame bytes offered, as a multiple of what the radio carries in plain."""
    warm_up: float
    seconds: float
    drain: float


SCENARIOS = {"idle": Scenario(115_200, 0, 0, 12, 0.5), "capacity": Scenario(9600, 2, 4, 20, 3)}
MOST_SLOWER = 0.030
NOISE = 0.002
"""What the round trip is allowed to differ by between two runs."""


def fly(linux: list[str], windows: wine.Wine | None, scenario: Scenario, log: Path | None) -> dict[str, float]:
    baud, load, warm_up, seconds, drain = scenario
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        keys.pair(folder)
        radios = RadioPair("srf", MODELS["srf"].profile(baud=baud), seed=1)
        ptys, flight = stack.enter_context(PtyRadios(radios, folder)), stack.enter_context(closing(Flight(radios)))
        for party in flight.air, flight.ground:
            party.call(free_port())
        air, ground = folder / "air.toml", folder / "ground.toml"
        air.write_text(flight.settings(flight.air, "air", str(ptys.air)))
        ground.write_text(flight.settings(flight.ground, "ground", wine.PORTS[0] if windows else str(ptys.ground)))
        stack.enter_context(started([*linux, "run", "--config", str(air)], folder / "air.log"))
        command, environment = [*linux, "run", "--config", str(ground)], None
        if windows:
            windows.plug(wine.PORTS[0], ptys.ground)
            command, environment = windows.command("mavsec.exe", "run", "--config", ground), windows.environment
        process = psutil.Process(stack.enter_context(started(command, folder / "ground.log", environment)).pid)
        flight.connect()
        audit, rate = flight.audit(), load * radios.profile.rate
        if load:
            audit.play(schedule(log, warm_up + seconds, rate, start=0.4) if log else traffic(warm_up + seconds, rate))
        before = sum(process.cpu_times()[:2])
        figures = dataclasses.asdict(audit.measure(seconds, warm_up, drain))
        cpu = (sum(process.cpu_times()[:2]) - before) / (warm_up + seconds + drain)
        return figures | {"violations": len(audit.violations), "ground_cpu": math.nan if windows else cpu}


def shortfalls(results: dict[str, dict[str, dict[str, float]]]) -> Iterator[str]:
    trips = {name: each["idle"]["command_p50"] for name, each in results.items()}
    if not trips["Wine"] - trips["Linux"] <= MOST_SLOWER:
        yield "a command is slower under Wine"
    if not trips["Linux"] - trips.get("baseline", math.inf) <= NOISE:
        yield "a command is slower on Linux than it was"
    for name in "Linux", "Wine":
        if results[name]["capacity"]["delivered"] < 1:
            yield f"frames are lost on {name}"
        if any(figures["violations"] for figures in results[name].values()):
            yield f"a frame is wrong, doubled or late on {name}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="A telemetry log. Omitted: the simulated vehicle.")
    parser.add_argument(
        "--baseline", type=Path, help="The folder of another mavsec package, to run at both ends on Linux."
    )
    arguments = parser.parse_args()
    own, results = [sys.executable, "-m", "mavsec"], dict[str, dict[str, dict[str, float]]]()
    baseline = arguments.baseline and ["env", f"PYTHONPATH={arguments.baseline.absolute()}", *own]
    print(f"{'ground end':12}{'idle round trip':>17}{'delivered at load 2':>21}{'95% within':>12}{'CPU':>7}")
    with wine.running() as windows:
        for name, linux in ("baseline", baseline), ("Linux", own), ("Wine", own):
            if linux:
                system = windows if name == "Wine" else None
                results[name] = {each: fly(linux, system, terms, arguments.log) for each, terms in SCENARIOS.items()}
                idle, full = results[name].values()
                cpu = "" if system else f"{full['ground_cpu']:.1%}"
                row = f"{idle['command_p50'] * 1000:14.1f} ms{full['delivered']:21.2%}{full['delay_p95']:10.2f} s"
                print(f"{name:12}{row}{cpu:>7}", flush=True)
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/windows.json").write_text(json.dumps(results, indent=2) + "\n")
    if faults := list(shortfalls(results)):
        sys.exit(f"falls short: {'; '.join(faults)}")


if __name__ == "__main__":
    main()
