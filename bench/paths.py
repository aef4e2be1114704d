"""A simulated SiK beside a mobile network, each alone and both together, with loss and with either path cut."""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from mavsec.radios import MODELS
from rfbench import logs
from rfbench.audit import Audit, Figures
from rfbench.sim import Clock, Faults, RadioPair
from rfbench.sim.paths import Paths
from rfbench.vehicle import traffic

STALL, STALL_EVERY = 3.0, 13.0
BOTH = ("sik", "lte")


def make_paths(names: Sequence[str], seed: int, standby: Sequence[int] = (), stalls: bool = True) -> Paths:
    """The network takes 80 to 120 ms, and now and then keeps everything back for 3 s."""
    clock, radios = Clock(), []
    for name in names:
        if name == "sik":
            radios.append(RadioPair("sik", seed=seed, clock=clock))
            continue
        profile = replace(MODELS["serial"].profile(baud=460_800, packet_size=512), network=True)
        radios.append(lte := RadioPair("serial", profile, Faults(delay=0.08, jitter=0.04), seed, clock))
        for radio in (lte.air, lte.ground) if stalls else ():
            clock.every(STALL_EVERY, lambda radio=radio: radio.withhold(STALL))  # type: ignore[misc]
    paths = Paths(radios, standby)
    if not paths.connect():
        raise RuntimeError("a path did not come up")
    paths.run(4 - paths.now)
    return paths


def fly(
    paths: Paths, seconds: float, loss: float = 0.0, log: Path | None = None, seed: int = 0
) -> tuple[Figures, list[str]]:
    audit = Audit(cast(Any, paths), seed)
    audit.play(logs.schedule(log, seconds + 10, 2000, start=0.4) if log else traffic(seconds + 10, 2000, seed))
    for pair in paths.pairs:
        pair.radios.faults.loss = loss
    return audit.measure(seconds), audit.violations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path)
    parser.add_argument("--cuts", type=int, default=20, help="of each path, at random moments")
    options = parser.parse_args()
    print(
        "| Paths | Frames | Within 1 s | Their p95 | Commands | Their p90 | Attitude's age | Heartbeat gap | Faults |"
    )

    def show(title: str, runs: Sequence[tuple[Figures, list[str]]]) -> None:
        def worst(name: str, choose: Any = max) -> float:
            return float(choose(getattr(figures, name) for figures, _ in runs))

        print(
            f"| {title} | {worst('delivered', min):.1%} | {worst('in_time', min):.1%} | {worst('delay_p95'):.2f} s "
            f"| {worst('commands_answered', min):.1%} | {worst('command_p90'):.2f} s "
            f"| {worst('attitude_age_p95'):.2f} s | {worst('heartbeat_gap'):.2f} s "
            f"| {sum(len(faults) for _, faults in runs)} |",
            flush=True,
        )

    for loss in (0.0, 0.5):
        for names in (("sik",), ("lte",), BOTH):
            show(f"{' and '.join(names)}, {loss:.0%} lost", [fly(make_paths(names, 1), 60, loss, options.log)])
    for place, name in enumerate(BOTH):
        runs = []
        for seed in range(options.cuts):
            paths = make_paths(BOTH, seed, stalls=name == "lte")  # a stall of the last path is an outage of its own
            cut = paths.pairs[place].radios
            paths.clock.after(random.Random(seed).uniform(5, 18), lambda cut=cut: cut.outage(1000))  # type: ignore[misc]
            runs.append(fly(paths, 18, 0.0, options.log, seed))
        show(f"{name} cut, the worst of {options.cuts}", runs)
    paths = make_paths(BOTH, 1, standby=[1], stalls=False)
    fly(paths, 10)
    ends = paths.pairs[1].radios.air, paths.pairs[1].radios.ground
    links = paths.air.ends[1], paths.ground.ends[1]

    def spent() -> int:
        records = sum(end.link.status(end.now).sent.records for end in links)
        return sum(radio.counters.line_bytes for radio in ends) + 28 * records

    before = spent()
    paths.run(3600)
    print(f"A standby path takes {spent() - before:,} bytes an hour, both ways, with UDP and IPv4 headers.")


if __name__ == "__main__":
    main()
