from statistics import median

import pytest

from mavsec.ciphers import NAMES
from mavsec.link import Settings, check
from mavsec.radios import MODELS
from rfbench.audit import Audit
from rfbench.sim import Faults
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, linked, mean_of, pieces, radios, record_air, unlinked


def worst_hour(packets):
    """The largest share of any 3600 s in which the transmitter was on."""
    worst, total, first = 0.0, 0.0, 0
    for packet in packets:
        total += packet.end - packet.start
        while packets[first].end < packet.end - 3600:
            total -= packets[first].end - packets[first].start
            first += 1
        worst = max(worst, total / 3600)
    return worst


@pytest.mark.parametrize("reboots", [False, True])
def test_the_duty_cycle_is_never_exceeded(reboots):
    pair, vehicle, packets = unlinked(57600, 0.02, duty_cycle=0.002), Speaker(1, 1), []
    pair.radios.tap(lambda packet: packet.sender == "air" and packets.append(packet))
    pair.run(300)  # time to save up
    pair.clock.every(1, lambda: [pair.air.send(frame) for frame in (vehicle.unknown(200), vehicle.ack())])
    if reboots:
        pair.clock.every(45, pair.air.reboot)
    pair.run(4000)
    assert 0.001 < worst_hour(packets) <= 0.002


def fly_at_one_percent(seed=1):
    audit = Audit(linked(57600, duty_cycle=0.01, seed=seed), seed)
    audit.play(traffic(70, 3000, seed))
    figures = audit.measure(60)
    assert audit.violations == []
    return figures


def test_under_a_duty_cycle_heartbeats_and_commands_have_room():
    """What collides is nearly a second late, since acks ride on the peer's heartbeats. So one flight says little."""
    flights = [fly_at_one_percent(seed) for seed in range(15)]
    assert all(figures.commands_answered == 1 and figures.heartbeat_gap < 3 for figures in flights[:5])
    assert median(figures.command_p90 for figures in flights) < 0.11
    assert median(figures.heartbeat_gap for figures in flights) < 1.9


def test_under_a_duty_cycle_the_attitude_comes_now_and_then():
    assert fly_at_one_percent().attitude_age_p95 < 15


@pytest.mark.parametrize(("cipher", "model"), [*((name, "srf") for name in NAMES), (NAMES[0], "serial")])
def test_at_a_fixed_rate_the_air_looks_the_same_busy_or_idle(cipher, model):
    def listen(busy):
        pair = linked(on=radios(57600, model=model), cipher=cipher, fixed_rate=1500, ground={"fixed_rate": 400})
        pair.run(2)
        times, heard = [], record_air(pair)
        pair.radios.tap(lambda packet: times.append((packet.sender, round(packet.start, 4), len(packet.data))))
        if busy:
            audit = Audit(pair)
            audit.play(traffic(20))
            figures = audit.measure(10)
            assert (figures.delivered, figures.commands_answered, audit.violations) == (1, 1, [])
        else:
            pair.run(20)
        assert len(heard["air"]) == pytest.approx(20 * 1500, rel=0.12)
        return times, [len(record) for record in pieces(heard["air"])]

    assert listen(busy=True) == listen(busy=False)


def fly_at_a_fixed_rate(load, loss, seed):
    pair = linked(on=radios(57600, seed=seed), fixed_rate=1500, ground={"fixed_rate": 400})
    audit = Audit(pair, seed)
    audit.play(traffic(50, load))
    pair.radios.faults = Faults(loss=loss)
    figures = audit.measure(40)
    assert not audit.violations
    return figures


def test_a_fixed_rate_fills_its_units():
    assert fly_at_a_fixed_rate(3 * 1500, 0, 1).delivered > 0.9


def test_a_fixed_rate_repeats_commands_beside_the_stream():
    figures = mean_of(fly_at_a_fixed_rate(1500, 0.06, seed) for seed in range(4))
    assert figures.commands_answered > 0.93 and figures.delivered > 0.55


@pytest.mark.parametrize("cipher", NAMES)
def test_sticks_leave_the_stream_some_of_a_low_fixed_rate(cipher):
    pair, station = linked(on=radios(57600), cipher=cipher, fixed_rate=600, ground={"fixed_rate": 245}), Speaker()
    pair.radios.faults, texts = Faults(loss=0.05), [station.text(b"number %d" % n) for n in range(5)]
    pair.clock.every(0.04, lambda: pair.ground.send(station.stick(int(pair.now * 10) % 1000)))
    pair.run(10)
    for text in texts:
        pair.ground.send(text)
    pair.run(40)
    assert set(texts) <= set(pair.air.frames)


@pytest.mark.parametrize("side", ["air", "ground"])
def test_a_fixed_rate_link_returns_after_loss_and_a_reboot(side):
    pair = linked(9600, 0.02, fixed_rate=550, ground={"fixed_rate": 200})
    getattr(pair, side).reboot(1)
    pair.run(2)
    assert pair.connect(20)
    assert Audit(pair).measure(20).commands_answered > 0.9


def test_fixed_rates_that_overfill_the_channel_are_named():
    pair = unlinked(9600, fixed_rate=500)
    assert not pair.connect(10)
    assert "add up" in pair.air.events[0][1].text


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fixed_rate": 20}, r"use \d+ to \d+ bytes a second"),
        ({"fixed_rate": 2000}, r"use \d+ to \d+ bytes a second"),
        ({"fixed_rate": 400, "duty_cycle": 0.01}, "duty cycle allows"),
        ({"duty_cycle": 1e-5}, "too little air time"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        check(Settings(MODELS["srf"].profile(), **settings))
