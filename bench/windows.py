"""A command's round trip on an idle link, and twice the line's rate, with the ground gateway on Linux and under Wine.

The air gateway is on Linux, and the radios are simulated SRFs on ptys. It takes about 75 s for each system.
"""

import argparse
import dataclasses
import json
import math
import shlex
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from mavsec import keys
from mavsec.radios import MODELS
from rfbench.logs import schedule
from rfbench.sim import PtyRadios, RadioPair
from rfbench.vehicle import traffic
from tools.windows import wine
from tools.windows.flight import Flight, started

SCENARIOS = {"idle": (115_200, 0.0), "capacity": (9600, 2.0)}
"""The baud, and the frame bytes offered as a multiple of what the radio carries in plain."""
WARM_UP, SECONDS, DRAIN = 4.0, 25.0, 3.0
MOST_SLOWER = 0.030


def fly(linux: list[str], windows: wine.Wine | None, baud: int, load: float, log: Path | None) -> dict[str, float]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        keys.pair(folder)
        radios = RadioPair("srf", MODELS["srf"].profile(baud=baud), seed=1)
        ptys, flight = stack.enter_context(PtyRadios(radios, folder)), stack.enter_context(closing(Flight(radios)))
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
            audit.play(schedule(log, WARM_UP + SECONDS, rate, start=0.4) if log else traffic(WARM_UP + SECONDS, rate))
        before = sum(process.cpu_times()[:2])
        figures = dataclasses.asdict(audit.measure(SECONDS, WARM_UP, DRAIN))
        cpu = (sum(process.cpu_times()[:2]) - before) / (WARM_UP + SECONDS + DRAIN)
        return figures | {"violations": len(audit.violations), "ground_cpu": math.nan if windows else cpu}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="A telemetry log. Omitted: the simulated vehicle.")
    parser.add_argument("--baseline", type=shlex.split, help="Another mavsec command, to run at both ends on Linux.")
    arguments = parser.parse_args()
    own, results = [sys.executable, "-m", "mavsec"], dict[str, dict[str, dict[str, float]]]()
    print(f"{'ground end':12}{'idle round trip':>17}{'delivered at load 2':>21}{'95% within':>12}{'CPU':>7}")
    with wine.running() as windows:
        for name, linux in ("baseline", arguments.baseline), ("Linux", own), ("Wine", own):
            if linux:
                system = windows if name == "Wine" else None
                results[name] = {each: fly(linux, system, *terms, arguments.log) for each, terms in SCENARIOS.items()}
                idle, full = results[name].values()
                cpu = "" if system else f"{full['ground_cpu']:.1%}"
                row = f"{idle['command_p50'] * 1000:14.1f} ms{full['delivered']:21.2%}{full['delay_p95']:10.2f} s"
                print(f"{name:12}{row}{cpu:>7}", flush=True)
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/windows.json").write_text(json.dumps(results, indent=2) + "\n")
    slower = results["Wine"]["idle"]["command_p50"] - results["Linux"]["idle"]["command_p50"]
    wrong = any(figures["violations"] for name in ("Linux", "Wine") for figures in results[name].values())
    if not slower <= MOST_SLOWER or results["Wine"]["capacity"]["delivered"] < 1 or wrong:
        sys.exit("falls short; see build/bench/windows.json")


if __name__ == "__main__":
    main()
