import functools
import itertools
import random

import pytest

from mavsec.config import EndpointConfig, FilterConfig
from mavsec.mavlink import Frame
from mavsec.radios import MODELS
from mavsec.routing.renumber import PATIENCE
from rfbench.vehicle import traffic
from tests.gateway import virtual
from tests.gateway.frames import Voice, decode
from tests.gateway.routing.board import Board

RATE = 100


def gaps(frames):
    """Loss as QGroundControl and Mission Planner count it."""
    return sum((b - a - 1) % 256 for a, b in itertools.pairwise(Frame(frame).sequence for frame in frames))


def of(frames, sender):
    return [frame for frame in frames if (Frame(frame).system, Frame(frame).component) == sender]


def carry(arrivals, sent=None, first_place=0, **rules):
    """What a renumbering and a plain endpoint get of (time, frame) from a radio, whose peer was given `sent`."""
    places = {frame: place % 2**32 for place, (_, frame) in enumerate(sent or arrivals, first_place)}
    board = Board().add("radio", radio=True).add("station", renumber=True, **rules).add("exact")
    for board.now, frame in sorted(arrivals, key=lambda arrival: arrival[0]):
        board.send("radio", frame, places[frame])
    return board.got["station"], board.got["exact"]


def telemetry(seconds, voice=None):
    voice = voice or Voice()
    return [(number / RATE, voice.attitude(number, v1=number % 2 == 0)) for number in range(seconds * RATE)]


def shuffled(arrivals, rng):
    """Bursts in which most frames wait up to a second, and some overtake them."""
    return [(at if rng.random() < 0.05 else max(at, at // 3 * 3 + 1), frame) for at, frame in arrivals]


def test_frames_in_order_are_unchanged():
    station, exact = carry(telemetry(20))
    assert station == exact


def test_reordering_shows_no_loss_and_changes_nothing_but_the_number():
    station, exact = carry(shuffled(telemetry(30), random.Random(1)))
    assert gaps(exact) > 1000
    assert gaps(station) == 0
    assert [decode(frame).to_dict() for frame in station] == [decode(frame).to_dict() for frame in exact]


@pytest.mark.parametrize("loss", [0.01, 0.2, 0.7])
def test_real_loss_shows_exactly_beside_reordering(loss):
    rng, sent = random.Random(2), telemetry(40)
    arrived = [(at, frame) for at, frame in sent if not 3 < at < 30 or rng.random() > loss]
    station, _ = carry(shuffled(arrived, rng), sent)
    assert gaps(station) == len(sent) - len(arrived)


@pytest.mark.parametrize("seconds", [0.5, 1.5, 2.56, 9])
def test_an_outage_shows_as_loss(seconds):
    sent = telemetry(20)
    arrived = [(at, frame) for at, frame in sent if not 5 <= at < 5 + seconds]
    assert gaps(carry(arrived, sent)[0]) == len(sent) - len(arrived)


@pytest.mark.parametrize("seconds_to_send", [0, 4])
def test_a_parameter_download_that_lags_by_laps_shows_no_loss(seconds_to_send):
    voice, arrivals = Voice(), []
    events = [(n / 40, None) for n in range(40 * 40)] + [(5 + n * seconds_to_send / 1364, n) for n in range(1364)]
    for at, index in sorted(events, key=lambda event: event[0]):
        if index is None:
            arrivals.append((at, voice.attitude(len(arrivals))))
        else:
            arrivals.append((5 + index / 100, voice.say("param_value", b"NAME", 1.0, 9, 1364, index)))
    assert gaps(carry(arrivals)[0]) == 0


def test_what_a_filter_takes_out_is_no_loss():
    station, _ = carry(telemetry(10), outgoing=FilterConfig(max_hz={"ATTITUDE": 10}))
    assert len(station) < 110
    assert gaps(station) == 0


def test_senders_are_numbered_apart():
    station, _ = carry(shuffled(telemetry(9) + telemetry(9, Voice(1, 100)), random.Random(3)))
    assert [gaps([frame for frame in station if Frame(frame).component == component]) for component in (1, 100)] == [
        0,
        0,
    ]


def test_signed_frames_and_a_sender_that_does_not_count_are_left_alone():
    signing = Voice(1, 2, key=bytes(32))
    frames = [frame for n in range(300) for frame in (signing.attitude(n), Voice(1, 4).attitude(n))]
    station, exact = carry(shuffled([(n / RATE, frame) for n, frame in enumerate(frames)], random.Random(4)))
    assert station == exact


@pytest.mark.parametrize("lost", [0, 7])
def test_unknown_messages_among_known_ones_show_the_true_loss_and_stay_intact(lost):
    voice = Voice()
    sent = [(n / RATE, voice.raw() if n % 10 == 0 else voice.attitude(n)) for n in range(12 * RATE)]
    station, _ = carry(shuffled(sent[:500] + sent[500 + lost :], random.Random(5)))
    assert gaps(station) == lost
    assert [Frame(frame).extra() for frame in station if Frame(frame).definition is None] == [77] * (120 - bool(lost))


def test_a_new_number_does_not_mend_a_damaged_unknown_frame():
    damaged = Voice().raw().replace(b"custom", b"cuztom")
    assert Frame(damaged).extra() is Frame(Frame(damaged).renumbered(9)).extra() is None


def test_by_default_only_a_ground_station_gets_new_numbers():
    board = (
        Board().add("radio", radio=True).add("station", "autopilot", renumber=EndpointConfig(url="tcp:a:1").renumber)
    )
    board.send("station", Voice(255, 190).station())
    board.send("autopilot", Voice(2, 1).autopilot())
    frames = [frame for _, frame in reversed(telemetry(1))]
    for frame in frames:
        board.send("radio", frame)
    assert (gaps(board.got["station"][1:]), board.got["autopilot"][1:]) == (0, frames)


def test_frames_from_other_endpoints_are_left_alone():
    board = Board().add("autopilot").add("station", renumber=True)
    frames = [frame for _, frame in reversed(telemetry(1))]
    for frame in frames:
        board.send("autopilot", frame)
    assert board.got["station"] == frames


def test_frames_lost_before_the_far_gateway_show_too():
    sent = telemetry(20)
    arrived = [(at, frame) for n, (at, frame) in enumerate(sent) if n % 10 != 5 or at > 10]
    assert gaps(carry(arrived)[0]) == 100


@pytest.mark.parametrize("seed", range(8))
def test_each_senders_loss_shows_under_delays_and_fades_drawn_by_chance(seed):
    rng, voices = random.Random(seed), [Voice(1, 1), Voice(1, 100), Voice(2, 1)]
    rate, loss, lag, fade = rng.choice([60, 400]), rng.uniform(0, 0.8), rng.uniform(0, PATIENCE), rng.uniform(0, 8)
    sent = [(n / rate, rng.choices(voices, [30, 8, 2])[0].attitude(n)) for n in range(26 * rate)]
    arrived = [
        (at + lag * (2 < at < 12 and rng.random() < 0.9), frame)
        for at, frame in sent
        if not (2 < at < 12 and (rng.random() < loss or 3 < at < 3 + fade))
    ]
    station, _ = carry(arrived, sent, first_place=2**32 - 500)
    for ids in ((1, 1), (1, 100), (2, 1)):
        assert gaps(of(station, ids)) == len(of([frame for _, frame in sent], ids)) - len(of(station, ids))


@pytest.mark.parametrize(("model", "load", "loss"), [("srf", 2, 0), ("srf", 8, 0), ("srf", 30, 0), ("sik", 12, 0.3)])
def test_through_whole_gateways_a_stations_loss_figure_is_true(tmp_path, monkeypatch, model, load, loss):
    monkeypatch.setattr(virtual, "BAUD", MODELS[model].baud)
    with virtual.field_in(tmp_path, monkeypatch) as field:
        air, station = field.vehicle(models=[model]), field.ground.party(254, 190)
        station.every(1.0, station.voice.station)
        field.start()
        field.run(0.5)
        early = air.status()["endpoints"][0]["frames_in"] - len(of(field.station.frames, (1, 1)))
        encoder = air.autopilot.voice.encoder

        def send(frame):
            air.autopilot.send(Frame(frame).renumbered(encoder.seq))
            encoder.seq = (encoder.seq + 1) % 256

        for at, side, frame in traffic(15, load * 960, seed=1):
            if side == "air" and Frame(frame).message_id and of([frame], (1, 1)):
                field.clock.after(at, functools.partial(send, frame))
        air.radios.faults.loss = loss
        field.clock.after(15, functools.partial(setattr, air.radios.faults, "loss", 0))
        field.run(15)
        calm = itertools.count()  # an end in which all loss comes to show
        field.clock.every(0.2, lambda: send(Voice().attitude(next(calm))))
        field.run(40)
        air.autopilot.talking = False
        field.run(2)
        shown, exact = (of(party.frames, (1, 1)) for party in (station, field.station))
        lost = air.status()["endpoints"][0]["frames_in"] - len(exact) - early
        assert (lost > 500) == (load > 2)
        assert gaps(exact) > lost + 255 or load == 2
        assert gaps(shown) == lost
