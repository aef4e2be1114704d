import copy
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest

from mavsec.doctor import Verdict
from mavsec.operations.config_file import ConfigFile
from mavsec.web.monitor import Monitor, Point, Snapshot
from mavsec.web.views.chain import chain
from mavsec.web.views.charts import charts
from mavsec.web.views.dashboard import render_parts
from rfbench.demo import Host, Rig
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.support import HOSTILE, until


def whole(gateway):
    status = gateway.status()
    return all(stage.state == "ok" for stage in chain(status)) and status


@pytest.fixture(scope="module")
def recorded():
    with Rig() as rig, Host(Vehicle(rate=200), rig.air.address), Host(Station(), rig.ground.address):
        return {end.name: until(partial(whole, end)) for end in (rig.air, rig.ground)}


@pytest.fixture
def status(recorded):
    return copy.deepcopy(recorded["ground"])


def drawn(status, **more):
    history = {radio["name"]: [Point.of(radio["link"], 0)] for radio in status["radios"]}
    return "".join(render_parts(replace(Snapshot(0, status, verdict=Verdict(True, [], []), history=history), **more)))


def no_autopilot(status):
    status["vehicles"][0]["age"] = 60


def no_station(status):
    for port in (*status["radios"], *status["endpoints"]):
        port["seen"] = []


def no_link(status):
    status["radios"][0]["link"].update(state="searching", peer=None, silence=60)


def no_device(status):
    status["radios"][0]["state"] = "down"


@pytest.mark.parametrize(
    ("end", "fault", "states"),
    [
        ("ground", no_autopilot, "broken ok ok ok ok"),
        ("ground", no_station, "ok ok ok ok broken"),
        ("ground", no_link, "unknown broken unknown ok ok"),
        ("ground", no_device, "unknown unknown broken ok ok"),
        ("air", no_link, "ok ok unknown broken unknown"),
        ("air", no_autopilot, "broken ok ok ok ok"),
    ],
)
def test_the_diagram_shows_where_the_chain_is_broken(recorded, end, fault, states):
    fault(status := copy.deepcopy(recorded[end]))
    assert [stage.state for stage in chain(status)] == states.split()


def test_too_few_samples_do_not_vouch_for_a_link(status):
    assert "Link fit to fly" in drawn(status)
    assert "Link fit to fly" not in drawn(status, measuring=True)


def test_it_says_what_does_the_cryptography(status):
    assert "coprocessor" not in drawn(status) and "Accelerator" not in drawn(status)
    status["coprocessor"] = "ready"
    status["accelerator"] = {"device": "/dev/ttyUSB1", "in_use": "device", "problem": None, "device_records": 7}
    assert "on the coprocessor" in drawn(status) and "AES-GCM on /dev/ttyUSB1, 7 records" in drawn(status)
    status["coprocessor"] = "unplugged"
    status["accelerator"] |= {"in_use": "software", "problem": "it is late"}
    assert "coprocessor: unplugged" in drawn(status) and "AES-GCM in software: it is late" in drawn(status)


def test_text_from_the_vehicle_and_the_peer_stays_text(status):
    status["vehicles"][0] |= {"mode": HOSTILE, "type": HOSTILE}
    status["radios"][0]["link"]["peer"]["name"] = HOSTILE
    status["radios"][0]["link"]["costs"] = [{"name": HOSTILE, "coded_bytes": 1, "frame_bytes": 2}]
    assert "<img" not in drawn(status) and drawn(status).count("&lt;img") == 7


def test_savings_count_both_ways_and_all_overhead(status):
    link = status["radios"][0]["link"]
    link["sent"] |= {"frame_rate": 100, "line_rate": 150, "compression": 0.7}
    link["received"] |= {"frame_rate": 900, "line_rate": 250, "compression": 0.2}
    point = Point.of(link, 0)
    assert (point.compressed, point.saved) == pytest.approx((0.75, 0.6))


def test_a_chart_has_a_gap_where_nothing_was_known():
    points = [
        Point(time, round_trip=trip)
        for time, trip in [(-9, 9), (110, 0.5), (111, 0.25), (112, None), (113, 0), (120, 0.1)]
    ]
    (line,) = (chart := charts(points, 120)[3]).lines
    assert (chart.top, line.now) == ("500\xa0ms", "100\xa0ms")
    assert line.path == "M110.0 0L111.0 50M113.0 100M120.0 80"


def test_the_page_starts_without_mavlinks_definitions():
    probe = "import sys, mavsec.web.server; print('pymavlink' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe]) == b"False\n"


def test_making_the_certificate_leaves_no_library_in_the_page(tmp_path):
    probe = "import sys, pathlib, mavsec.web.server as s; s.tls.fingerprint(pathlib.Path()); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], cwd=tmp_path, text=True).split()
    assert (tmp_path / "tls.pem").exists() and not {"cryptography", "markdown_it"} & set(loaded)


def test_a_fault_in_the_monitor_leaves_no_old_verdict_up(rig, monkeypatch):
    monitor = Monitor(ConfigFile(rig.ground.config))
    monitor.sample()
    assert monitor.snapshot.status
    monkeypatch.setattr("mavsec.doctor.preflight", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        monitor.sample()
    assert monitor.snapshot.status is None
