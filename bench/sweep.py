"""Flights drawn by chance, with mavsec and plain. Nothing can be tuned to them, so they show where the link loses."""

import argparse
import random
import sys
from dataclasses import fields
from statistics import mean

from mavsec.link import Profile
from mavsec.radios import MODELS
from rfbench.audit import Audit, Figures
from rfbench.sim import Faults, PlainPair, RadioPair, SecurePair
from rfbench.vehicle import traffic

SECONDS, FLIGHTS = 60, 3
SHARES, TIMES = ("delivered", "commands_answered"), ("attitude_age_p95", "heartbeat_gap")


def draw(number: int) -> tuple[str, Profile, Profile, Faults, int]:
    """The model, its true profile, what the gateways are told, the weather, and the load."""
    rng = random.Random(f"sweep {number}")
    model = rng.choice(("sik", "sik", "srf", "serial"))
    if model == "sik":
        told, true = MODELS[model].profile(), MODELS[model].profile(air_rate=rng.choice((24_000, 64_000, 128_000)))
    else:
        told = true = MODELS[model].profile(baud=rng.choice((19_200, 57_600, 115_200)))
    weather = rng.choice(
        (
            Faults(loss=round(rng.uniform(0, 0.55), 2)),
            Faults(loss=round(rng.uniform(0, 0.4), 2), burst=rng.randint(2, 8)),
            Faults(bit_errors=round(10 ** rng.uniform(-4.3, -3), 6)),
            Faults(fade=round(rng.uniform(0.2, 2), 1), clear=rng.randint(2, 10)),
        )
    )
    return model, true, told, weather, round(true.rate * rng.uniform(0.2, 0.9))


def fly(kind: type[PlainPair | SecurePair], number: int, seed: int) -> tuple[Figures, list[str]]:
    model, true, told, weather, load = draw(number)
    pair = kind(RadioPair(model, true, seed=seed, told=told))
    pair.run(5)
    audit = Audit(pair)
    audit.play(traffic(SECONDS + 10, load))
    pair.radios.faults = weather
    return audit.measure(SECONDS), audit.violations


def compare(number: int) -> tuple[list[str], bool]:
    """Where mavsec trails plain by over 3 points, or a fifth and 0.4 s, and whether it has collapsed."""
    ours, plain = (
        [fly(kind, number, FLIGHTS * number + n) for n in range(FLIGHTS)] for kind in (SecurePair, PlainPair)
    )
    short = [violation for _, violations in ours for violation in violations]
    collapsed = bool(short)
    for name in SHARES + TIMES:
        a, b = (mean(getattr(figures, name) for figures, _ in side) for side in (ours, plain))
        if a < b - 0.03 if name in SHARES else a > 1.2 * b + 0.4:
            short.append(f"{name} {a:.2f} ({b:.2f})")
        collapsed |= a < b - 0.15 if name in SHARES else a > 2 * b + 1
    return short, collapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the number of the first draw")
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    held = collapses = 0
    for number in range(arguments.first, arguments.first + arguments.count):
        (model, true, _, weather, load), (short, collapsed) = draw(number), compare(number)
        held, collapses = held + (not short), collapses + collapsed
        faults = [f"{x.name} {value}" for x in fields(weather) if (value := getattr(weather, x.name)) != x.default]
        if short:
            verdict = "COLLAPSE" if collapsed else "short"
            print(f"{number}: {model} of {true.rate:.0f} B/s, {load} offered,", *faults, "-", verdict, *short)
    print(f"{held} of {arguments.count} hold, and {collapses} collapse.")
    if collapses or held < 0.9 * arguments.count:
        sys.exit("falls short")


if __name__ == "__main__":
    main()
