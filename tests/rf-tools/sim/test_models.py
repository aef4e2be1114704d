import random

import pytest
from pymavlink.dialects.v10 import common

from mavsec.radios import MODELS
from rfbench.sim import Faults, RadioPair, VirtualPort
from rfbench.sim.models.sik import BOARDS, Slots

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


def reports_of(radios):
    back = received(radios.air)
    radios.air.write(HEARTBEAT)
    radios.clock.run(0.5)
    return [(report.rssi, report.remrssi) for report in common.MAVLink(None).parse_buffer(back)]


def test_ecc_doubles_a_siks_ticks_for_a_byte_and_lengthens_its_latency():
    assert Slots.of(64, False) == Slots(byte=9, packet=157, window=7140, silence=260)
    assert Slots.of(64, True) == Slots(byte=18, packet=256, window=6978, silence=404)


def test_old_sik_firmware_comes_with_ecc_and_does_not_link_with_new():
    radios = RadioPair("sik")
    down = received(radios.ground)
    radios.air.become(BOARDS["hm-trp-1.9"])
    radios.air.write(b"lost")
    radios.clock.run(1)
    radios.ground.become(BOARDS["hm-trp-1.9"])
    radios.air.write(b"heard")
    radios.clock.run(1)
    assert (down, radios.air.profile.packet_size, radios.air.profile.air_rate) == (b"heard", 118, 32_000)


@pytest.mark.parametrize(("board", "holds"), [("hm-trp", 1849), ("rfd900+", 1023)])
def test_a_siks_buffer_is_its_boards_and_the_gateway_plans_on_no_more(board, holds):
    radios = RadioPair("sik", MODELS["sik"].profile(1_000_000, air_rate=4000))
    radios.air.become(BOARDS[board])
    radios.outage(1)  # so that no window is lent
    radios.clock.at(0.15, lambda: radios.air.write(bytes(3000)))
    radios.clock.run(1)
    assert radios.air.counters.overflow == 3000 - holds
    assert radios.told.buffer <= holds


@pytest.mark.parametrize(("outage", "least", "most"), [(19, 0, 0.3), (21, 3, 11.5), (90, 3, 11.5)])
def test_siks_must_search_for_each_other_after_20_seconds_without_a_packet(outage, least, most):
    for seed in range(5):
        radios, heard = RadioPair("sik", seed=seed), {}
        radios.clock.every(0.1, lambda radios=radios: [radio.write(b"data") for radio in radios.named.values()])
        radios.outage(outage)
        radios.tap(lambda packet, heard=heard: packet.lost or heard.setdefault(packet.sender, packet.start - outage))
        radios.clock.run(outage + 12)
        assert least <= min(heard["air"], heard["ground"]) <= max(heard.values()) <= most


def test_a_sik_that_hears_nothing_keeps_reporting_its_last_signal_and_forgets_the_far_one():
    radios = RadioPair("sik")
    radios.clock.run(1)
    radios.outage(60)
    radios.clock.run(2)
    assert reports_of(radios) == [(200, 200)]
    radios.clock.run(1)
    assert reports_of(radios) == [(200, 0)]


@pytest.mark.parametrize(
    ("load", "byte_delay", "least", "most"), [(5500, 20e-6, 0.005, 0.05), (5500, 0, 0, 0), (1500, 20e-6, 0, 0)]
)
def test_a_sik_near_full_load_can_lose_the_last_packet_of_a_lent_window(load, byte_delay, least, most):
    radios, rng, packets = RadioPair("sik"), random.Random(1), []
    radios.air.byte_delay = byte_delay
    radios.tap(packets.append)
    radios.clock.every(0.02, lambda: radios.air.write(bytes(rng.randint(0, load // 25))))
    radios.clock.run(30)
    lost = [packet for packet in packets if packet.lost]
    assert least <= sum(len(packet.data) for packet in lost) / radios.air.counters.air_bytes <= most
    assert all(packet.end % Slots.of(64, False).cycle > 0.22 for packet in lost)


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
