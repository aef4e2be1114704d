"""RTK corrections up a SiK beside telemetry, with mavsec and plain, in virtual time."""

import argparse
import statistics
from typing import NamedTuple

from mavsec.mavlink.definitions import IDS
from mavsec.mavlink.voice import GROUND_COMPONENT, Voice
from mavsec.rtk.rtcm import Fragmenter
from rfbench.sim import Faults, PlainPair, RadioPair, SecurePair
from rfbench.vehicle import Sortie, Vehicle
from rfbench.vehicle.rtk import Base, rtcm_number

SECONDS, TELEMETRY = 60, 1500
CASES = ((600, 0.1), (600, 0.3), (1500, 0.0), (1500, 0.1), (1500, 0.3))
"""Bytes a second from the base, and the share of packets lost."""


class Outcome(NamedTuple):
    messages: float
    epochs: float
    positions: float
    age: float


def fly(rate: int, loss: float, secure: bool, seed: int) -> Outcome:
    radios = RadioPair("sik", seed=seed)
    pair = SecurePair(radios) if secure else PlainPair(radios)
    if isinstance(pair, SecurePair) and not pair.connect():
        raise RuntimeError("the link did not come up")
    radios.faults = Faults(loss=loss)
    sortie = Sortie(pair, Vehicle(rate=TELEMETRY, port_baud=921_600 if secure else 57_600, seed=seed))
    pair.run(5)
    base, fragmenter, voice = Base(rate, seed), Fragmenter(), Voice(255, GROUND_COMPONENT)
    epochs: list[tuple[float, list[bytes]]] = []
    for _ in range(SECONDS):
        epochs.append((pair.now, base.epoch()))
        for payload in (payload for message in epochs[-1][1] for payload in fragmenter.payloads(message)):
            pair.ground.send(voice.say(IDS["GPS_RTCM_DATA"], payload))
        pair.run(1)
    pair.run(3)

    arrived = sortie.vehicle.rover.messages
    when = {message: time for time, message in arrived}
    sent = [message for _, epoch in epochs for message in epoch]
    observations = [(time, [each for each in epoch if rtcm_number(each) != 1005]) for time, epoch in epochs]
    ages = [when[each] - time for time, epoch in observations for each in epoch if each in when]
    return Outcome(
        len(arrived) / len(sent),
        statistics.fmean(all(each in when for each in epoch) for _, epoch in observations),
        sum(rtcm_number(each) == 1005 for _, each in arrived) / sum(rtcm_number(each) == 1005 for each in sent),
        statistics.median(ages) if ages else float("nan"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    print("| Corrections | Loss | Messages, plain / mavsec | Whole epochs | Base's position | Median delay, s |")
    print("|---|---|---|---|---|---|")
    for rate, loss in CASES:
        runs = ([fly(rate, loss, secure, seed) for seed in seeds] for secure in (False, True))
        plain, secure = (Outcome(*map(statistics.fmean, zip(*each, strict=True))) for each in runs)
        shares = " | ".join(f"{a:.0%} / {b:.0%}" for a, b in zip(plain[:3], secure[:3], strict=True))
        print(f"| {rate:,} B/s | {loss:.0%} | {shares} | {plain.age:.1f} / {secure.age:.1f} |", flush=True)


if __name__ == "__main__":
    main()
