"""Two real gateways, and what they say themselves."""

import json
import random
import signal
import time

import pytest

from mavsec.control import ControlError
from mavsec.keys import make_pair, save_node
from mavsec.radios import MODELS
from rfbench.demo import Rig
from rfbench.sim import PtyRadios, RadioPair
from tests.gateway.frames import Voice, decode, traffic
from tests.gateway.parties import both_ways, until


def test_frames_cross_radios_on_ptys_exactly_and_survive_a_replug_and_a_restart(world):
    with Rig(folder=world.folder) as rig:
        autopilot, station = world.udp(rig.air.address[1]), world.udp(rig.ground.address[1])
        both_ways(autopilot, station)
        for frame in traffic(40, random.Random(1), unknown=True):
            autopilot.send(frame)
            station.expect(frame)

        rig.ptys.unplug("air")
        until(lambda: (rig.air.status()["radios"][0]["problem"] or {}).get("cause") == "absent")
        rig.ptys.replug("air")
        both_ways(autopilot, station)
        assert rig.air.status()["radios"][0]["link"]["handshakes"] == 1

        rig.ground.kill()
        rig.ground.start()
        rig.wait_until_up()
        both_ways(autopilot, station)
        assert (rig.air.stop(), rig.ground.stop()) == (0, 0)
        assert rig.air.log.read_text().endswith("stopped\n")
        assert "Traceback" not in rig.air.log.read_text() + rig.ground.log.read_text()


@pytest.mark.parametrize("schemes", [("udpout", "udpin"), ("tcpin", "tcp")])
def test_a_radio_can_be_reached_over_the_network(link, schemes):
    pair = link(schemes=schemes)
    both_ways(pair.autopilot, pair.station)


def test_status_tells_of_the_link_the_parties_and_the_vehicle(link):
    pair, voice = link(), Voice()
    both_ways(pair.autopilot, pair.station)
    pair.autopilot.reach(pair.station, lambda: voice.autopilot(armed=True, mode=6))
    pair.autopilot.reach(pair.station, lambda: voice.say("sys_status", 1, 1, 1, 5, 12_600, 850, 73, 0, 0, 0, 0, 0, 0))
    air, ground = pair.air.status(), pair.ground.status()
    radio, vehicle = ground["radios"][0], ground["vehicles"][0]
    assert radio["link"]["peer"] == {key: air["node"][key] for key in ("name", "id", "role", "fingerprint")}
    assert [(seen["system"], seen["kind"]) for seen in radio["seen"]] == [(1, "autopilot")]
    assert [(seen["system"], seen["kind"]) for seen in ground["endpoints"][0]["seen"]] == [(255, "station")]
    assert (vehicle["mode"], vehicle["armed"], vehicle["volts"], vehicle["via"]) == ("RTL", True, 12.6, radio["name"])
    assert air["armed"] is ground["armed"] is True
    assert {cost["name"] for cost in air["radios"][0]["link"]["costs"]} == {"HEARTBEAT", "SYS_STATUS"}
    assert any("link up" in event["text"] for event in ground["events"])


def test_ends_that_disagree_on_the_cipher_say_so(link):
    pair = link(air={"radio": {"cipher": "aes-256-gcm"}}, wait=False)
    for daemon in (pair.air, pair.ground):
        problem = until(lambda daemon=daemon: daemon.radio()["link"]["problem"])
        assert problem["cause"] == "cipher_mismatch"
        until(lambda daemon=daemon, problem=problem: problem["text"] in daemon.log)


def test_the_autopilot_gets_radio_status_in_its_own_version_and_at_most_once_a_second(link):
    pair = link()
    both_ways(pair.autopilot, pair.station)
    pair.autopilot.reach(pair.station, lambda: Voice().autopilot(v1=True))
    until(lambda: len(reports := pair.autopilot.of("RADIO_STATUS")) >= 3 and reports[-1][0] == 0xFE)
    reports = pair.autopilot.of("RADIO_STATUS")
    assert len(reports) <= pair.air.status()["uptime"] + 1
    assert decode(reports[-1]).txbuf == pair.air.radio()["link"]["txbuf"] > 90


def test_a_station_gets_the_links_quality_only_while_a_vehicle_is_heard(link):
    pair = link()
    both_ways(pair.autopilot, pair.station)
    until(lambda: pair.autopilot.send(Voice().autopilot()) or pair.station.of("RADIO_STATUS"))
    assert decode(pair.station.of("RADIO_STATUS")[-1]).rssi > 80
    until(lambda: pair.ground.status()["vehicles"][0]["age"] > 3)
    before, beats = len(pair.station.of("RADIO_STATUS")), len(pair.autopilot.of("RADIO_STATUS"))
    until(lambda: len(pair.autopilot.of("RADIO_STATUS")) >= beats + 2)
    assert len(pair.station.of("RADIO_STATUS")) == before


def test_stations_are_told_of_an_outage_and_nothing_makes_the_vehicle_look_alive(link):
    pair, voice = link(), Voice(255, 190)
    both_ways(pair.autopilot, pair.station)

    def texts():
        pair.station.send(voice.station())
        return [(m.text, m.get_srcSystem()) for m in map(decode, pair.station.of("STATUSTEXT"))]

    pair.air.process.send_signal(signal.SIGSTOP)
    try:
        until(lambda: ("mavsec: link down", 51) in texts(), 0.2)
        start = len(pair.station.frames)
    finally:
        pair.air.process.send_signal(signal.SIGCONT)
    until(lambda: texts()[-1] == ("mavsec: link up", 51), 0.2)
    time.sleep(1.5)
    assert {decode(frame).get_srcSystem() for frame in pair.station.frames[start:]} == {51}
    assert pair.autopilot.of("STATUSTEXT") == []
    until(lambda: pair.autopilot.send(Voice().autopilot()) or ("mavsec: link is back", 1) in texts(), 0.2)


def test_plain_mavlink_on_the_radio_is_reported_and_not_forwarded(world):
    radio, (station, table) = world.serial(), world.listener()
    save_node(world.folder / "ground", make_pair()[1])
    settings = {"device": str(radio.path), "model": "srf", "probe": False}
    daemon = world.start(table, node={"state": "ground"}, radio=[settings])
    radio.send(Voice().autopilot(armed=True) * 3)
    until(lambda: daemon.radio()["plain_frames"] == 3)
    until(lambda: "plain MAVLink is on the air" in daemon.log)
    assert (station.frames, daemon.status()["vehicles"]) == ([], [])


def test_a_radio_is_probed_once_for_what_the_file_omits(world):
    save_node(world.folder / "air", make_pair()[0])
    radios = RadioPair("srf", MODELS["srf"].profile(packet_size=48, packet_timeout_ms=16))
    with PtyRadios(radios, world.folder) as ptys:
        settings = {"node": {"state": "air"}, "radio": [{"device": str(ptys.air), "model": "srf"}]}
        asked = []
        for _ in range(2):
            daemon = world.start(**settings)
            assert [daemon.radio()[key] for key in ("state", "packet_size", "packet_timeout_ms")] == ["open", 48, 16]
            assert daemon.stop() == 0
            asked.append(len(radios.air.commands))
    assert asked[0] == asked[1] > 0
    assert json.loads((world.folder / "air/radios.json").read_text())["radios"][0]["settings"]["packet_size"] == 48


def probe(voice):
    return voice.say("tunnel", 0, 0, 0xB5EC, 4, bytearray(b"ping".ljust(128, b"\0")))


def test_a_bench_probe_comes_back_and_reaches_no_endpoint(link):
    pair, voice = link(), Voice(200, 200)
    both_ways(pair.autopilot, pair.station)
    with pair.ground.client() as client, pair.ground.client() as other:
        with pytest.raises(ControlError, match="begin a bench run"):
            client.call("probe", frame=probe(voice).hex())
        client.call("bench")
        with pytest.raises(ControlError, match="a bench run is using"):
            other.call("bench")
        for frame in (Voice(255, 190).command().hex(), "not hex"):
            with pytest.raises(ControlError, match="a probe is an unsigned TUNNEL frame"):
                client.call("probe", frame=frame)
        client.call("probe", frame=probe(voice).hex())
        echo = decode(bytes.fromhex(client.event(60)))
        assert (echo.payload_type, bytes(echo.payload[:4])) == (0xB5ED, b"ping")

        pair.autopilot.reach(pair.station, lambda: Voice().autopilot(armed=True))
        with pytest.raises(ControlError, match="is armed"):
            client.call("probe", frame=probe(voice).hex())
    assert pair.autopilot.of("TUNNEL") == pair.station.of("TUNNEL") == []
