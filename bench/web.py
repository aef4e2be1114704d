"""The web page's first load, its memory, and what ten dashboards and a flood of logins do to a command's round trip.

Two real gateways carry a simulated vehicle's telemetry over simulated SRF radios. Quiet and loaded phases take turns,
so that a drift in the machine's own load falls on both.
"""

import http.client
import json
import multiprocessing
import os
import random
import shutil
import socket
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from mavsec.system.interrupts import stopping_like_ctrl_c
from mavsec.web import access
from rfbench.demo import Host, Rig, free_port
from rfbench.vehicle import Station, Vehicle

HOST, PASSWORD = "127.0.0.1", "only for the benchmark"
PAGES = ("/", "/setup", "/settings", "/keys", "/tools", "/system")
DASHBOARDS, FLOODERS = 10, 32
PHASES, COMMANDS = 6, 50
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def first_load(port: int) -> tuple[float, str]:
    """Kilobytes for the login form and the dashboard, with headers and an empty cache, and the login's cookie."""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        fetched = []
        tab.on("requestfinished", lambda request: fetched.append(request))
        tab.goto(f"http://{HOST}:{port}/")
        tab.fill("[name=password]", PASSWORD)
        with tab.expect_response("**/live*"):
            tab.keyboard.press("Enter")
        sizes = [request.sizes() for request in list(fetched)]
        for path in (*PAGES, "/metrics", "/api/openapi.json", "/api/support"):  # so that the memory counts them
            if not tab.request.get(f"http://{HOST}:{port}{path}").ok:
                sys.exit(f"{path} failed")
        (cookie,) = tab.context.cookies()
    total = sum(size["responseHeadersSize"] + size["responseBodySize"] for size in sizes)
    return total / 1000, f"{cookie['name']}={cookie['value']}"


def load(port: int, cookie: str, pipe: Connection) -> None:
    """Stands for other people's machines, so it takes only spare CPU. Runs until the pipe speaks."""
    os.setpriority(os.PRIO_PROCESS, 0, 19)
    answers: list[str] = []

    def ask(connection: http.client.HTTPConnection, name: str, path: str, body: str | None = None) -> None:
        connection.request("POST" if body else "GET", path, body, FORM if body else {"Cookie": cookie})
        response = connection.getresponse()
        response.read()
        answers.append(f"{name} {response.status}")

    def watch() -> None:
        connection = http.client.HTTPConnection(HOST, port)
        while True:
            ask(connection, "dashboard", "/live?page=dashboard")
            time.sleep(1)

    def flood() -> None:
        while True:  # from ever new loopback addresses, which keeps Argon2 as busy as the page lets it be
            source = f"127.1.{random.randrange(256)}.{random.randrange(1, 255)}", 0
            connection = http.client.HTTPConnection(HOST, port, source_address=source)
            for _ in range(20):
                ask(connection, "login", "/login", "password=wrong+guess")
            connection.close()

    for work in [watch] * DASHBOARDS + [flood] * FLOODERS:
        threading.Thread(target=work, daemon=True).start()
    pipe.send(None)
    pipe.recv()
    pipe.send(Counter(list(answers)))


def under_load(port: int, cookie: str, measure: Callable[[], list[float]]) -> tuple[list[float], Counter[str]]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=load, args=(port, cookie, theirs), daemon=True)
    process.start()
    ours.recv()
    time.sleep(1)
    trips = measure()
    ours.send(None)
    answers = ours.recv()
    process.join()
    time.sleep(5)  # the logins that were waiting for their turn
    return trips, answers


def peak_mb(process: psutil.Process) -> float:
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6


def wait_for_page(port: int) -> None:
    for _ in range(600):
        with suppress(OSError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.1)
    sys.exit("the page did not start")


@stopping_like_ctrl_c()
def main() -> None:
    port, station, rng = free_port(socket.SOCK_STREAM), Station(), random.Random(1)
    with (
        Rig(ground={"web": {"enabled": True, "listen": f"{HOST}:{port}"}}) as rig,
        Host(Vehicle(), rig.air.address),
        Host(station, rig.ground.address) as host,
    ):

        def round_trips() -> list[float]:
            trips = []
            for _ in range(COMMANDS):
                time.sleep(rng.uniform(0.05, 0.25))
                job = host.finish(lambda now: station.command(now, 512, 148))  # asks for AUTOPILOT_VERSION
                if not job.ok:
                    sys.exit(f"a command failed: {job.error}")
                trips.append(job.seconds * 1000)
            return trips

        access.set_password(access.default_folder(rig.ground.config), PASSWORD)
        wait_for_page(port)
        (page,) = psutil.Process(rig.ground.status()["pid"]).children()
        quiet, loaded, answers, seconds = list[float](), list[float](), Counter[str](), 0.0
        cookie = first_load(port)[1]
        for _ in range(PHASES):
            quiet += round_trips()
            start = time.monotonic()
            trips, counted = under_load(port, cookie, round_trips)
            loaded, answers, seconds = loaded + trips, answers + counted, seconds + time.monotonic() - start - 5
        kilobytes, megabytes = first_load(port)[0], peak_mb(page)  # the charts are full by now

    trips_ms = {
        name: {
            "median": statistics.median(each),
            "mean": statistics.fmean(each),
            "p90": statistics.quantiles(each, n=10)[-1],
        }
        for name, each in (("quiet", quiet), ("loaded", loaded))
    }
    growth = {key: 100 * (value / trips_ms["quiet"][key] - 1) for key, value in trips_ms["loaded"].items()}
    rates = {name: count / seconds for name, count in sorted(answers.items())}
    results = {"first_load_kb": kilobytes, "peak_mb": megabytes, "round_trip_ms": trips_ms, "growth_percent": growth}
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/web.json").write_text(json.dumps(results | {"answers_a_second": rates}, indent=2))
    print(f"First load {kilobytes:.1f} kB (limit 200). Peak memory {megabytes:.1f} MB (limit 80).")
    print("Answers a second under load: " + ", ".join(f"{name}: {rate:.1f}" for name, rate in rates.items()))
    for key, percent in growth.items():
        before, after = trips_ms["quiet"][key], trips_ms["loaded"][key]
        print(f"Round trip, {key}: {before:.1f} ms, and {after:.1f} ms loaded: {percent:+.1f}% (limit 10)")
    if kilobytes >= 200 or megabytes >= 80 or max(growth.values()) > 10:
        sys.exit("falls short")


if __name__ == "__main__":
    main()
