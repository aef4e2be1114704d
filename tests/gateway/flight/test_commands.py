"""What a pilot sends arrives, and at the right vehicle. Whole gateways, in virtual time."""

from itertools import pairwise

import pytest

from tests.gateway.frames import Voice, kind

RETURN_TO_LAUNCH, ARM = 20, 400


def order(station, command=RETURN_TO_LAUNCH, system=1, component=1):
    return station.send(station.voice.say("command_long", system, component, command, 0, 1, 0, 0, 0, 0, 0, 0))


def each_second(field, count, action):
    return [(action(), field.run(1))[0] for _ in range(count)]


def longest_gap(party, name, since):
    times = [since, *(at for at, frame in party.arrivals if at > since and kind(frame) == name), party.clock.now]
    return max(after - before for before, after in pairwise(times))


def faults(verdict):
    return {finding.code: finding for finding in verdict.findings if finding.level == "fault"}


@pytest.mark.parametrize("model", ["sik", "serial"])
def test_commands_arrive_however_long_the_downlink_has_been_dead(field, model):
    air = field.vehicle(models=[model])
    air.armed = True
    field.start()
    air.radios.air.outage(1000)
    sent = each_second(field, 120, lambda: order(field.station))
    assert air.autopilot.of("COMMAND_LONG") == sent


def test_replies_arrive_however_long_the_uplink_has_been_dead(field):
    air = field.vehicle()
    field.start()
    air.radios.ground.outage(1000)
    voice = air.autopilot.voice
    sent = each_second(field, 60, lambda: air.autopilot.send(voice.say("command_ack", ARM, 0, 0, 0, 255, 190)))
    assert field.station.of("COMMAND_ACK") == sent


def test_commands_reach_an_autopilot_that_has_never_spoken(field):
    air = field.vehicle()
    air.autopilot.talking = False
    field.start()
    sent = each_second(field, 3, lambda: order(field.station))
    assert air.autopilot.of("COMMAND_LONG") == sent


def test_a_silent_vehicles_commands_go_to_no_other(field):
    one, two = field.vehicle("one", 1), field.vehicle("two", 2)
    field.start()
    one.radios.air.outage(1000)
    sent = each_second(field, 45, lambda: order(field.station))
    assert (one.autopilot.of("COMMAND_LONG"), two.autopilot.of("COMMAND_LONG")) == (sent, [])


def test_a_reply_whose_target_was_never_set_arrives(field):
    """As PX4 1.14 and 1.15 answer TIMESYNC."""
    air = field.vehicle()
    field.start()
    targets = [bytes([1, 1]), bytes([1, 7]), bytes([255, 3]), *(field.random.randbytes(2) for _ in range(27))]
    payloads = (number.to_bytes(8, "little") * 2 + target for number, target in enumerate(targets, 1))
    sent = each_second(field, 30, lambda: air.autopilot.send(air.autopilot.voice.raw(111, next(payloads), 34)))
    assert [frame for frame in field.station.frames if frame in sent] == sent


@pytest.mark.parametrize("arrangement", ["a radio each", "a radio each and the same keys", "one radio"])
def test_two_vehicles_with_one_system_id_are_never_both_commanded(field, arrangement):
    if arrangement == "one radio":
        hawk, owl = field.flock({"hawk": 1, "owl": 1})
    else:
        hawk = field.vehicle("hawk")
        owl = field.vehicle("owl", node=hawk.node if "keys" in arrangement else None)
    field.start(owl)
    owl.start()
    sent = each_second(field, 20, lambda: order(field.station, ARM))
    verdict = field.ground.verdict(3)
    cause = faults(verdict)["system_taken"].cause
    assert not verdict.fit and "hawk" in cause and ("same keys" if "keys" in arrangement else "owl") in cause
    assert hawk.autopilot.of("COMMAND_LONG") == sent

    hawk.armed = True
    field.run(2)
    hawk.autopilot.talking = False
    for component in (0, 1, 154):
        each_second(field, 15, lambda component=component: order(field.station, component=component))
    assert (len(hawk.autopilot.of("COMMAND_LONG")), owl.autopilot.of("COMMAND_LONG")) == (65, [])


def test_the_next_vehicle_takes_the_id_of_one_that_was_switched_off_and_keeps_it(field):
    hawk, owl = field.vehicle("hawk"), field.vehicle("owl")
    field.start(owl)
    hawk.autopilot.talking = False
    owl.start()
    field.run(35)
    hawk.autopilot.talking = True
    sent = each_second(field, 3, lambda: order(field.station, ARM))
    assert (hawk.autopilot.of("COMMAND_LONG"), owl.autopilot.of("COMMAND_LONG")) == ([], sent)


def test_named_system_ids_hold_before_any_autopilot_has_spoken(field):
    hawk, owl = field.flock({"hawk": 1, "owl": 1}, systems={"hawk": 1, "owl": 2})
    hawk.autopilot.talking = owl.autopilot.talking = False
    field.start()
    sent = each_second(field, 3, lambda: order(field.station, ARM))
    assert (hawk.autopilot.of("COMMAND_LONG"), owl.autopilot.of("COMMAND_LONG")) == (sent, [])


def test_an_air_end_that_restarts_in_flight_with_one_path_dead_is_no_second_vehicle(field):
    air = field.vehicle(models=["sik", "serial"])
    air.armed = True
    field.start()
    air.paths[1].outage(1000)
    air.stop()
    air.start()
    field.run(6)
    since = field.clock.now
    sent = each_second(field, 5, lambda: order(field.station))
    assert air.autopilot.of("COMMAND_LONG") == sent
    assert longest_gap(field.station, "HEARTBEAT", since) < 1.5
    assert "system_taken" not in faults(field.ground.verdict(1))


@pytest.mark.parametrize("lag", [0.0, 0.3, 10.6])
def test_a_second_copy_of_the_station_leaves_no_gap_when_the_first_quits(field, lag):
    air, first, second = field.vehicle(), field.ground.party(255, 190), field.ground.party(255, 190)
    field.station.talking = False
    field.start()
    first.every(1.0, first.voice.station)
    field.run(lag)
    second.every(1.0, second.voice.station)
    field.run(15)
    first.talking, since = False, field.clock.now
    field.run(15)
    assert longest_gap(air.autopilot, "HEARTBEAT", since) < 1.5
    assert [endpoint["looped"] for endpoint in field.ground.status()["endpoints"]] == [0, 0, 0]


def test_a_station_that_sends_back_what_it_gets_doubles_no_command_even_with_the_downlink_dead(field):
    air, echoes = field.vehicle(), [field.ground.party(255, 190) for _ in range(2)]
    for echo in echoes:
        echo.on_frame = echo.send
    field.start()
    air.radios.air.outage(1000)
    sent = each_second(field, 45, lambda: order(field.station, system=0))
    assert air.autopilot.of("COMMAND_LONG") == sent
    assert len(air.autopilot.of("HEARTBEAT")) <= field.clock.now / 0.97 + 1
    assert "loop" in [finding.code for finding in field.ground.verdict(1).findings]


@pytest.mark.parametrize("frame", [7, 9])
def test_relative_setpoints_that_wait_together_all_arrive(field, frame):
    air, voice = field.vehicle(), Voice(254, 191)
    field.station.every(0.02, lambda: field.station.voice.raw(payload=field.random.randbytes(200)))  # a full uplink
    field.start()
    sent = [voice.say("set_position_target_local_ned", 0, 1, 1, frame, 0xFF8, 0, 0, -5, *[0] * 8) for _ in range(3)]
    for setpoint in sent:
        field.station.send(setpoint)
        field.run(0.01)
    field.run(2)
    assert [each for each in air.autopilot.frames if each in sent] == sent
