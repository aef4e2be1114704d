"""CPU time a frame and resident memory of running gateways, beside MAVProxy and mavlink-router on the same frames."""

import argparse
import itertools
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from mavsec.mavlink.definitions import RADIO_STATUS
from mavsec.radios import MODELS
from mavsec.system.interrupts import stopping_like_ctrl_c
from rfbench import logs
from rfbench.demo import Rig, free_port
from rfbench.frames import decode, message_id, sender
from rfbench.sim import RadioPair
from rfbench.vehicle import traffic

HOST = "127.0.0.1"
WARM_UP = 5.0
WINDOW, PATIENCE = 200, 2.0
MOST_CPU, MOST_MEMORY, MOST_GROWTH = 0.5, 60.0, 1.0
"""Of MAVProxy's; in MB; and in MB from the first tenth of the long run to its end."""


@dataclass(frozen=True)
class Cost:
    delivered: float
    microseconds: dict[str, float]
    """CPU time of the whole process, the kernel's share included, for each frame delivered."""
    megabytes: dict[str, list[float]]
    """After each tenth of the run."""


class Route:
    """Frames sent to `inlet` come out at `outlet`, through these processes."""

    def __init__(self, inlet: tuple[str, int], outlet: socket.socket, pids: dict[str, int]) -> None:
        self._inlet, self._outlet, self._pids = inlet, outlet, pids
        self._source = HOST, free_port()
        self._sent = self._arrived = 0
        self._seconds = dict.fromkeys(pids, 0.0)
        self._megabytes: dict[str, list[float]] = {name: [] for name in pids}

    def play(self, frames: Sequence[bytes], rate: float) -> int:
        """Sends each frame as a datagram of its own, evenly spaced, and returns how many came out.

        It waits rather than let more than `WINDOW` frames be under way, so that a busy machine loses none.
        """
        arrived = given_up = 0
        due = time.monotonic()
        with socket.socket(type=socket.SOCK_DGRAM) as inlet:
            inlet.bind(self._source)
            for sent, frame in enumerate(frames):
                due = max(due + 1 / rate, time.monotonic() - 0.002)
                time.sleep(max(due - time.monotonic(), 0))
                inlet.sendto(frame, self._inlet)
                if sent % 16 == 0:
                    arrived += self._collect(sent - WINDOW - arrived - given_up)
                    given_up = max(given_up, sent - WINDOW - arrived)
        return arrived + self._collect(len(frames) - arrived - given_up)

    def measure(self, frames: Sequence[bytes], rate: float) -> None:
        before = {name: _cpu_time(pid) for name, pid in self._pids.items()}
        self._arrived += self.play(frames, rate)
        self._sent += len(frames)
        for name, pid in self._pids.items():
            self._seconds[name] += _cpu_time(pid) - before[name]
            self._megabytes[name].append(round(psutil.Process(pid).memory_info().rss / 1e6, 2))

    def cost(self) -> Cost:
        each = {name: round(1e6 * seconds / self._arrived, 1) for name, seconds in self._seconds.items()}
        return Cost(self._arrived / self._sent, each, self._megabytes)

    def _collect(self, wanted: int) -> int:
        count = 0
        while select.select([self._outlet], [], [], PATIENCE if count < wanted else 0)[0]:
            count += message_id(self._outlet.recv(2048)) != RADIO_STATUS  # the gateway's own
        return count


def _cpu_time(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid on Linux; /proc counts only whole ticks


def _outlet(stack: ExitStack) -> socket.socket:
    outlet = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    outlet.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
    outlet.bind((HOST, 0))
    outlet.setblocking(False)
    return outlet


@contextmanager
def gateways(radios: RadioPair, python: str = sys.executable) -> Iterator[Route]:
    with ExitStack() as stack:
        outlet = _outlet(stack)
        station = {"endpoint": [{"url": f"udpout:{HOST}:{outlet.getsockname()[1]}"}]}
        rig = stack.enter_context(Rig(radios, ground=station, python=python))
        yield Route(rig.air.address, outlet, {end.name: end.status()["pid"] for end in (rig.air, rig.ground)})


@contextmanager
def mavproxy() -> Iterator[Route]:
    """At its cheapest: no module but the one that forwards."""
    with ExitStack() as stack:
        outlet, port, home = _outlet(stack), free_port(), stack.enter_context(tempfile.TemporaryDirectory())
        ends = f"--master=udpin:{HOST}:{port}", f"--out=udpout:{HOST}:{outlet.getsockname()[1]}"
        options = "--daemon", "--non-interactive", "--nowait", "--streamrate=-1", "--default-modules=link"
        process = stack.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", "MAVProxy.mavproxy", *ends, *options],
                cwd=home,
                env=os.environ | {"HOME": home},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        )
        stack.callback(process.kill)
        yield Route((HOST, port), outlet, {"mavproxy": process.pid})


@contextmanager
def mavlink_router(program: str) -> Iterator[Route]:
    with ExitStack() as stack:
        outlet, port = _outlet(stack), free_port()
        ends = "--endpoint", f"{HOST}:{outlet.getsockname()[1]}", f"{HOST}:{port}"
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        (settings := Path(folder, "main.conf")).write_text("[General]\nTcpServerPort = 0\n")
        options = "--conf-file", str(settings), "--conf-dir", folder
        quiet = subprocess.DEVNULL
        process = stack.enter_context(subprocess.Popen([program, *options, *ends], stdout=quiet, stderr=quiet))
        stack.callback(process.kill)
        yield Route((HOST, port), outlet, {"mavlink-router": process.pid})


def run(routes: Sequence[Route], frames: Sequence[bytes], rate: float, count: int) -> list[Cost]:
    """The routes take turns, a tenth of the frames at a time, so that all meet the machine in the same state."""
    endless = itertools.cycle(frames)
    warm_up = list(itertools.islice(endless, round(WARM_UP * rate)))
    for route in routes:
        if not any(route.play(warm_up[:10], rate) for _ in range(60)):
            sys.exit("no frame comes through")
        route.play(warm_up, rate)
    for _ in range(10):
        tenth = list(itertools.islice(endless, count // 10))
        for route in routes:
            route.measure(tenth, rate)
    return [route.cost() for route in routes]


def downlink(log: Path | None) -> list[bytes]:
    """The vehicle's frames that are addressed to everyone, and that MAVProxy knows."""
    frames = (entry.frame for entry in logs.read(log, logs.Tally())) if log else (send.frame for send in traffic(600))
    return [
        frame
        for frame in frames
        if sender(frame)[0] < 250
        and message_id(frame) != RADIO_STATUS
        and (message := decode(frame))
        and not getattr(message, "target_system", 0)
    ]


def srf() -> RadioPair:
    return RadioPair("srf", MODELS["srf"].profile(baud=115_200))


def cable() -> RadioPair:
    return RadioPair("serial", MODELS["serial"].profile(baud=921_600, packet_size=256))


@stopping_like_ctrl_c()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="a .tlog to take the frames from, in place of the simulated vehicle")
    parser.add_argument("--seconds", type=float, default=30, help="of each comparison")
    parser.add_argument("--frames", type=int, default=1_000_000, help="of the run for memory")
    parser.add_argument("--baseline", metavar="PYTHON", help="of another installation, whose gateways run beside ours")
    arguments = parser.parse_args()
    frames, short = downlink(arguments.log), []
    results: dict[str, object] = {}

    if not (router := shutil.which("mavlink-routerd")):
        print("mavlink-routerd is not installed, so it is left out.")
    print("frames/s  radio     air us  ground us  MAVProxy us  share  delivered (MAVProxy)")
    for radios, rate in ((srf, 50), (srf, 200), (srf, 1000), (cable, 2000)):
        count = round(rate * arguments.seconds)
        with ExitStack() as stack:
            routes = {"mavsec": gateways(radios()), "mavproxy": mavproxy()}
            routes |= {"mavlink-router": mavlink_router(router)} if router else {}
            routes |= {"baseline": gateways(radios(), arguments.baseline)} if arguments.baseline else {}
            opened = [stack.enter_context(route) for route in routes.values()]
            costs = dict(zip(routes, run(opened, frames, rate, count), strict=True))
        ours, theirs = costs["mavsec"], costs["mavproxy"]
        air, ground, other = (*ours.microseconds.values(), theirs.microseconds["mavproxy"])
        share = max(air, ground) / other
        print(
            f"{rate:8}  {radios.__name__:6}{air:10.0f}{ground:11.0f}{other:13.0f}{share:7.2f}"
            f"{ours.delivered:11.1%} ({theirs.delivered:.1%})",
            flush=True,
        )
        results[f"{rate} frames/s"] = {name: asdict(cost) for name, cost in costs.items()}
        if cost := costs.get("baseline"):
            ends = (f"{end} {x:.0f} us (ours {ours.microseconds[end] / x:.2f})" for end, x in cost.microseconds.items())
            print(f"{'':10}baseline: {', '.join(ends)}, delivered {cost.delivered:.1%}")
        if cost := costs.get("mavlink-router"):
            (each,), (sizes,) = cost.microseconds.values(), cost.megabytes.values()
            print(f"{'':10}mavlink-router: {each:.0f} us, {sizes[-1]:.1f} MB, delivered {cost.delivered:.1%}")
        if share > MOST_CPU:
            short.append(f"{share:.2f} of MAVProxy's CPU at {rate} frames/s")
    print(f"MAVProxy: {theirs.megabytes['mavproxy'][-1]:.1f} MB")

    with gateways(cable()) as route:
        (long,) = run([route], frames, 4000, arguments.frames)
    results["long run"] = {"frames": arguments.frames, **asdict(long)}
    for name, sizes in long.megabytes.items():
        print(f"{name}: {sizes[0]:.1f} MB after a tenth of {arguments.frames:,} frames, {sizes[-1]:.1f} MB at the end")
        if max(sizes) >= MOST_MEMORY or sizes[-1] - sizes[0] > MOST_GROWTH:
            short.append(f"the {name} gateway's memory")
    print(f"delivered {long.delivered:.2%}")

    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/forwarding.json").write_text(json.dumps(results, indent=2) + "\n")
    if short:
        sys.exit(f"falls short: {'; '.join(short)}")


if __name__ == "__main__":
    main()
