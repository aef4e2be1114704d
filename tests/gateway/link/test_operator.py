"""An operator's work: steering input, RC overrides, RTK corrections and downloads."""

import random
from collections import Counter
from statistics import median

import pytest

from bench import downloads
from mavsec.rtk.rtcm import Fragmenter
from rfbench.frames import decode, message_id
from rfbench.vehicle import Sortie, Station, Vehicle
from rfbench.vehicle.rtk import Base, Rover, rtcm_number
from tests.gateway.link.rig import Speaker, linked, radios, short, status


def on_siks(loss=0.0):
    return linked(on=radios(57_600, loss, model="sik"))


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_nothing_that_was_sent_before_a_fade_moves_the_vehicle_after_it(model):
    pair, station = linked(on=radios(57_600, model=model)), Speaker()
    pair.radios.outage(40)
    pair.ground.send(station.say("follow_target", 1, 1, 2, 3, 500, *([0] * size for size in (3, 3, 4, 3, 3)), 0))
    pair.ground.send(station.say("serial_control", 10, 2, 0, 0, 7, b"reboot\n".ljust(70, b"\0")))
    pair.ground.send(station.say("vision_position_estimate", 1, 1, 2, 3, 0, 0, 0))
    pair.ground.send(station.unknown())
    pair.run(55)
    pair.ground.send(fresh := station.unknown())
    pair.run(2)
    assert pair.air.frames == [fresh]


def test_overrides_of_different_channels_all_arrive_on_a_full_link():
    pair, station, sent = linked(9600), Speaker(), []
    for round_number in range(20):
        for channel in range(4):
            values = [1100 + round_number if each == channel else 65_535 for each in range(8)]
            sent.append(station.say("rc_channels_override", 1, 1, *values))
        for frame in (*(station.unknown(200) for _ in range(5)), *sent[-4:]):
            pair.ground.send(frame)
        pair.run(1)
    pair.run(2)
    assert [frame for frame in pair.air.frames if frame in sent] == sent


def corrections(pair, sizes, seconds):
    """The share of RTCM messages that arrive whole, the count that arrive in part, and the commands' worst delay."""
    station, rng, messages, commands = Speaker(), random.Random(1), [], {}
    for second in range(seconds):
        for size in sizes:
            parts = [rng.randbytes(min(180, size - at)) for at in range(0, size, 180)]
            flags = len(messages) % 32 << 3 | (len(parts) > 1)
            messages.append(
                [station.say("gps_rtcm_data", flags | n << 1, len(x), x.ljust(180, b"\0")) for n, x in enumerate(parts)]
            )
            for frame in messages[-1]:
                pair.ground.send(frame)
        pair.run(0.3)
        commands[command := station.command(second)] = pair.now
        pair.ground.send(command)
        pair.run(0.7)
    pair.run(2)
    arrived = {frame: at for at, frame in pair.air.arrivals}
    shares = [sum(frame in arrived for frame in message) / len(message) for message in messages]
    slowest = max(arrived[command] - at for command, at in commands.items())
    return shares.count(1) / len(shares), sum(0 < share < 1 for share in shares), slowest


def test_corrections_cross_a_sik_that_loses_packets():
    assert corrections(on_siks(0.02), (25, 420, 330, 370, 390), 40)[0] >= 0.99


def test_of_too_many_corrections_whole_messages_go():
    whole, broken, _ = corrections(linked(9600), (25, 420, 330, 370, 390), 30)
    assert 0.43 < whole < 0.9 and broken <= 2


@pytest.mark.parametrize(("period", "pause"), [(1, 0), (0.2, 0), (1, 0.22)])
def test_of_too_many_corrections_whole_epochs_go_and_the_bases_position_never_does(period, pause):
    pair, station, rover, fragmenter = on_siks(0.3), Speaker(), Rover(), Fragmenter()
    base = Base(round(4000 * period) if period < 1 else 2600)
    pair.air.on_frame = lambda frame: rover.receive(decode(frame), pair.now)
    epochs = [base.epoch() for _ in range(round(30 / period))]
    for epoch in epochs:
        began = pair.now
        for message in epoch:
            for payload in fragmenter.payloads(message):
                pair.ground.send(station.say("gps_rtcm_data", *payload[:2], payload[2:].ljust(180, b"\0")))
            pair.run(pause)
        pair.run(max(began + period - pair.now, 0))
    pair.run(5)
    arrived = [message for _, message in rover.messages]
    counts = Counter(sum(message in arrived for message in epoch[:4]) for epoch in epochs)
    assert counts[4] > 0.2 * len(epochs) and counts[0] > 0.2 * len(epochs)
    assert counts[1] + counts[2] + counts[3] <= 1, "only a backlog that the stream gives up may end within an epoch"
    assert sum(rtcm_number(message) == 1005 for message in arrived) == len(epochs) // 5


@short("a command waits for the record that a turn runs over to finish")
def test_commands_do_not_wait_for_too_many_corrections():
    assert corrections(linked(9600), (25, 420, 330, 370, 390), 30)[2] < 0.8


def usual_download(model, what, signed):
    """The medians of three, since now and then both ends of an SRF begin at once and lose a turn."""
    outcomes = [downloads.download(model, what, secure=True, signed=signed, seed=seed) for seed in range(3)]
    assert all(outcome.seconds < 100 for outcome in outcomes)
    return downloads.Outcome(*map(median, zip(*outcomes, strict=True)))


@pytest.mark.parametrize("what", ["log", "file"])
@pytest.mark.parametrize("model", ["sik", "srf"])
def test_a_download_beats_plain_at_its_best_and_holds_up_no_answer(model, what):
    outcome = usual_download(model, what, signed=False)
    assert outcome.seconds < downloads.plain_at_best(model, what, signed=False)
    assert outcome.slowest_answer < 1 and outcome.heartbeat_gap < 2


def test_signed_parameters_from_a_fast_wire_are_paced_and_none_is_dropped_for_a_heartbeat():
    pair = on_siks()
    sortie = Sortie(pair, Vehicle("px4", rate=1000, port_baud=921_600, parameters=1300, signed=True), Station())
    pair.run(10)
    began, job = pair.now, sortie.finish(sortie.station.download_parameters(pair.now))
    assert job.ok and pair.now - began < 6
    assert not status(pair.air).dropped.get("expired")


@pytest.mark.parametrize("what", ["log", "file"])
def test_a_signed_download_leaves_room_for_heartbeats_and_shows_as_load(what):
    outcome = usual_download("srf", what, signed=True)
    assert outcome.seconds < 100 and outcome.heartbeat_gap < 2 and outcome.highest_load > 1


@pytest.mark.parametrize("what", ["log", "file"])
def test_a_cancelled_download_leaves_no_backlog(what):
    sortie, _ = downloads.flight("srf", secure=True, signed=False)
    job = sortie.finish(downloads.start(sortie, what), timeout=3)
    assert status(sortie.pair.air).queued > 80
    sortie.station.cancel(job)
    sortie.pair.run(3)
    assert status(sortie.pair.air).queued < 20 < status(sortie.pair.air).dropped["cancelled"]


def test_a_log_download_does_not_slow_the_telemetry_for_afterwards():
    sortie, _ = downloads.flight("srf", secure=True, signed=False)

    def attitudes():
        before = sortie.station.heard["ATTITUDE"]
        sortie.pair.run(10)
        return sortie.station.heard["ATTITUDE"] - before

    usual = attitudes()
    assert sortie.finish(downloads.start(sortie, "log")).ok
    assert attitudes() >= 0.9 * usual


def test_slowing_px4s_telemetry_does_not_pause_its_parameters():
    sortie = Sortie(linked(9600), Vehicle("px4", rate=8000, parameters=300), Station())
    sortie.pair.run(3)
    assert status(sortie.pair.air).txbuf < 35
    job = sortie.finish(sortie.station.download_parameters(sortie.now))
    assert job.ok and job.seconds < 15


def test_the_simulated_px4_is_silent_on_usb_until_it_hears_a_heartbeat():
    vehicle, station = Vehicle("px4", usb=True), Speaker()
    vehicle.receive(station.command(), 0)
    assert vehicle.poll(5) == []
    vehicle.receive(station.heartbeat(), 6)
    assert 0 in map(message_id, vehicle.poll(6))


def test_the_simulated_ardupilot_lists_parameters_as_slowly_as_the_real_one():
    sortie = Sortie(on_siks(), Vehicle(rate=600, parameters=1364), Station())
    assert sortie.finish(sortie.station.download_parameters(sortie.now)).seconds == pytest.approx(27.6, abs=0.4)
