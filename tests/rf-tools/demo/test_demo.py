import os
import pty
import re
import signal
import socket
import subprocess
import sys
import time
import xml.etree.ElementTree as ElementTree
from contextlib import suppress

import httpx
import psutil
import pytest

from rfbench.demo import Host, free_port
from rfbench.demo.journey import Journey
from rfbench.demo.ledger import Ledger
from rfbench.demo.listener import Listener
from rfbench.demo.weather import Weather
from rfbench.frames import decode, frame_size
from rfbench.sim import PlainPair, RadioPair
from rfbench.vehicle import Vehicle, traffic


def command(*options, port=None):
    return [sys.executable, "-m", "rfbench.demo", "--station-port", str(port or free_port()), *map(str, options)]


def delivered(output):
    return float(re.search(r"mavsec delivered ([\d.]+)%", output)[1])


def test_several_vehicles_fly_on_one_channel():
    done = subprocess.run(command("--vehicles", 3, "--seconds", 5, "--no-web"), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"(copter-0\d) +. up .* [1-9]\d* of \d", done.stdout) == ["copter-01", "copter-02", "copter-03"]


def test_it_flies_out_of_range_and_back_and_feeds_a_ground_station(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        options = ["--seconds", 20, "--no-web", "--picture", tmp_path / "demo.svg"]
        done = subprocess.run(command(*options, port=station.getsockname()[1]), capture_output=True, text=True)
        station.setblocking(False)
        frames = [data[: frame_size(data)] for data in (station.recv(2000) for _ in range(40))]
    assert done.returncode == 0, done.stdout + done.stderr
    assert 0 < delivered(done.stdout) < 90
    assert 0 < float(re.search(r"same weather: ([\d.]+)%", done.stdout)[1]) < 90
    assert " dBm" in done.stdout
    assert "The link returned" in done.stdout
    assert "could read 0 MAVLink frames" in done.stdout
    assert "on the air: " in done.stdout
    assert "\x1b" not in done.stdout
    assert 1 in {decode(frame).get_srcSystem() for frame in frames}
    words = "".join(ElementTree.parse(tmp_path / "demo.svg").getroot().itertext())
    assert "listener" in words
    assert "http" not in words


@pytest.mark.usefixtures("ctrl_c")
def test_on_a_terminal_it_replays_a_log_serves_pages_and_stays_until_ctrl_c(tmp_path):
    log = tmp_path / "my [bold]flight.tlog"
    log.write_bytes(b"".join(int(1e15 + time * 1e6).to_bytes(8, "big") + frame for time, _, frame in traffic(4, 800)))
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100", "LINES": "40", "NO_COLOR": "1"}
    options = ["--stay", "--seconds", 1, "--log", log]
    with subprocess.Popen(command(*options), stdout=terminal, stderr=terminal, env=environment) as demo:
        os.close(terminal)
        try:
            output = b""
            while output.count(b"Height") < 12:
                output += os.read(screen, 65536)
            pages = set(re.findall(r"http://127\.0\.0\.1:\d+", output.decode(errors="replace")))
            assert [status_of(f"{page}/healthz") for page in pages] == [200, 200]
            children = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
            with suppress(OSError):
                while data := os.read(screen, 65536):
                    output += data
            os.close(screen)
    assert demo.returncode == 0, output[-2000:]
    assert log.name in output.decode()
    assert delivered(output.decode()) > 0
    assert len(children) >= 4
    assert not [child for child in psutil.wait_procs(children, 20)[1] if child.status() != psutil.STATUS_ZOMBIE]


def test_it_carries_a_vehicle_given_by_url_and_sends_it_no_command():
    port, vehicle, heard = free_port(), Vehicle(system=7), set()
    options = ["--vehicle", f"udpin:127.0.0.1:{port}", "--seconds", 4, "--no-web"]
    with Host(vehicle, ("127.0.0.1", port), on_receive=lambda frame, now: heard.add(decode(frame).get_type())):
        done = subprocess.run(command(*options), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert delivered(done.stdout) > 50
    assert heard == {"HEARTBEAT", "RADIO_STATUS"}


@pytest.mark.parametrize(
    ("state", "sent_at", "failed"), [("up", 70, False), ("stalled", 70, True), ("up", 40, True)], ids=str
)
def test_the_link_is_back_only_when_the_gateways_say_so_and_a_new_frame_has_come(state, sent_at, failed):
    weather = Weather(100)
    ledger = Ledger(RadioPair("sik"), weather, 0)
    journey, frame = Journey(weather, ledger, 0), traffic(1)[0].frame
    ledger.vehicle_sent(frame, sent_at)
    ledger.station_got(frame, 71)
    for now in 80, 90:
        journey.follow([{"radios": [{"link": {"state": each, "quality": 1}}]} for each in (state, "up")], now)
        assert (journey.failed, journey.awaited) == (failed, failed and now == 80)


def status_of(url):
    for _ in range(300):
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False).status_code
        time.sleep(0.2)
    return None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--log", __file__], "not a telemetry log"),
        (["--model", "nrf"], "choose from srf"),
        (["--vehicle", "5760"], "--vehicle"),
        (["--seconds", 5], "--in-range"),
    ],
)
def test_a_mistake_gets_one_line(options, words):
    done = subprocess.run(command(*options), capture_output=True, text=True)
    assert done.returncode == 1
    assert words in done.stderr
    assert done.stderr.count("\n") == 1


def test_the_listener_does_read_plain_mavlink():
    pair, listener = PlainPair(RadioPair()), Listener({1})
    pair.radios.tap(listener.hear)
    frames = [frame for _, side, frame in traffic(2) if side == "air"]
    for frame in frames:
        pair.air.send(frame)
    pair.run(10)
    assert listener.frames_read == len(frames)
    assert listener.entropy < 7.5
