"""The demo with several vehicles: a gateway for each, and one ground gateway that calls them all on one channel."""

import math
import secrets
import socket
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table

from mavsec.control import Report
from mavsec.errors import MavsecError
from mavsec.keys import Fleet
from mavsec.radios import MODELS
from mavsec.web import access
from rfbench.audit import HEARTBEAT
from rfbench.demo.cast import STATION
from rfbench.demo.host import Host
from rfbench.demo.rig import LOOPBACK, Gateway, free_port, radio_table
from rfbench.frames import mavlink, message_id, sender
from rfbench.sim import Faults, RadioNet
from rfbench.sim.ptys import Ptys
from rfbench.vehicle import Job, Station, Vehicle

BAUD = 115_200
TELEMETRY = 1000
"""Bytes a second of each vehicle."""
PATIENCE = 120.0


class Tower:
    """One station for all vehicles. It asks each for its home position once a second, and counts what arrives."""

    def __init__(self, systems: range) -> None:
        self._stations = {system: Station(system=STATION, vehicle=system) for system in systems}
        self.jobs: dict[int, list[Job]] = {system: [] for system in systems}
        self.heard = Counter[int]()
        self.asking = False
        self._ask_at = -math.inf

    @property
    def deadline(self) -> float:
        return min(station.deadline for station in self._stations.values())

    def receive(self, frame: bytes, now: float) -> None:
        if station := self._stations.get(system := sender(frame)[0]):
            self.heard[system] += 1
            station.receive(frame, now)

    def poll(self, now: float) -> list[bytes]:
        if self.asking and now >= self._ask_at:
            self._ask_at = now + 1
            for system, station in self._stations.items():
                if station.last_heartbeat:
                    self.jobs[system].append(station.command(now, mavlink.MAV_CMD_GET_HOME_POSITION))
        first, *others = (station.poll(now) for station in self._stations.values())
        return first + [frame for frames in others for frame in frames if message_id(frame) != HEARTBEAT]


def fly(console: Console, count: int, faults: Faults, seconds: float, station_port: int, web: bool) -> None:
    names = {system: f"copter-{system:02}" for system in range(1, count + 1)}
    net = RadioNet(list(names.values()), "srf", MODELS["srf"].profile(BAUD), faults)
    tower, lock = Tower(range(1, count + 1)), threading.Lock()
    sys.setswitchinterval(0.001)  # the radios share this process with the screen
    console.print(f"{count} simulated copters and one ground, on SRFs at {BAUD} baud. No copter hears another.")
    console.print(f"A ground station can watch and command them on UDP {LOOPBACK}:{station_port}.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="mavsec-demo-")))
        tables: dict[str, Any] = {"radio": {"name": "srf", "shared": True}}
        tables["endpoint"] = [{"url": f"udpout:{LOOPBACK}:{station_port}"}]
        if web:
            tables["web"] = {"enabled": True, "listen": f"{LOOPBACK}:{free_port(socket.SOCK_STREAM)}"}
            access.set_password(access.default_folder(folder / "ground.toml"), password := secrets.token_hex(6))
            console.print(f"The ground's page is http://{tables['web']['listen']}, and its password {password}.")
        ground, *airs = start_gateways(stack, net, folder, tables)
        for system, air in zip(names, airs, strict=True):
            stack.enter_context(Host(Vehicle(rate=TELEMETRY, system=system, seed=system), air.address))
        stack.enter_context(Host(tower, ground.address, lock=lock))
        began = time.monotonic()
        while not all(gateway.is_up() for gateway in (ground, *airs)):
            if time.monotonic() > began + PATIENCE:
                raise MavsecError(f"not every vehicle has linked: {ground.last_words()}")
            time.sleep(0.5)
        console.print(f"All are linked, {time.monotonic() - began:.0f} s after their gateways were started.")
        tower.asking = True
        with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                time.sleep(1)
                report = ground.status()
                with lock:
                    live.update(_table(report, tower), refresh=True)
    if silent := [names[system] for system, jobs in tower.jobs.items() if not any(job.ok for job in jobs)]:
        raise MavsecError(f"no command was answered by {', '.join(silent)}")


def start_gateways(stack: ExitStack, net: RadioNet, folder: Path, ground_tables: dict[str, Any]) -> list[Gateway]:
    """The ground's first."""
    ptys, fleet = stack.enter_context(Ptys(net, folder)), Fleet.create()
    ground = fleet.issue("ground", "ground")
    airs = [fleet.issue(radio.name, "air", ["ground"]) for radio in net.vehicles]
    gateways = [
        Gateway(folder, node.name, node, radio_table(net, ptys.device(node.name)), tables)
        for node, tables in [(ground.updated(fleet.update()), ground_tables), *((air, {}) for air in airs)]
    ]
    for gateway in gateways:
        stack.callback(gateway.stop)
        gateway.start()
    return gateways


def _table(report: Report, tower: Tower) -> Table:
    table = Table("Vehicle", "Link", "Telemetry", "Frames", "Commands answered", "Slowest")
    for radio, (system, jobs) in zip(report["radios"], tower.jobs.items(), strict=True):
        link, answered = radio["link"], [job.seconds for job in jobs if job.ok]
        table.add_row(
            radio["vehicle"],
            link["state"],
            f"{link['received']['frame_rate']:,.0f} B/s",
            f"{tower.heard[system]:,}",
            f"{len(answered)} of {sum(job.done for job in jobs)}",
            f"{max(answered):.2f} s" if answered else "",
        )
    return table
