"""How long real gateways take to recover, and how much misbehaving peers delay another station's commands."""

import asyncio
import itertools
import json
import multiprocessing
import os
import resource
import select
import socket
import statistics
import sys
import tempfile
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mavsec.system.interrupts import stopping_like_ctrl_c
from mavsec.system.loop import new_loop
from rfbench.demo import Rig, free_port
from rfbench.frames import Talker

HOST = "127.0.0.1"
LIMIT = 3.0
TRIES = 5
COMMANDS = 100

_numbers = itertools.count(1)
_station = Talker(255, 190)


def command() -> bytes:
    _station.say.command_long_send(0, 0, 31010, 0, next(_numbers), 0, 0, 0, 0, 0, 0)
    return _station.take()[0]


class Autopilot:
    """The far side of a pty, behind a link with a fixed name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.plug()

    def plug(self) -> None:
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path.symlink_to(os.ttyname(self._slave))

    def unplug(self) -> None:
        self.path.unlink()
        os.close(self._master)
        os.close(self._slave)

    def hears(self, frames: list[bytes], within: float) -> bool:
        data, deadline = b"", time.monotonic() + within
        while select.select([self._master], [], [], max(deadline - time.monotonic(), 0))[0]:
            data = data[-300:] + os.read(self._master, 65_536)
            if any(frame in data for frame in frames):
                return True
        return False


class Bench:
    """A station at the ground gateway, and an autopilot on the air gateway's serial endpoint."""

    def __init__(self, stack: ExitStack) -> None:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.autopilot = Autopilot(folder / "autopilot")
        self.udp, self.tcp = (HOST, free_port()), (HOST, free_port(socket.SOCK_STREAM))
        urls = f"udpin:{HOST}:{self.udp[1]}", f"tcpin:{HOST}:{self.tcp[1]}"
        air = {"endpoint": [{"url": f"serial:{self.autopilot.path}:115200"}]}
        self.rig = stack.enter_context(Rig(folder=folder, air=air, ground={"endpoint": [{"url": url} for url in urls]}))
        self.station = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))

    def recovery(self) -> float:
        """Seconds until a command sent from now on reaches the autopilot."""
        start, sent = time.monotonic(), list[bytes]()
        while time.monotonic() - start < 10 * LIMIT:
            sent.append(command())
            self.station.sendto(sent[-1], self.rig.ground.address)
            if self.autopilot.hears(sent, 0.05):
                break
        return time.monotonic() - start

    def worst_recovery(self, stop: Callable[[], object], start: Callable[[], object]) -> float:
        times = []
        for attempt in range(TRIES):
            stop()
            time.sleep(1 + 1.13 * attempt)
            start()
            times.append(self.recovery())
        return round(max(times), 2)

    def delays(self) -> dict[str, float]:
        """Of commands that are each sent once, in milliseconds."""
        times = []
        for _ in range(COMMANDS):
            frame, start = command(), time.monotonic()
            self.station.sendto(frame, self.rig.ground.address)
            if self.autopilot.hears([frame], LIMIT):
                times.append(1000 * (time.monotonic() - start))
            self.autopilot.hears([], 0.1)
        return {"lost": COMMANDS - len(times), "median": round(statistics.median(times)), "worst": round(max(times))}


def _flood(place: tuple[str, int], kind: socket.SocketKind, data: bytes) -> None:
    os.nice(19 - os.nice(0))  # it stands for another machine, so it gets only the time that is left
    with socket.socket(type=kind) as sock:
        sock.connect(place)
        while True:
            with suppress(ConnectionError):
                sock.sendall(data)


@contextmanager
def flood(place: tuple[str, int], kind: socket.SocketKind, data: bytes) -> Iterator[None]:
    process = multiprocessing.get_context("spawn").Process(target=_flood, args=(place, kind, data))
    process.start()
    try:
        time.sleep(3)
        yield
    finally:
        process.kill()
        process.join()
        time.sleep(6)


@contextmanager
def connections(place: tuple[str, int], count: int) -> Iterator[None]:
    """They never read."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 2 * count)), hard))
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(socket.create_connection(place))
        yield


async def timer_lateness() -> dict[str, float]:
    loop, late = asyncio.get_running_loop(), []
    for number in range(1000):
        delay = 0.001 + number % 37 / 10_000
        due = loop.time() + delay
        await asyncio.sleep(delay)
        late.append(1000 * (loop.time() - due))
    return {"median": round(statistics.median(late), 2), "99%": round(statistics.quantiles(late, n=100)[-1], 2)}


@stopping_like_ctrl_c()
def main() -> None:
    vehicle = Talker(7, 1)
    vehicle.say.attitude_send(1, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
    telemetry = vehicle.take()[0]
    with ExitStack() as stack:
        bench = Bench(stack)
        rig, autopilot = bench.rig, bench.autopilot
        bench.recovery()
        delays = {"alone": bench.delays()}
        for name, trouble in (
            ("1,000 TCP connections", connections(bench.tcp, 1000)),
            ("UDP flood of frames", flood(bench.udp, socket.SOCK_DGRAM, telemetry)),
            ("UDP flood on the station's port", flood(rig.ground.address, socket.SOCK_DGRAM, telemetry)),
            ("TCP flood of frames", flood(bench.tcp, socket.SOCK_STREAM, telemetry * 100)),
            ("UDP flood of start bytes", flood(bench.udp, socket.SOCK_DGRAM, b"\xfe" * 60_000)),
        ):
            with trouble:
                delays[name] = bench.delays()
        seconds = {
            "air gateway restarted": bench.worst_recovery(rig.air.kill, rig.air.start),
            "ground gateway restarted": bench.worst_recovery(rig.ground.kill, rig.ground.start),
            "radio replugged": bench.worst_recovery(lambda: rig.ptys.unplug("air"), lambda: rig.ptys.replug("air")),
            "autopilot replugged": bench.worst_recovery(autopilot.unplug, autopilot.plug),
        }
    with asyncio.Runner(loop_factory=new_loop) as runner:
        lateness = runner.run(timer_lateness())

    for name, value in seconds.items():
        print(f"{name:34}{value:5.2f} s, the worst of {TRIES}")
    for name, each in delays.items():
        print(f"{name:34}commands take {each['median']} ms, at worst {each['worst']}; {each['lost']} lost")
    print(f"{'timers':34}{lateness['median']} ms late, 99% within {lateness['99%']}")
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    results = {"recovery_s": seconds, "command_ms": delays, "timer_late_ms": lateness}
    Path("build/bench/recovery.json").write_text(json.dumps(results, indent=2) + "\n")
    if max(seconds.values()) > LIMIT or any(each["lost"] for each in delays.values()):
        sys.exit("falls short")


if __name__ == "__main__":
    main()
