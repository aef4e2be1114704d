"""Logs and files that are downloaded beside telemetry and parameter writes, with mavsec and plain, in virtual time."""

import itertools
import random
from collections.abc import Callable
from typing import NamedTuple

from mavsec.radios import MODELS
from rfbench.audit import HEARTBEAT
from rfbench.frames import SIGNATURE_SIZE, message_id
from rfbench.sim import PlainPair, RadioPair, SecurePair
from rfbench.vehicle import MISSION_PLANNER, Job, Parameter, Sortie, Station, Vehicle
from rfbench.vehicle.downloads import FILE_PIECE, LOG_PIECE

RADIOS = {"sik": (57_600, 1500, 200_000), "srf": (9600, 500, 40_000)}
"""Baud, telemetry in bytes a second, and the size of what is downloaded."""


class Outcome(NamedTuple):
    seconds: float
    slowest_answer: float
    heartbeat_gap: float
    highest_load: float


def flight(model: str, secure: bool, signed: bool, seed: int = 0) -> tuple[Sortie, bytes]:
    """Half of each piece of the content is noise, as in a dataflash log."""
    (baud, rate, size), rng = RADIOS[model], random.Random(seed)
    content = b"".join(rng.randbytes(45) + bytes(range(45)) for _ in range(size // 90))
    radios = RadioPair(model, MODELS[model].profile(baud), seed=seed)
    pair = SecurePair(radios) if secure else PlainPair(radios)
    if isinstance(pair, SecurePair) and not pair.connect():
        raise RuntimeError("the link did not come up")
    port = 115_200 if secure else baud
    vehicle = Vehicle(rate=rate, port_baud=port, log=content, file=content, signed=signed, seed=seed)
    sortie = Sortie(pair, vehicle, Station(MISSION_PLANNER))
    pair.run(5)
    return sortie, content


def start(sortie: Sortie, what: str) -> Job:
    station = sortie.station
    return station.download_log(sortie.now) if what == "log" else station.download_file(sortie.now, "@PARAM/param.pck")


def watch(sortie: Sortie, over: Callable[[], bool]) -> Outcome:
    """Writes a parameter every two seconds meanwhile."""
    pair, began, writes, beats, load = sortie.pair, sortie.now, list[Job](), [sortie.now], 0.0
    deliver, name = pair.ground.on_frame, next(iter(sortie.vehicle.parameters))

    def arrived(frame: bytes) -> None:
        beats.extend([sortie.now] * (message_id(frame) == HEARTBEAT))
        deliver(frame)

    pair.ground.on_frame = arrived
    while not over() and sortie.now < began + 1200:
        writes.append(write := sortie.station.set_parameter(sortie.now, name, Parameter(len(writes))))
        sortie.finish(write)
        pair.run_until(over, max(2 - write.seconds, 0))
        if isinstance(pair, SecurePair):
            load = max(load, pair.air.link.status(pair.air.now).utilisation)
    gap = max(later - at for at, later in itertools.pairwise([*beats, sortie.now]))
    return Outcome(sortie.now - began, max(job.seconds if job.ok else float("inf") for job in writes), gap, load)


def download(model: str, what: str, secure: bool, signed: bool, seed: int = 0) -> Outcome:
    sortie, content = flight(model, secure, signed, seed)
    job = start(sortie, what)
    outcome = watch(sortie, lambda: job.done)
    return outcome._replace(seconds=job.seconds if job.result == content else float("inf"))


def plain_at_best(model: str, what: str, signed: bool) -> float:
    """Seconds with perfect flow control, no loss, and the radio to itself."""
    baud, _, size = RADIOS[model]
    piece, frame = (LOG_PIECE, 109) if what == "log" else (FILE_PIECE, 266)
    return size / piece * (frame + SIGNATURE_SIZE * signed) / MODELS[model].profile(baud).rate


def main() -> None:
    titles = "".join(f"{title:>18}" for title in ("download", "slowest answer", "heartbeat gap"))
    print(f"{'mavsec (plain)':22}{titles}{'load shown':>12}{'plain at best':>15}")
    for model, what, signed in itertools.product(RADIOS, ("log", "file"), (False, True)):
        ours, plain = (download(model, what, secure, signed) for secure in (True, False))
        cells = "".join(f"{f'{a:.1f} s ({b:.1f})':>18}" for a, b in zip(ours[:3], plain[:3], strict=True))
        rest = f"{ours.highest_load:12.0%}{plain_at_best(model, what, signed):13.1f} s"
        print(f"{f'{model}, {what}' + ', signed' * signed:22}{cells}{rest}", flush=True)


if __name__ == "__main__":
    main()
