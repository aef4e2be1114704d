"""Parameter downloads, mission uploads and flow control, with real stations' timeouts, in virtual time."""

import argparse
import json
import statistics
from pathlib import Path
from typing import NamedTuple

from mavsec.radios import MODELS
from rfbench.sim import Faults, PlainPair, RadioPair, SecurePair
from rfbench.vehicle import (
    MISSION_PLANNER,
    QGROUNDCONTROL,
    Job,
    Parameter,
    Sortie,
    Station,
    Timeouts,
    Vehicle,
    circuit,
    parameters_of_log,
)
from rfbench.vehicle.parameters import FRAME_SIZE

PARAMETERS = 1364
TELEMETRY = 600
"""Bytes a second beside a transfer: what plain MAVLink at 9600 baud has room for."""
FIRMWARES, STATIONS = ("ardupilot", "px4"), (QGROUNDCONTROL, MISSION_PLANNER)


def sortie(
    secure: bool,
    firmware: str,
    timeouts: Timeouts = QGROUNDCONTROL,
    *,
    model: str = "srf",
    baud: int = 9600,
    loss: float = 0.0,
    rate: float = TELEMETRY,
    parameters: int | dict[str, Parameter] = 0,
    seed: int = 0,
) -> Sortie:
    """Ten seconds into a flight. In plain the autopilot is wired to the radio, and with mavsec to the gateway."""
    radios = RadioPair(model, MODELS[model].profile(baud), Faults(loss=loss), seed)
    pair = SecurePair(radios) if secure else PlainPair(radios)
    if isinstance(pair, SecurePair) and not pair.connect():
        raise RuntimeError("the link did not come up")
    vehicle = Vehicle(firmware, rate=rate, parameters=parameters, port_baud=115_200 if secure else baud, seed=seed)
    flight = Sortie(pair, vehicle, Station(timeouts))
    pair.run(10)
    return flight


def download(flight: Sortie) -> Job:
    job = flight.finish(flight.station.download_parameters(flight.now), 1200)
    if job.ok and job.result != flight.vehicle.parameters:
        job.error = "wrong parameters"
    return job


def upload(flight: Sortie) -> Job:
    job = flight.finish(flight.station.upload_mission(flight.now, circuit(100)), 1200)
    if job.ok and flight.vehicle.mission != circuit(100):
        job.error = "wrong mission"
    return job


class Settled(NamedTuple):
    offered: float
    """The autopilot's mean bytes a second."""
    swing: float
    """From its slowest ten seconds to its fastest, as a share of the mean."""
    delivered: float
    """The share of its bytes that arrive."""


def settle(flight: Sortie, after: float = 120, spans: int = 12) -> Settled:
    flight.pair.run(after)
    rates, offered, delivered = [], flight.offered, flight.delivered
    for _ in range(spans):
        before = flight.offered
        flight.pair.run(10)
        rates.append((flight.offered - before) / 10)
    mean = statistics.fmean(rates)
    return Settled(mean, (max(rates) - min(rates)) / mean, (flight.delivered - delivered) / (flight.offered - offered))


def capacity(baud: int = 9600, loss: float = 0.0) -> float:
    """Bytes a second that arrive from a vehicle that sends far too much and ignores RADIO_STATUS."""
    pair = SecurePair(RadioPair("srf", MODELS["srf"].profile(baud), Faults(loss=loss)))
    pair.connect()
    flight = Sortie(pair, Vehicle(rate=baud * 0.6, port_baud=10**7), flow_control=False)
    settled = settle(flight, after=10, spans=3)
    return settled.offered * settled.delivered


def _outcome(jobs: list[Job]) -> str:
    done = [job.seconds for job in jobs if job.ok]
    return f"{len(done)}/{len(jobs)}" + (f" in {statistics.fmean(done):5.1f} s" if done else " " * 11)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="take the parameters from this .tlog")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    parameters = parameters_of_log(options.log) if options.log else Vehicle(parameters=PARAMETERS).parameters
    rows: list[dict[str, object]] = []

    def compare(title: str, baud: int, loss: float, with_parameters: bool, model: str = "srf") -> None:
        print(title)
        for firmware in FIRMWARES:
            for timeouts in STATIONS:
                line = f"  {firmware:10} {timeouts.name:16}"
                for scheme in "plain", "mavsec":
                    secure, given = scheme == "mavsec", parameters if with_parameters else {}
                    flights = (
                        sortie(
                            secure, firmware, timeouts, model=model, baud=baud, loss=loss, parameters=given, seed=seed
                        )
                        for seed in range(options.seeds)
                    )
                    jobs = list(map(download if with_parameters else upload, flights))
                    line += f"  {scheme} {_outcome(jobs)}"
                    seconds = [job.seconds if job.ok else None for job in jobs]
                    rows.append(
                        {"test": title, "firmware": firmware, "station": timeouts.name, "scheme": scheme, "s": seconds}
                    )
                print(line, flush=True)

    compare(f"{len(parameters)} parameters at 9600 baud", 9600, 0.0, with_parameters=True)
    print(f"  Plain could not take under {len(parameters) * FRAME_SIZE / 960:.1f} s even with the line to itself.")
    for baud in 9600, 57_600:
        compare(f"100 mission items at {baud} baud, 5% of packets lost", baud, 0.05, with_parameters=False)
    compare("The same on a SiK, 30% lost", 57_600, 0.3, with_parameters=False, model="sik")
    for loss in 0.0, 0.05:
        most = capacity(loss=loss)
        print(f"Streams set to 8000 B/s at 9600 baud and {loss:.0%} loss; {most:.0f} B/s arrive without flow control")
        for firmware in FIRMWARES:
            settled = settle(sortie(True, firmware, rate=8000, loss=loss))
            print(
                f"  {firmware:10} settles at {settled.offered:.0f} B/s ({settled.offered / most:.0%}), "
                f"swings by {settled.swing:.0%}, and {settled.delivered:.1%} arrives"
            )
            rows.append({"test": "settle", "loss": loss, "firmware": firmware, "capacity": most, **settled._asdict()})
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/transfers.json").write_text(json.dumps({"version": 1, "rows": rows}, indent=1) + "\n")


if __name__ == "__main__":
    main()
