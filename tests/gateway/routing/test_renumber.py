import functools
import itertools
import random

import pytest

from mavsec.config import EndpointConfig, FilterConfig
from mavsec.mavlink import Frame
from mavsec.radios import MODELS
from rfbench.sim import RadioPair, SecurePair
from rfbench.vehicle import traffic
from tests.gateway.frames import Voice, decode
from tests.gateway.link.rig import short
from tests.gateway.routing.board import Board

RATE = 100


def gaps(frames):
    """Loss as a ground station counts it."""
    return sum((b - a - 1) % 256 for a, b in itertools.pairwise(Frame(frame).sequence for frame in frames))


def carry(arrivals, **rules):
    """What a renumbering and a plain endpoint get of (time, frame) from a radio."""
    board = Board().add("radio", radio=True).add("station", renumber=True, **rules).add("exact")
    for board.now, frame in sorted(arrivals, key=lambda arrival: arrival[0]):
        board.send("radio", frame)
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
    station, _ = carry(shuffled(arrived, rng))
    assert gaps(station) == len(sent) - len(arrived)


@pytest.mark.parametrize("seconds", [0.5, 1.5, 2.4])
def test_an_outage_shows_as_loss(seconds):
    sent = telemetry(20)
    arrived = [(at, frame) for at, frame in sent if not 5 <= at < 5 + seconds]
    assert gaps(carry(arrived)[0]) == len(sent) - len(arrived)


@pytest.mark.parametrize("seconds_to_send", [0, 4])
def test_a_parameter_download_that_lags_by_laps_shows_no_loss(seconds_to_send):
    voice, arrivals = Voice(), []
    events = [(n / 40, None) for n in range(40 * 40)] + [(5 + n * seconds_to_send / 1364, n) for n in range(1364)]
    for at, index in sorted(events, key=lambda event: event[0]):
        if index is None:
            arrivals.append((at, voice.attitude()))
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


LAPPED = short("state trails the attitude by more than 128 numbers, which counts as a lap of loss")


@pytest.mark.parametrize("load", [2, pytest.param(8, marks=LAPPED)])
def test_through_a_real_link_a_stations_loss_figure_is_true(load):
    pair = SecurePair(RadioPair("srf", MODELS["srf"].profile()))
    assert pair.connect(30)
    sends = [(at, side, frame) for at, side, frame in traffic(60, load * 960, seed=1) if side == "air"]
    sends = [(at, frame) for at, _, frame in sends if (Frame(frame).system, Frame(frame).component) == (1, 1)]
    voice = Voice()
    sends += [(60 + n / 10, voice.attitude(n)) for n in range(100)]  # a calm end, in which all loss comes to show
    for number, (at, frame) in enumerate(sends):
        pair.clock.at(pair.now + at, functools.partial(pair.air.send, Frame(frame).renumbered(number % 256)))
    pair.run(75)
    station, exact = carry(pair.ground.arrivals)
    lost = len(sends) - len(station)
    assert gaps(exact) >= lost + 256
    assert (lost > 0) == (load == 8)
    assert gaps(station) == pytest.approx(lost, rel=0.1)  # a frame that overtakes 128 others hides a lap
