"""mavsec beside plain MAVLink and MAVLink 2 signing, both with flow control, on simulated radios in virtual time.

Each comparison leans towards plain. Its capacity is the most that it delivers at any delay, while mavsec's is the
highest rate at which 99% of the frames arrive within a second. Its receiver misses no intact frame.
"""

import argparse
import json
import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean, median

from mavsec.radios import MODELS
from rfbench.audit import COMMAND, STICKS
from rfbench.experiments import edge_of_range
from rfbench.frames import Talker, mavlink, message_id
from rfbench.logs import Send
from rfbench.results import Cell
from rfbench.sim import RadioPair
from rfbench.testbed import Simulation
from rfbench.testbed.schemes import PacedWire, Scheme, Signer
from rfbench.testbed.traffic import Traffic
from rfbench.testbed.trial import Fate, Trial
from rfbench.testbed.workers import T, in_workers

PLAIN, SIGNED = Scheme("plain", wire=PacedWire), Scheme("signed", wrapper=Signer, wire=PacedWire)
MAVSEC, BOTH = Scheme("mavsec", {}), Scheme("mavsec, signed too", {}, Signer)
WARM_UP, SECONDS, IN_TIME, ENOUGH = 5.0, 20.0, 1.0, 0.99
LIGHT = 0.4
IDLE_COMMANDS = 400  # a SiK's round trip depends on where in its cycle a command falls
LOSSES, REPEATS = (0.1, 0.3, 0.5, 0.7), 3
OUT_OF_STEP = 0.437  # else the two ends' plain heartbeats would collide on an SRF every time
NOISE = "incompressible"

Row = list[str]


class Radios(Simulation):
    def __init__(self, title: str, model: str, registers: dict[str, int] | None = None, **settings: int) -> None:
        super().__init__(MODELS[model], MODELS[model].profile(**settings), seed=1, loss=0.0)
        self.title, self._registers = title, registers or {}

    def _radios(self, seed: int, loss: float) -> RadioPair:
        radios = super()._radios(seed, loss)
        for radio in radios.named.values() if self._registers else ():
            vars(radio)["active"] |= self._registers
        return radios


SIK, RAW_SIK = Radios("SiK", "sik"), Radios("SiK, `MAVLINK=0`", "sik", {"MAVLINK": 0})
SRF = Radios("SRF, 9600 baud", "srf", packet_timeout_ms=16)
FAST_SRF = Radios("SRF, 115200 baud", "srf", baud=115_200, packet_timeout_ms=16)


@cache
def traffic(source: str) -> Traffic:
    return Traffic(Path(source) if source else None, seed=1)


def offer(source: str, rate: float) -> list[Send]:
    """`source` is a log, NOISE, or empty for the simulated vehicle."""
    if source != NOISE:
        return traffic(source).at(rate, WARM_UP + SECONDS, repeat=0)
    payload, rng = Talker(1, 1), random.Random(1)
    for _ in range(int((WARM_UP + SECONDS) * rate / 145)):
        payload.say.tunnel_send(0, 0, 40_000, 128, rng.randbytes(128))
    return [Send(number * 145 / rate, "air", frame) for number, frame in enumerate(payload.take())]


def most_delivered(radios: Radios, scheme: Scheme, source: str) -> float:
    def delivered(load: float) -> float:
        fates = Trial(scheme, radios.radios(0)).play(offer(source, load * radios.profile.rate))
        arrivals = ((fate.time + fate.delay, len(fate.frame)) for fate in fates if fate.delay is not None)
        return sum(size for at, size in arrivals if WARM_UP <= at < WARM_UP + SECONDS) / SECONDS

    return max(map(delivered, (1, 1.5, 3)))


def highest_in_time(radios: Radios, scheme: Scheme, source: str) -> float:
    """By bisection, to within 2%. Stick input, which may be replaced, is left out."""

    def holds(rate: float) -> bool:
        fates = Trial(scheme, radios.radios(0)).play(offer(source, rate))
        owed = [fate for fate in fates if fate.time >= WARM_UP and message_id(fate.frame) not in STICKS]
        return fmean(fate.delay is not None and fate.delay <= IN_TIME for fate in owed) >= ENOUGH

    low, high = 0.3 * radios.profile.rate, 10 * radios.profile.rate
    while high > 1.02 * low:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low if holds(low) else 0.0


def capacity(task: tuple[Radios, str]) -> Row:
    radios, source = task
    plain, signed = (most_delivered(radios, scheme, source) for scheme in (PLAIN, SIGNED))
    ours, both = (highest_in_time(radios, scheme, source) for scheme in (MAVSEC, BOTH))
    rates = (f"{rate:,.0f}" for rate in (plain, signed, ours, both))
    return [radios.title, Path(source).stem or "simulated vehicle", *rates, f"{ours / plain:.1f}"]


def delays(radios: Radios, scheme: Scheme, load: float) -> tuple[float, float]:
    """The medians of a command's round trip, and of the telemetry's way down."""
    station, vehicle, trial, trips = Talker(253, 190), Talker(1, 1), Trial(scheme, radios.radios(0)), list[float]()
    rng, asked = random.Random(1), dict[Fate, float]()
    for _ in range(int(WARM_UP + SECONDS) if load else IDLE_COMMANDS):
        station.say.command_long_send(1, 1, mavlink.MAV_CMD_USER_1, 0, *[0] * 7)
    commands = [Send(second + rng.random() / 2, "ground", frame) for second, frame in enumerate(station.take())]

    def arrived(fate: Fate) -> None:
        if message_id(fate.frame) == COMMAND:
            vehicle.say.command_ack_send(mavlink.MAV_CMD_USER_1, 0, 0, len(asked), 253, 190)
            asked[trial.send("air", *vehicle.take())] = fate.time
        elif fate in asked and fate.delay is not None:
            trips.append(fate.time + fate.delay - asked[fate])

    trial.on_arrival = arrived
    fates = list(trial.play(sorted([*commands, *(offer("", load * radios.profile.rate) if load else ())])))
    return median(trips), median(fate.delay for fate in fates if fate.side == "air" and fate.delay is not None)


def delay(radios: Radios) -> Row:
    idle, busy = ([delays(radios, scheme, load) for scheme in (PLAIN, SIGNED, MAVSEC)] for load in (0, LIGHT))
    columns = [trip for trip, _ in idle], [trip for trip, _ in busy], [way for _, way in busy]
    return [radios.title, *(" / ".join(f"{1000 * each:.0f}" for each in column) for column in columns)]


def under_loss(task: tuple[Radios, float]) -> Row:
    radios, loss = task

    def flights(scheme: Scheme) -> Iterator[dict[str, Cell]]:
        for repeat in range(REPEATS):
            sends = traffic("").as_flown(edge_of_range.CLEAR + 60, repeat, LIGHT * radios.profile.rate)
            sends = sorted(send._replace(time=send.time + OUT_OF_STEP * (send.side == "ground")) for send in sends)
            yield edge_of_range.measure(radios, edge_of_range.Task(scheme, sends, 60, repeat, loss))

    schemes = [list(flights(scheme)) for scheme in (PLAIN, SIGNED, MAVSEC)]
    forms = {"delivered": ".0f", "answered": ".0f", "position_age": ".1f", "heartbeat_gap": ".1f"}
    cells = (
        " / ".join(format(fmean(float(run[name] or 0) for run in runs), form) for runs in schemes)
        for name, form in forms.items()
    )
    return [radios.title, f"{loss:.0%}", *cells]


def table(titles: str, work: Callable[[T], Row], tasks: Sequence[T]) -> list[Row]:
    rows = [titles.split(" | ")]
    print(f"\n| {titles} |\n{'|---' * len(rows[0])}|")
    for _, row in in_workers(work, tasks, 2):
        print(f"| {' | '.join(row)} |", flush=True)
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", help="telemetry logs to measure the capacity with, too")
    sources = ["", *parser.parse_args().logs, NOISE]
    print("Where a cell has three figures, they are of plain, signed and mavsec.")
    tables = {
        "capacity": table(
            "Radio | Traffic | Plain, B/s | Signed | mavsec | mavsec, signed too | mavsec over plain",
            capacity,
            [(radios, source) for radios in (SIK, RAW_SIK, SRF) for source in sources],
        ),
        "delay": table(
            "Radio | A command's round trip when idle, ms | The same beside telemetry | The telemetry's way down",
            delay,
            [SIK, SRF, FAST_SRF],
        ),
        "loss": table(
            "Radio | Packets lost | Telemetry in 1 s, % | Commands answered, % | Position's age, s | Heartbeat gap, s",
            under_loss,
            [(radios, loss) for radios in (SIK, FAST_SRF) for loss in LOSSES],
        ),
    }
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/peers.json").write_text(json.dumps({"version": 1, **tables}, indent=1) + "\n")


if __name__ == "__main__":
    main()
