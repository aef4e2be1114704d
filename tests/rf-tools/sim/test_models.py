import random

import pytest
from pymavlink.dialects.v10 import common

from mavsec.radios import MODELS
from rfbench.sim import Faults, RadioPair, VirtualPort

HEARTBEAT = bytes(common.MAVLink_heartbeat_message(2, 3, 0, 0, 4, 3).pack(common.MAVLink(None, 1, 1)))


def received(radio):
    data = bytearray()
    radio.on_receive = data.extend
    return data


def exchange(port, data, wait=0.5):
    port.write(data)
    end, reply = port.now() + wait, b""
    while port.now() < end:
        reply += port.read(end - port.now())
    return reply


@pytest.mark.parametrize("model", MODELS)
def test_every_radio_carries_the_rate_that_its_model_plans_on(model):
    radios, rng = RadioPair(model), random.Random(1)
    size, sent = radios.profile.packet_size, {radios.air: bytearray(), radios.ground: bytearray()}
    down, up = received(radios.ground), received(radios.air)

    def write():
        for radio in (radios.air, radios.ground) if radios.profile.duplex else (radios.air,):
            sent[radio] += (data := rng.randbytes(size).translate(None, b"\xfd\xfe").ljust(size))  # no frame's start
            radio.write(data)

    radios.clock.every(size / radios.profile.assured_rate, write, until=20)
    radios.clock.run(20 + 2 * radios.profile.send_time(size) + 2 * radios.profile.latency + 0.5)
    assert (down, up) == (sent[radios.air], sent[radios.ground])
    assert len(down) >= 20 * radios.profile.assured_rate - size


@pytest.mark.parametrize("air_rate", [2000, 64_000, 250_000])
@pytest.mark.parametrize("packet_size", [118, 250])
def test_saturated_siks_never_collide_and_each_has_its_half(air_rate, packet_size):
    radios = RadioPair("sik", MODELS["sik"].profile(230_400, packet_size, air_rate=air_rate))
    down, up = received(radios.ground), received(radios.air)
    radios.clock.every(0.1, lambda: [radio.write(bytes(2000)) for radio in (radios.air, radios.ground)])
    radios.clock.run(30)
    assert radios.air.counters.collided == 0 < radios.air.counters.overflow
    assert 0.8 * radios.profile.assured_rate < min(len(down), len(up)) / 30 < radios.profile.air_rate / 8 / 2


def test_a_sik_waits_for_its_window():
    radios, heard = RadioPair("sik"), []
    radios.tap(heard.append)
    radios.clock.at(0.12, lambda: radios.air.write(b"late"))
    radios.clock.run(1)
    assert [(packet.start, packet.data) for packet in heard] == [(pytest.approx(0.233, abs=1e-3), b"late")]


@pytest.mark.parametrize(("data", "reports"), [(HEARTBEAT, 1), (bytes(range(17)), 0)])
def test_a_sik_reports_its_status_only_after_a_plain_heartbeat(data, reports):
    radios = RadioPair("sik")
    back = received(radios.air)
    radios.clock.at(0.12, lambda: radios.air.write(data))
    radios.clock.run(3)
    messages = common.MAVLink(None).parse_buffer(back) or []
    assert [message.get_type() for message in messages] == ["RADIO_STATUS"] * reports


@pytest.mark.parametrize("packet_size", [118, 250])
def test_a_sik_delivers_nothing_of_a_lost_packet_with_ecc_or_without(packet_size):
    radios = RadioPair("sik", MODELS["sik"].profile(packet_size=packet_size), Faults(loss=1))
    down = received(radios.ground)
    radios.clock.at(0.12, lambda: radios.air.write(bytes(50)))
    radios.clock.run(1)
    assert (radios.air.counters.lost, down) == (1, b"")


def test_an_xbee_repeats_a_lost_packet_three_times():
    radios = RadioPair("xbee", faults=Faults(loss=1))
    down = received(radios.ground)
    radios.air.write(b"lost")
    radios.clock.run(1)
    assert (radios.air.counters.packets, down) == (4, b"")
    radios.tap(lambda packet: setattr(radios.faults, "loss", 0))
    radios.air.write(b"repeated")
    radios.clock.run(1)
    assert (radios.air.counters.packets, down) == (6, b"repeated")


def test_a_host_at_the_wrong_baud_reads_and_writes_garbage():
    radios = RadioPair()
    down, up = received(radios.ground), received(radios.air)
    radios.air.host_baud = 57_600
    radios.air.write(b"x" * 60)
    radios.clock.at(1, lambda: radios.ground.write(b"x" * 12))
    radios.clock.run(2)
    assert down and up and b"xx" not in down + up


@pytest.mark.parametrize("model", ["srf", "sik"])
@pytest.mark.parametrize(("before", "after", "enters"), [(1.1, 1.1, True), (0.9, 1.1, False), (1.1, 0.9, False)])
def test_command_mode_needs_a_second_of_silence_on_each_side(model, before, after, enters):
    radios = RadioPair(model)
    port = VirtualPort(radios.air)
    exchange(port, b"data", before)
    exchange(port, b"+++", after)
    exchange(port, b"x", 1.5)
    assert radios.air.in_command_mode == enters


def test_an_srf_speaks_hexadecimal_and_leaves_command_mode_when_idle():
    radios = RadioPair("srf")
    port = VirtualPort(radios.air)
    assert exchange(port, b"+++", 1.1) == b"OK\r"
    assert exchange(port, b"ATBD\rATPK\rATPK F1\r") == b"2580\rOK\r0C\rOK\rERR\r"
    assert exchange(port, b"ATBD 9600\rATAC\r") == b"OK\rOK\r"
    assert (radios.air.profile.baud, radios.air.saved["BD"]) == (38_400, 9600)
    radios.clock.run(5)
    assert not radios.air.in_command_mode


def test_a_sik_echoes_and_stays_in_command_mode_until_a_line_overflows():
    radios = RadioPair("sik")
    port = VirtualPort(radios.air)
    assert exchange(port, b"+++", 1.1) == b"OK\r\n"
    assert b"\r\nS1:SERIAL_SPEED=57\r\n" in exchange(port, b"ati5\r")
    assert exchange(port, b"ATS1=58\r", 60) == b"ATS1=58\r\nERROR\r\n"
    assert radios.air.in_command_mode
    exchange(port, b"x" * 17)
    assert not radios.air.in_command_mode
