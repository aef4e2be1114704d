"""What the person at the station is told: answers, texts, and the figures that steer the autopilot."""

import pytest

from bench.paths import BOTH, make_paths
from mavsec.radios import MODELS
from rfbench.audit import Audit
from rfbench.frames import decode
from rfbench.sim import Faults, RadioPair, SecurePair
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, linked, radios, status


def on_siks(loss=0.0, seed=1):
    pair = linked(on=radios(57600, model="sik", seed=seed))
    pair.run(2)
    pair.radios.faults = Faults(loss=loss)
    return pair


EXCHANGES = {
    "command": (lambda s, n: s.command(n), lambda v, n: v.say("command_ack", 400, n)),
    "mission": (lambda s, n: s.say("mission_clear_all", 1, 1, n), lambda v, n: v.say("mission_ack", 255, 190, n)),
}


@pytest.mark.parametrize("exchange", EXCHANGES)
@pytest.mark.parametrize("fade", [1.3, 1.6, 1.9, 2.5, 4, 8])
def test_an_answer_that_a_fade_held_up_does_not_pass_for_the_next_requests(exchange, fade):
    pair, station, vehicle, (ask, answer) = on_siks(), Speaker(), Speaker(1, 1), EXCHANGES[exchange]
    pair.ground.send(ask(station, 0))
    assert pair.run_until(lambda: pair.air.arrivals)
    pair.radios.faults = Faults(loss=1, only="air")
    pair.air.send(answer(vehicle, 0))
    pair.run(fade)
    pair.ground.send(ask(station, 1))
    pair.radios.faults = Faults()
    assert pair.run_until(lambda: len(pair.air.arrivals) == 2)
    pair.air.send(refusal := answer(vehicle, 1))
    pair.run(4)
    assert pair.ground.frames == [refusal]


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_the_texts_of_a_long_fade_come_afterwards_in_order(model):
    pair, vehicle, texts = linked(on=radios(57600, model=model)), Speaker(1, 1), []
    pair.clock.every(0.1, lambda: pair.air.send(vehicle.attitude()))
    pair.run(2)
    pair.radios.outage(20)
    for number in range(8):
        texts += [vehicle.say("statustext", 4, b"%d" % number * 50, number + 1, part) for part in range(2)]
        for frame in texts[-2:]:
            pair.air.send(frame)
        pair.run(2.4)
    pair.run(20)
    assert [frame for frame in pair.ground.frames if decode(frame).get_type() == "STATUSTEXT"] == texts


@pytest.mark.parametrize("signed", [False, True])
def test_txbuf_falls_when_telemetry_is_not_delivered(signed):
    pair, vehicle, figures = on_siks(0.5), Speaker(1, 1, signed), []
    pair.clock.every(1 / 250, lambda: pair.air.send(vehicle.vibration()))
    pair.run(5)
    pair.clock.every(1, lambda: figures.append(status(pair.air).txbuf))
    pair.run(10)
    assert len(pair.ground.frames) < 0.8 * 15 * 250
    assert max(figures) < 50


def test_the_loss_that_is_shown_is_that_of_the_radios_packets():
    pair, figures = on_siks(0.3), []
    Audit(pair).play(traffic(70, 1500))
    pair.run(10)
    pair.clock.every(1, lambda: figures.append(1 - status(pair.ground).quality))
    pair.run(55)
    assert sum(figures) / len(figures) == pytest.approx(0.3, abs=0.06)


def test_a_standby_path_carries_what_a_radio_that_still_answers_fails_to():
    paths = make_paths(BOTH, 1, standby=[1], stalls=False)
    audit = Audit(paths)
    audit.play(traffic(40, 4000))
    paths.pairs[0].radios.faults = Faults(loss=0.68)
    figures = audit.measure(30)
    assert audit.violations == []
    assert figures.delivered > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_a_sik_with_error_correction_keeps_its_rate(seed):
    pair = SecurePair(RadioPair("sik", MODELS["sik"].profile(packet_size=118), seed=seed, told=MODELS["sik"].profile()))
    assert pair.connect()
    audit = Audit(pair)
    audit.play(traffic(30, 5000))
    assert audit.measure(25).delivered > 0.97
