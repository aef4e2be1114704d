"""The receiver's flight-safety rules: nothing is obeyed late, whoever delays it and however."""

import pytest

from rfbench.audit import Audit
from rfbench.frames import message_id, payload, sender
from rfbench.logs import schedule
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, linked, names, pieces, radios, record_air, status, unlinked

PERISHABLE = [
    (Speaker.command, 2),
    (Speaker.write, 2),
    (Speaker.mission_item, 2),
    (lambda speaker: speaker.ftp(7), 2),
    (Speaker.heartbeat, 2),
    (Speaker.stick, 1),
    (Speaker.setpoint, 1),
]


@pytest.mark.parametrize(("make", "lifetime"), PERISHABLE)
@pytest.mark.parametrize("attack", ["withhold", "outage"])
@pytest.mark.parametrize("in_time", [True, False])
def test_age_counts_across_withholding_and_retransmission(make, lifetime, attack, in_time):
    pair, station = linked(), Speaker()
    pair.run(1)
    getattr(pair.radios.ground, attack)(lifetime * 0.3 if in_time else lifetime + 0.02)
    frame, plain = make(station), station.text()
    pair.ground.send(frame)
    pair.ground.send(plain)
    pair.run(6)
    assert sorted(pair.air.frames) == sorted([frame, plain] if in_time else [plain])
    assert set(status(pair.air).dropped) == (set() if in_time else {"stale"})


@pytest.mark.parametrize(("waited", "withheld", "arrives"), [(1.5, 0, True), (0, 0.7, True), (1.5, 0.7, False)])
def test_age_includes_the_wait_in_the_queue(waited, withheld, arrives):
    pair = linked()
    pair.run(1)
    pair.radios.ground.withhold(withheld)
    pair.ground.link.send(Speaker().command(), pair.ground.now, arrived=pair.ground.now - waited)
    pair.ground.wake()
    pair.run(6)
    assert (len(pair.air.frames), bool(status(pair.air).dropped)) == (arrives, not arrives)


def test_telemetry_that_has_waited_is_as_old_as_its_wait():
    pair = linked()
    pair.run(1)
    pair.radios.air.withhold(1.5)
    pair.air.link.send(Speaker(1, 1).vibration(), pair.air.now, arrived=pair.air.now - 4)
    pair.air.wake()
    pair.run(6)
    assert (pair.ground.frames, set(status(pair.ground).dropped)) == ([], {"stale"})


@pytest.mark.parametrize("model", ["serial", "sik"])
@pytest.mark.parametrize(("make", "delay"), [(Speaker.stick, 0.6), (Speaker.command, 1.1)])
def test_a_steady_delay_each_way_counts_once(model, make, delay):
    pair, station = linked(on=radios(57600, model=model, delay=delay)), Speaker()
    pair.run(5)
    for number in range(50):
        pair.ground.send(make(station, number))
        pair.run(0.13)
    pair.run(3)
    assert len(pair.air.frames) == 50
    assert status(pair.ground).least_round_trip == pytest.approx(2 * delay + 0.1, abs=0.15)


@pytest.mark.parametrize("delay", [0.5, 0.9])
def test_a_path_that_is_slow_one_way_adds_nothing_to_a_commands_lifetime(delay):
    pair, delays = unlinked(on=radios(model="serial")), [delay]
    deliver = pair.radios.air.on_receive
    pair.radios.air.on_receive = lambda data: pair.clock.after(delays[-1], lambda: deliver(data))
    assert pair.connect()
    station, sent = Speaker(), {}
    for _ in range(400):
        delays.append(delays[-1] + 0.01 * (pair.now > 30))
        sent[frame := station.command()] = pair.now
        pair.ground.send(frame)
        pair.run(0.2)
    assert 1.9 < max(at - sent[frame] for at, frame in pair.air.arrivals) <= 2


def with_a_slow_uplink(delay):
    pair = unlinked(on=radios(model="serial"))
    deliver = pair.radios.air.on_receive
    pair.radios.air.on_receive = lambda data: pair.clock.after(delay, lambda: deliver(data))
    return pair


def of_commands_and_texts(pair):
    """The kinds that reach the air."""
    station = Speaker()
    for _ in range(10):
        pair.ground.send(station.command())
        pair.ground.send(station.text())
        pair.run(3)
    return set(names(pair.air))


def test_a_delay_one_way_from_the_first_byte_hides_no_more_than_its_allowance():
    """It cannot be told from half of it each way."""
    pair = with_a_slow_uplink(2.61)
    assert pair.connect()
    assert of_commands_and_texts(pair) == {"STATUSTEXT"}


def test_reports_of_one_slow_handshake_do_not_make_a_slow_path():
    pair = with_a_slow_uplink(2.2)
    assert pair.clock.run_until(lambda: status(pair.ground).state == "up", 60)
    pair.radios.ground.on_receive = lambda data: None
    assert of_commands_and_texts(pair) == {"STATUSTEXT"}


@pytest.mark.parametrize("drift", [-400e-6, 400e-6])
def test_a_delay_that_grows_as_slowly_as_drift_is_still_seen(drift):
    pair = linked(drift=drift)
    deliver, start = pair.radios.air.on_receive, pair.now
    pair.radios.air.on_receive = lambda data: pair.clock.after((pair.now - start) * 4e-4, lambda: deliver(data))
    station, sent = Speaker(), {}
    for number in range(300):
        sent[frame := station.stick(number)] = pair.now
        pair.ground.send(frame)
        pair.run(10)
    assert 0.8 < max(at - sent[frame] for at, frame in pair.air.arrivals) <= 1


@pytest.mark.parametrize("drift", [-400e-6, 400e-6])
def test_drift_drops_nothing_fresh_after_hours(drift):
    pair, station = linked(drift=drift), Speaker()
    for _ in range(3):
        pair.ground.send(station.stick())
        pair.run(3600)
    assert names(pair.air) == ["MANUAL_CONTROL"] * 3


def test_a_command_arrives_once_however_often_it_is_played():
    pair = linked()
    heard = record_air(pair)
    pair.radios.air.outage(0.3)  # its acknowledgements are lost, so it is sent again
    pair.ground.send(Speaker().command())
    pair.run(0.5)
    assert len(pieces(heard["ground"])) > 2
    pair.radios.air.inject(bytes(heard["ground"]))
    pair.run(1)
    assert names(pair.air) == ["COMMAND_LONG"]
    assert status(pair.air).refused["replayed"] > 2


def test_a_refused_record_gets_no_reply():
    pair = linked()
    pair.run(1)
    heard = record_air(pair)
    pair.ground.send(Speaker().command())
    pair.run(0.5)
    [record], before = pieces(heard["ground"]), len(heard["air"])
    pair.radios.air.inject(record + record[:-3] + b"??\0" + b"\x01noise\0")
    pair.run(1)
    assert (len(heard["air"]), sum(status(pair.air).refused.values())) == (before, 3)


def test_what_was_sent_to_a_peer_does_not_reach_it_after_its_restart():
    pair, station = linked(), Speaker()
    pair.air.reboot(0.3)
    for number in range(5):
        pair.ground.send(station.command(number))
        pair.run(0.05)
    pair.run(3)
    assert (status(pair.ground).handshakes, pair.air.frames) == (2, [])


def test_nothing_waits_for_a_link_to_come_up():
    pair = unlinked()
    pair.ground.send(Speaker().command())
    pair.run(3)
    assert (status(pair.air).state, pair.air.frames, status(pair.ground).dropped) == ("up", [], {"no_session": 1})


def test_no_heartbeat_is_made_up():
    pair = linked()
    pair.air.send(Speaker(1, 1).heartbeat())
    pair.run(30)
    assert names(pair.ground) == ["HEARTBEAT"]


def test_a_withheld_uplink_under_traffic_lets_nothing_stale_through():
    pair = linked()
    audit = Audit(pair)
    audit.play(traffic(30))
    pair.clock.every(10, lambda: pair.radios.ground.withhold(4))
    assert 0.4 < audit.measure(25).commands_answered < 1
    assert audit.violations == []


@pytest.mark.parametrize(("baud", "loss", "load"), [(9600, 0, 5), (57600, 0.1, 0.4)])
def test_a_signed_flight_keeps_each_senders_order(shared, baud, loss, load):
    pair = linked(baud, loss)
    sends = schedule(shared("logs/sitl-copter-v2-signed.tlog"), 30, load * baud / 10, start=0.3)
    for at, side, frame in sends:
        pair.clock.after(at, lambda side=side, frame=frame: getattr(pair, side).send(frame))
    pair.run(35)
    stamps = {}
    for frame in pair.ground.frames + pair.air.frames:
        if frame[0] == 0xFD and frame[2] & 1:
            stamps.setdefault(sender(frame), []).append(
                int.from_bytes(frame[12 + len(payload(frame)) + 1 :][:6], "little")
            )
    assert sum(map(len, stamps.values())) > 300
    assert all(times == sorted(times) for times in stamps.values())
    beats = [at for at, frame in pair.ground.arrivals if message_id(frame) == 0]
    assert len(beats) > 0.9 * sum(side == "air" and message_id(frame) == 0 for _, side, frame in sends)
