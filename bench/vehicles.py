"""Several vehicles on one channel of simulated SRFs that do not hear each other: with mavsec, and in plain."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mavsec.radios import MODELS
from rfbench import logs
from rfbench.audit import percentile
from rfbench.frames import Talker, as_system, decode, message_id, sender
from rfbench.sim import Faults, RadioNet
from rfbench.sim.flock import Flock
from rfbench.vehicle import traffic

WARM_UP, IN_TIME, COMMAND = 5.0, 1.0, 76


@dataclass(frozen=True)
class Figures:
    linked_in: float | None
    in_time: list[float]
    """For each vehicle, the share of its frames that arrived within a second."""
    rates: list[float]
    """For each vehicle, the bytes a second that arrived."""
    commands_in_time: float
    command_p95: float


def make_flock(count: int, loss: float, secure: bool = True, seed: int = 1) -> Flock:
    names = [f"vehicle-{number + 1}" for number in range(count)]
    return Flock(RadioNet(names, "srf", MODELS["srf"].profile(baud=115_200), Faults(loss=loss), seed=seed), secure)


def fly(flock: Flock, rates: Sequence[float], seconds: float, log: Path | None, linked_in: float | None) -> Figures:
    """Each vehicle sends another stretch of the traffic at its rate, and is sent a command about once a second."""
    clock, start, station = flock.clock, flock.clock.now, Talker(255, 190)
    waiting: dict[bytes, tuple[float, list[float]]] = {}
    delays: list[list[float]] = [[] for _ in range(len(rates) + 1)]  # the last are the commands'
    sent, sizes = [0] * len(delays), [0] * len(rates)

    def send(index: int, frame: bytes) -> None:
        if start + WARM_UP <= clock.now < start + WARM_UP + seconds and frame not in waiting:
            waiting[frame] = clock.now, delays[index]
            sent[index] += 1
        (flock.ground if index < 0 else flock.vehicles[index]).send(frame)

    def arrive(frame: bytes, system: int = 0) -> None:
        if system and (message_id(frame) != COMMAND or getattr(decode(frame), "target_system", 0) != system):
            return
        if entry := waiting.pop(frame, None):
            entry[1].append(clock.now - entry[0])
            if not system:
                sizes[sender(frame)[0] - 1] += len(frame)

    def command(system: int) -> None:
        station.say.command_long_send(system, 1, 31010, 0, clock.now, 0, 0, 0, 0, 0, 0)
        send(-1, *station.take())

    flock.ground.on_frame, span = arrive, WARM_UP + seconds + 2
    for index, rate in enumerate(rates):
        flock.vehicles[index].on_frame = partial(arrive, system=index + 1)
        sends = logs.schedule(log, span, rate, start=0.2 + 0.05 * index) if log else traffic(span, rate, index)
        for at, side, original in sends if rate else ():
            if side == "air" and (frame := as_system(original, index + 1)):
                clock.at(start + at, partial(send, index, frame))
        if rate:
            clock.every(0.97 + 0.013 * index, partial(command, index + 1), until=start + span)
    clock.run(span)
    shares = [sum(each <= IN_TIME for each in own) / max(count, 1) for own, count in zip(delays, sent, strict=True)]
    return Figures(linked_in, shares[:-1], [size / seconds for size in sizes], shares[-1], percentile(delays[-1], 0.95))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="a .tlog for each vehicle to replay")
    parser.add_argument("--vehicles", type=int, nargs="+", default=[1, 2, 5, 13])
    parser.add_argument("--rate", type=float, default=2000)
    parser.add_argument("--loss", type=float, default=0.05)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Vehicles | | Linked in | Frames within 1 s | B/s in all | Commands within 1 s | Their p95 | CPU | MB |")
    for count in options.vehicles:
        for secure in (True, False):
            flock = make_flock(count, options.loss, secure, options.seed)
            linked_in = flock.clock.now if secure and flock.connect() else None
            spent = _metered(flock)
            figures = fly(flock, [options.rate] * count, options.seconds, options.log, linked_in)
            cost = f"{spent[0] / (WARM_UP + options.seconds + 2):.0%} | {_peak_mb()}" if secure else " | "
            print(
                f"| {count} | {'mavsec' if secure else 'plain'} | {f'{linked_in:.1f} s' if linked_in else ''} "
                f"| {sum(figures.in_time) / count:.1%} | {sum(figures.rates):,.0f} | {figures.commands_in_time:.1%} "
                f"| {figures.command_p95:.2f} s | {cost} |",
                flush=True,
            )


def _metered(flock: Flock) -> list[float]:
    """Adds up the CPU seconds of the ground's links."""
    spent, links = [0.0], flock.ground.link

    def meter(name: str) -> None:
        call = getattr(links, name)

        def metered(*arguments: object) -> object:
            spent[0] -= time.thread_time()
            result = call(*arguments)
            spent[0] += time.thread_time()
            return result

        setattr(links, name, metered)

    for name in ("receive", "poll"):
        meter(name)
    return spent


def _peak_mb() -> int:
    """Of the whole simulation, which holds both ends of every link."""
    import resource  # which Windows lacks, where the tests import this file

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    main()
