"""The edge of range, beside plain MAVLink on the same radios and in the same weather."""

import functools

import pytest

from mavsec.radios import MODELS
from rfbench.audit import Audit
from rfbench.frames import message_id
from rfbench.sim import Faults, PlainPair, RadioPair, SecurePair
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, kinds, linked, mean_of, radios, short, status

SIK, SRF = MODELS["sik"].profile(), MODELS["srf"].profile(baud=57600, packet_timeout_ms=16)
SERIAL, SLOW_SRF = MODELS["serial"].profile(), MODELS["srf"].profile(baud=19200, packet_timeout_ms=16)
CASES = {
    "sik, 30% lost": ("sik", SIK, None, Faults(loss=0.3)),
    "sik, 50% lost": ("sik", SIK, None, Faults(loss=0.5)),
    "sik, bit errors": ("sik", SIK, None, Faults(bit_errors=1e-3)),
    "sik, fades": ("sik", SIK, None, Faults(fade=1.5, clear=1.5)),
    "srf, 50% lost": ("srf", SRF, None, Faults(loss=0.5)),
    "sik, uplink dead": ("sik", SIK, None, Faults(loss=1, only="ground")),
    "srf, uplink dead": ("srf", SRF, None, Faults(loss=1, only="ground")),
    "sik, four times slower": ("sik", MODELS["sik"].profile(air_rate=16_000), SIK, Faults()),
    "serial, 400 ms away": ("serial", SERIAL, None, Faults(delay=0.3, jitter=0.1)),
}


def fly(kind, model, profile, told, faults, seconds=40, rate=1200, seed=1):
    pair = kind(RadioPair(model, profile, seed=seed, told=told))
    assert kind is PlainPair or pair.connect()
    pair.run(3 - pair.now)
    audit = Audit(pair)
    audit.play(traffic(seconds + 10, rate))
    pair.clock.after(2, lambda: setattr(pair.radios, "faults", faults))
    return pair, audit, audit.measure(seconds)


@functools.cache
def side_by_side(case):
    weather = (CASES | {"sik, 70% lost": ("sik", SIK, None, Faults(loss=0.7))})[case]
    plain = mean_of(fly(PlainPair, *weather, seed=seed)[-1] for seed in (1, 2, 3))
    _, audits, flights = zip(*(fly(SecurePair, *weather, seed=seed) for seed in (1, 2, 3)), strict=True)
    assert [audit.violations for audit in audits] == [[]] * 3
    return mean_of(flights), plain


SLOW = pytest.param("sik, four times slower", marks=short("it loses packets in the time that it borrows"))


@pytest.mark.parametrize("case", [SLOW if case in SLOW.values else case for case in CASES])
def test_the_attitude_is_nearly_as_fresh_as_plains(case):
    ours, plain = side_by_side(case)
    assert ours.attitude_age_p95 <= plain.attitude_age_p95 * 1.2 + 0.4


@pytest.mark.parametrize("case", CASES)
def test_it_is_no_worse_than_plain(case):
    ours, plain = side_by_side(case)
    assert ours.delivered >= plain.delivered - 0.03
    assert ours.commands_answered >= plain.commands_answered - 0.03
    assert ours.heartbeat_gap <= plain.heartbeat_gap * 1.2 + 0.4


@pytest.mark.parametrize(
    ("air_rate", "framing", "faults"), [(32_000, 0, Faults(bit_errors=1e-3)), (24_000, 1, Faults(loss=0.55))]
)
def test_a_ground_with_little_to_say_leaves_a_slow_lossy_sik_to_the_vehicle(air_rate, framing, faults):
    def flight(kind, seed):
        pair = kind(RadioPair("sik", MODELS["sik"].profile(air_rate=air_rate), seed=seed, told=SIK))
        for radio in (pair.radios.air, pair.radios.ground):
            radio.active.update(MAVLINK=framing)
        assert kind is PlainPair or pair.connect()
        pair.run(8 - pair.now)
        audit = Audit(pair)
        audit.play(traffic(50, 1200))
        pair.radios.faults = faults
        return audit.measure(40)

    plain, ours = (mean_of(flight(kind, seed) for seed in range(1, 6)) for kind in (PlainPair, SecurePair))
    assert ours.delivered > plain.delivered
    assert ours.commands_answered > 2 * plain.commands_answered


def test_at_50_percent_loss_the_attitude_stays_fresh_on_other_seeds_too():
    flights = (fly(SecurePair, *CASES["sik, 50% lost"], seed=seed)[-1] for seed in range(4, 9))
    assert mean_of(flights).attitude_age_p95 < 1.3


@pytest.mark.parametrize("seed", [3, 16, 38])
def test_the_attitude_does_not_wait_behind_what_a_slow_radios_full_buffer_dropped(seed):
    assert fly(SecurePair, *CASES["sik, four times slower"], seed=seed)[-1].attitude_age_p95 < 2


def test_at_70_percent_loss_commands_and_heartbeats_cross_where_plain_ones_do_not():
    """Plain MAVLink sends more and smaller packets, so its attitude can be the fresher."""
    ours, plain = side_by_side("sik, 70% lost")
    assert ours.delivered > plain.delivered
    assert ours.commands_answered > 0.8 > 0.3 > plain.commands_answered
    assert ours.heartbeat_gap < 4.5 < plain.heartbeat_gap


def test_at_70_percent_loss_the_attitude_is_seconds_old_at_most():
    assert side_by_side("sik, 70% lost")[0].attitude_age_p95 < 3.5


@pytest.mark.parametrize(
    ("model", "dead", "minutes"), [("sik", "ground", 60), ("sik", "air", 4), ("srf", "ground", 4), ("srf", "air", 4)]
)
def test_one_direction_works_alone_past_a_rekey_and_age_stays_bounded(model, dead, minutes):
    pair = linked(on=radios(57600, model=model), drift=50e-6, rekey_seconds=60)
    talker, listener = (pair.ground, pair.air) if dead == "air" else (pair.air, pair.ground)
    pair.run(2)
    getattr(pair.radios, dead).outage(60 * minutes + 30)
    speaker = Speaker()
    for number in range(minutes):
        talker.send(speaker.command(number))
        pair.run(60)
    assert len(listener.frames) == minutes
    assert (status(listener).state, status(listener).hears_peer) == ("stalled", True)
    talker.radio.withhold(2.1)
    talker.send(speaker.command())
    pair.run(0.1)
    talker.reboot(3)  # so that no later copy is made
    pair.run(2.5)
    assert len(listener.frames) == minutes


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_the_first_position_after_a_cut_is_fresh(model):
    pair, vehicle, sent = linked(on=radios(57600, model=model)), Speaker(1, 1), {}

    def report():
        sent[frame := vehicle.attitude()] = pair.now
        pair.air.send(frame)

    pair.clock.every(0.25, report)
    pair.run(5)
    pair.radios.outage(18)  # too short for SiKs to begin their search
    pair.run(17)
    pair.ground.arrivals.clear()
    pair.run(4)
    first_at, first = pair.ground.arrivals[0]
    assert first_at - sent[first] < 1.3
    assert max(at - sent[frame] for at, frame in pair.ground.arrivals) < 2
    assert kinds(pair.air) == ["up", "stalled", "up"]


def test_a_slower_radio_is_named_and_the_autopilot_told_to_slow_down():
    pair, *_ = fly(SecurePair, *CASES["sik, four times slower"], seconds=15, rate=6000)
    Audit(pair).play(traffic(10, 6000))
    pair.run(10)
    air = status(pair.air)
    assert (air.slower, air.txbuf < 50) == (True, True)
    assert 500 < air.capacity < 2000


@pytest.mark.parametrize(("air_rate", "least", "most"), [(16_000, 500, 1700), (64_000, 2800, 2900)])
def test_an_idle_link_learns_its_radios_rate_at_once_and_then_falls_silent(air_rate, least, most):
    pair = linked(on=RadioPair("sik", MODELS["sik"].profile(air_rate=air_rate), told=SIK))
    pair.run(15)
    before = status(pair.air)
    pair.run(10)
    assert least < before.capacity < most
    assert status(pair.air).sent.line_bytes - before.sent.line_bytes < 300


def test_a_slow_sik_under_bit_errors_carries_more_than_plain():
    weather = ("sik", MODELS["sik"].profile(air_rate=16_000), SIK, Faults(bit_errors=6e-4))
    ours, plain = (
        mean_of(fly(kind, *weather, rate=600, seed=seed)[-1] for seed in (1, 2, 3)) for kind in (SecurePair, PlainPair)
    )
    assert ours.delivered > plain.delivered + 0.05


@pytest.mark.parametrize(("baud", "air_rate"), [(9600, 64_000), (38_400, 250_000)])
@pytest.mark.parametrize("faults", [Faults(loss=0.15), Faults(bit_errors=6e-4)], ids=["loss", "bit errors"])
def test_a_sik_whose_line_is_far_slower_than_its_air_does_not_scatter_units(baud, air_rate, faults):
    weather = ("sik", MODELS["sik"].profile(baud=baud, air_rate=air_rate), None, faults)
    assert mean_of(fly(SecurePair, *weather, 20, baud * 0.06, seed)[-1] for seed in (1, 2, 3)).delivered > 0.93


def test_a_ground_that_is_heard_badly_waits_for_the_vehicle_to_find_its_turn_over():
    weather = ("e22", MODELS["e22"].profile(baud=57600, air_rate=62500), None, Faults(loss=0.3, only="ground"))
    assert mean_of(fly(SecurePair, *weather, 30, 1100, seed)[-1] for seed in range(1, 7)).delivered > 0.9


def test_under_bursts_of_loss_a_busy_srf_carries_more_than_plain():
    weather = ("srf", SRF, None, Faults(loss=0.3, burst=10))
    ours, plain = (fly(kind, *weather, rate=3500)[-1] for kind in (SecurePair, PlainPair))
    assert ours.delivered > plain.delivered + 0.1


def test_light_loss_that_strikes_by_chance_is_seldom_taken_for_bursts():
    """The link would give up its shards for 20 s, and frames would wait for repairs."""
    weather = ("srf", MODELS["srf"].profile(baud=57600), None, Faults(loss=0.05))
    delays = [fly(SecurePair, *weather, rate=2300, seed=seed)[-1].delay_p95 for seed in range(1, 21)]
    assert sum(delay > 0.2 for delay in delays) <= 2


@pytest.mark.parametrize("seed", range(8))
def test_a_full_srf_whose_downlink_loses_half_at_once_is_heard_again(seed):
    pair, audit, figures = fly(SecurePair, "srf", SLOW_SRF, None, Faults(loss=0.5, only="air"), rate=1500, seed=seed)
    assert audit.violations == [] and status(pair.air).state == "up"
    assert figures.heartbeat_gap < 5


def test_what_is_still_on_its_way_along_a_slow_path_with_turns_is_not_repaired():
    pair, vehicle, station = linked(on=radios(57600, delay=0.12)), Speaker(1, 1), Speaker()
    pair.clock.every(0.2, lambda: pair.air.send(vehicle.vibration()))
    pair.run(0.1)
    pair.clock.every(0.2, lambda: pair.ground.send(station.vibration()))
    pair.run(30)
    sent = status(pair.air).sent
    assert sent.line_bytes < 110 * sent.records


def test_a_faster_radio_is_used():
    told = MODELS["sik"].profile(air_rate=16_000)
    *_, figures = fly(SecurePair, "sik", SIK, told, Faults(), seconds=20, rate=8000)
    assert figures.delivered > 0.95


def test_a_duty_limit_that_sets_in_during_the_flight_is_learned():
    def flight(kind):
        pair = kind(RadioPair("sik", seed=1))
        audit, ends = Audit(pair), (pair.radios.air, pair.radios.ground)
        pair.run(3)
        audit.play(traffic(50, 1500))
        pair.clock.after(10, lambda: [radio.active.update(DUTY_CYCLE=10) for radio in ends])
        return audit.measure(40), audit.violations

    (plain, _), (ours, violations) = flight(PlainPair), flight(SecurePair)
    assert violations == []
    assert ours.delivered > plain.delivered
    assert ours.commands_answered > 0.85 > plain.commands_answered
    assert ours.heartbeat_gap < 1.5 * plain.heartbeat_gap, "plain counts heartbeats that are too old for us to deliver"


def test_delay_is_not_taken_for_loss():
    pair, _, figures = fly(SecurePair, *CASES["serial, 400 ms away"], seconds=15)
    assert figures.delivered > 0.99
    assert status(pair.air).sent.loss == status(pair.air).received.loss == 0


@pytest.mark.parametrize(("model", "profile"), [("serial", SERIAL), ("sik", SIK)])
@pytest.mark.parametrize("delay", [0.35, 0.5, 0.7])
def test_a_path_that_grows_longer_is_not_taken_for_a_queue(model, profile, delay):
    *_, figures = fly(SecurePair, model, profile, None, Faults(delay=delay), seconds=25)
    assert figures.delivered > 0.9


def test_a_factory_sik_carries_incompressible_data_near_its_full_rate():
    pair, payload = linked(on=radios(57600, model="sik")), Speaker(1, 1)
    pair.clock.every(212 / 3400, lambda: pair.air.send(payload.unknown(200)))
    pair.run(20)
    assert sum(len(frame) for at, frame in pair.ground.arrivals if at > pair.now - 10) > 0.98 * 34_000


def test_a_siks_signal_is_read_on_both_ends_and_falls_with_range():
    pair = linked(on=radios(57600, model="sik"))
    Audit(pair)
    pair.run(5)
    near = [status(end).signal.dbm for end in (pair.air, pair.ground)]
    pair.radios.faults.loss = 0.4
    pair.run(15)
    assert all(status(end).signal.dbm < was - 20 for end, was in zip((pair.air, pair.ground), near, strict=True))
    assert 109 not in map(message_id, pair.ground.frames)
