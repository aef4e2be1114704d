"""The hardware paths, on simulated radios behind pseudo-terminals. `make bench-rfbench` judges their timing."""

import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from mavsec.control import Client
from mavsec.radios import MODELS
from rfbench.demo import Host, Rig
from rfbench.experiments.live import Prober, find_radio
from rfbench.results.model import load
from rfbench.results.statistics import mean
from rfbench.sim import Faults, PtyRadios, RadioPair
from rfbench.vehicle import Station, Vehicle

FAST = ("--baud", 115200, "--repeats", 1)


@pytest.fixture
def ptys():
    with PtyRadios(RadioPair("srf", MODELS["srf"].profile(115200))) as radios:
        yield radios


@contextmanager
def served(device):
    command = [sys.executable, "-u", "-m", "rfbench", "serve", "--port", device, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(params=["two ports", "serve"])
def where(request, ptys):
    if request.param == "two ports":
        yield ("--port", ptys.ground, "--port", ptys.air)
    else:
        with served(ptys.air) as address:
            yield ("--port", ptys.ground, "--remote", address)


def test_experiments_run_on_ports(bench, ptys, where):
    results = bench("padding", *where, *FAST, "--no-sweep")
    assert results.source == "measured"
    times = [row for row in results["messages"].rows if row["time"]]
    assert len(times) >= 25
    assert all(row["time"] > row["line_time"] + (99 if row["bytes"] % 12 else 0) for row in times)

    options = ("--seconds", 1, "--loads", 0.1, "--losses", 0.2, "--schemes", "plain,mavsec", "--directions", "down")
    results = bench("throughput", *where, *FAST, *options)
    assert mean(results["load"], "lost", scheme="mavsec") < 100
    assert mean(results["load"], "lost", scheme="plain") < 30 < mean(results["loss"], "lost", scheme="plain")
    assert ptys.radios.air.counters.line_bytes > 10_000


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_puts_the_radios_settings_back(ptys, where, tmp_path):
    radios = ptys.radios.air, ptys.radios.ground
    before = [(radio.profile, dict(radio.saved)) for radio in radios]
    command = [sys.executable, "-m", "rfbench", "padding", *where, *FAST, "--out", tmp_path]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        while run.poll() is None and any(radio.profile.packet_size == 12 for radio in radios):
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        output = run.communicate()[0]
    assert "results so far" in output
    assert [(radio.profile, dict(radio.saved)) for radio in radios] == before
    assert not any(radio.in_command_mode for radio in radios)
    assert load(tmp_path)["sweep"].rows


def test_a_dead_link_and_a_wrong_baud_are_named(bench):
    with PtyRadios(RadioPair(faults=Faults(loss=1))) as dead:
        assert "check --baud" in bench.refuses("tune", "--port", dead.ground, "--port", dead.air)


def test_serve_tells_its_client_of_faults_and_outlives_them(bench, ptys):
    with served(ptys.air) as address:
        host, port = address.split(":")
        with socket.create_connection((host, port)) as stranger:
            stranger.sendall(b"rf-bench 2 ping\n")
            assert b"different versions" in stranger.makefile("rb").readline()
        ptys.unplug("air")
        assert "no such device" in bench.refuses("tune", "--port", ptys.ground, "--remote", address)
        ptys.replug("air")
        assert bench("padding", "--port", ptys.ground, "--remote", address, *FAST, "--no-sweep")["messages"].rows
    assert "start `rf-bench serve`" in bench.refuses("tune", "--port", ptys.ground, "--remote", address)


def test_beside_running_gateways_ports_are_refused_and_live_uses_the_control_socket(bench):
    with Rig() as rig:
        assert "in use" in bench.refuses("tune", "--port", rig.ptys.ground, "--port", rig.ptys.air)
        assert "in use" in bench.refuses("serve", "--port", rig.ptys.air, "--listen", "127.0.0.1:0")
        live, station, overheard = ("live", "--config", rig.ground.config, "--seconds", 2), Station(), []
        results = bench(*live)
        assert mean(results["live"], "lost", load=0.05) == 0
        assert mean(results["live"], "trip_p50", load=0.05) > 2 * 49 / 11.52

        vehicle = Host(Vehicle(rate=200), rig.air.address, on_receive=lambda frame, now: overheard.append(frame))
        with vehicle, Host(station, rig.ground.address):
            while not rig.ground.status()["armed"]:
                time.sleep(0.05)
            assert "armed" in bench.refuses(*live)
            assert bench(*live, "--force")["live"].rows
        assert overheard
        assert not [frame for frame in overheard if frame[5] == 253]


def test_an_idle_links_silence_between_keepalives_is_no_outage():
    with Rig() as rig, Client(rig.ground.config) as client:
        client.call("bench", radio=None, force=False)
        while (radio := find_radio(client, None))["link"]["silence"] < 3.2:
            time.sleep(0.05)
        assert Prober(client, radio).measure(500, 0.3)["lost"] == 0
