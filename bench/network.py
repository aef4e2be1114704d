"""Real gateways on loopback UDP: many vehicles on one port, many paths to one vehicle, and gateways that stall."""

import argparse
import math
import selectors
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mavsec.control.client import NotRunningError
from mavsec.keys import Fleet
from mavsec.system.interrupts import stopping_like_ctrl_c
from rfbench.audit import Sent, percentile
from rfbench.demo.rig import LOOPBACK, Gateway, free_port
from rfbench.frames import Talker, as_system, message_id, sender
from rfbench.sim import Clock
from rfbench.vehicle import traffic

WARM_UP, DRAIN, PATIENCE = 3.0, 2.0, 120.0
STALL_EVERY, COMMAND_EVERY = 1.7, 0.23
LEAST_DELIVERED, SLACK = 0.999, 0.1
"""The second is the seconds that a busy machine may add to a delay, beyond the stall."""


@dataclass(frozen=True)
class Figures:
    delivered: float
    delay_p50: float
    delay_p99: float
    commands_delivered: float
    command_p50: float
    command_p99: float


@contextmanager
def network(vehicles: int, paths: int, baud: int) -> Iterator[list[Gateway]]:
    """The ground, and then each vehicle's gateway. Each path is a port of the ground's, which all vehicles call."""
    fleet, ports = Fleet.create(), [free_port() for _ in range(paths)]
    ground = fleet.issue("ground", "ground")
    airs = [fleet.issue(f"vehicle-{number + 1}", "air", ["ground"]) for number in range(vehicles)]
    gateways: list[Gateway] = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mavsec-")))
        for node in (ground.updated(fleet.update()), *airs):
            scheme, shared = ("udpout", False) if gateways else ("udpin", vehicles > 1)
            gateways.append(gateway := Gateway(folder, node.name, node, {}, {}))
            gateway.settings["radio"] = [
                {"device": f"{scheme}:{LOOPBACK}:{port}", "model": "serial", "baud": baud, "shared": shared}
                for port in ports
            ]
            stack.callback(gateway.kill)
            gateway.start()
        deadline = time.monotonic() + PATIENCE
        while not all(map(_linked, gateways)):
            if time.monotonic() > deadline:
                sys.exit(f"not every link came up: {gateways[0].last_words()}")
            time.sleep(0.5)
        yield gateways


def _linked(gateway: Gateway) -> bool:
    try:
        return all(radio["link"]["state"] == "up" for radio in gateway.status()["radios"])
    except NotRunningError:
        return False


def fly(gateways: Sequence[Gateway], stalled: Sequence[Gateway], stall: float, seconds: float, rate: float) -> Figures:
    """Each vehicle sends telemetry and is sent commands, while the `stalled` gateways are stopped now and then."""
    clock, station, span = Clock(), Talker(255, 190), WARM_UP + seconds
    down: list[Sent] = []
    up: list[Sent] = []
    waiting: dict[bytes, Sent] = {}
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in gateways]
        for sock, gateway in zip(sockets, gateways, strict=True):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
            sock.connect(gateway.address)
            selector.register(sock, selectors.EVENT_READ, sock)

        def send(place: int, frame: bytes, judged: list[Sent]) -> None:
            if clock.now >= WARM_UP and frame not in waiting:
                judged.append(waiting.setdefault(frame, Sent(time.monotonic(), message_id(frame))))
            sockets[place].send(frame)

        def command(system: int) -> None:
            station.say.command_long_send(system, 1, 31010, 0, time.monotonic() % 1000, 0, 0, 0, 0, 0, 0)
            send(0, station.take()[0], up)

        def hear(wait: float) -> None:
            for key, _ in selector.select(wait):
                frame = key.data.recv(2048)
                if (sender(frame)[0] == 255 or key.data is sockets[0]) and (sent := waiting.pop(frame, None)):
                    sent.delay = time.monotonic() - sent.at

        for system in range(1, len(gateways)):
            offset = COMMAND_EVERY * system / len(gateways)
            for at, side, original in traffic(span, rate, system):
                if side == "air" and (frame := as_system(original, system)):
                    clock.at(at + offset, partial(send, system, frame, down))
            clock.at(offset, partial(clock.every, COMMAND_EVERY, partial(command, system), span))
        for gateway in stalled:
            assert gateway.process
            for start, number in ((0, signal.SIGSTOP), (stall, signal.SIGCONT)):
                tell = partial(gateway.process.send_signal, number)
                clock.at(WARM_UP + start, partial(clock.every, STALL_EVERY, tell, span + start))
        _run(clock, span + DRAIN, hear)
    return Figures(*_judge(down), *_judge(up))


def _run(clock: Clock, seconds: float, wait: Callable[[float], None]) -> None:
    began = time.monotonic()
    while (now := time.monotonic() - began) < seconds:
        clock.run_to(now)
        wait(max(min(clock.next_time, seconds) - now, 0))


def _judge(frames: Sequence[Sent]) -> tuple[float, float, float]:
    delays = [sent.delay for sent in frames if sent.delay < math.inf]
    return len(delays) / len(frames), percentile(delays, 0.5), percentile(delays, 0.99)


@stopping_like_ctrl_c()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="of each row")
    parser.add_argument("--stall", type=float, default=0.2, help=f"seconds, once in {STALL_EVERY}")
    parser.add_argument("--rate", type=float, default=4000, help="bytes a second of each vehicle")
    parser.add_argument("--baud", type=int, default=460_800)
    options, short = parser.parse_args(), []
    print("| Vehicles | Paths | Stalled | Frames | Their median | p99 | Commands | Their median | p99 |")
    for vehicles, paths in ((1, 1), (13, 1), (1, 8)):
        with network(vehicles, paths, options.baud) as gateways:
            calm: Figures | None = None
            for name, stalled in (("none", []), ("ground", gateways[:1]), ("air", gateways[1:])):
                got = fly(gateways, stalled, options.stall, options.seconds, options.rate)
                print(
                    f"| {vehicles} | {paths} | {name} | {got.delivered:.2%} | {got.delay_p50:.3f} s "
                    f"| {got.delay_p99:.3f} s | {got.commands_delivered:.1%} | {got.command_p50:.3f} s "
                    f"| {got.command_p99:.3f} s |",
                    flush=True,
                )
                calm = calm or got
                cost = max(got.delay_p99 - calm.delay_p99, got.command_p99 - calm.command_p99)
                if min(got.delivered, got.commands_delivered) < LEAST_DELIVERED or cost > options.stall + SLACK:
                    short.append(f"{vehicles} vehicles on {paths} paths, {name} stalled")
    if short:
        sys.exit(f"falls short: {'; '.join(short)}")


if __name__ == "__main__":
    main()
