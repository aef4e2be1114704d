"""The rules of flight safety as properties, from endpoint to endpoint, in weather that is drawn by chance."""

import random

import pytest

from tests.gateway.flight.test_commands import longest_gap
from tests.gateway.frames import Voice
from tests.gateway.link.test_safety import storm

HEARTBEAT, WRITE, ATTITUDE, POSITION, STICK, COMMAND, ANSWER, SETPOINT, REPORT, TEXT = (
    0,
    23,
    30,
    33,
    69,
    76,
    77,
    84,
    109,
    253,
)
LIFETIMES = {HEARTBEAT: 2, ATTITUDE: 2, POSITION: 2, ANSWER: 2, STICK: 1, SETPOINT: 1}
ORDERS = WRITE, STICK, COMMAND, SETPOINT
KEY = bytes(range(32))


def order(voice, system, n):
    return [
        lambda: voice.command(system, 1, n),
        lambda: voice.say("manual_control", system, n, 0, 0, 0, 0),
        lambda: voice.say("set_position_target_local_ned", n, system, 1, 1, 0, n, *[0] * 10),
        lambda: voice.say("param_set", system, 1, b"FENCE_ENABLE", n, 9),
        lambda: voice.say("heartbeat", 6, 8, 0, n, 4, 3),
        lambda: voice.raw(payload=n.to_bytes(4, "little") + b"custom"),
    ]


def news(voice, n):
    return [
        lambda: voice.attitude(n),
        lambda: voice.say("global_position_int", n, *[1] * 8),
        lambda: voice.say("vibration", n, 0.1, 0.2, 0.3, 0, 0, 0),
        lambda: voice.say("command_ack", n, 0, 0, 0, 255, 190),
        lambda: voice.say("heartbeat", 2, 3, 128, n, 4, 3),
    ]


class Chatter:
    """Two senders at each party, one of them signing, whose frames all differ. Some have waited in a buffer."""

    def __init__(self, field, vehicles):
        self.sent, self._field, self._rng = {}, field, random.Random(field.seed)
        stations = Voice(255, 190), Voice(254, 190, KEY)
        field.clock.every(0.07, lambda: self._order(stations, len(vehicles)))
        for system, air in enumerate(vehicles, 1):
            voices = Voice(system, 1), Voice(system, 100, KEY)
            field.clock.every(0.06, lambda air=air, voices=voices: self._news(air, voices))
        for party in (field.station, *(air.autopilot for air in vehicles)):
            party.talking = False
            party.arrivals.clear()

    def _order(self, voices, systems):
        system = self._rng.randint(1, systems)
        self._say(self._field.station, order(self._rng.choice(voices), system, len(self.sent)), system)

    def _news(self, air, voices):
        self._say(air.autopilot, news(self._rng.choice(voices), len(self.sent)), None)

    def _say(self, party, makers, target):
        frame, waited = self._rng.choice(makers)(), self._rng.choice([0] * 20 + [0.5, 1.5, 2.5])
        self.sent[frame] = len(self.sent), self._field.clock.now - waited, party, target
        party.plug.give(frame, waited)

    def check(self, party, system=None):
        """`system` is the party's own, if it is an autopilot."""
        arrivals = [(at, frame) for at, frame in party.arrivals if frame[7] not in (REPORT, TEXT)]
        assert len(arrivals) == len({frame for _, frame in arrivals}) > 50, "each at most once"
        newest = {}
        for at, frame in arrivals:
            assert frame in self.sent, "nothing is made up"
            (number, sent_at, source, target), message, signed = self.sent[frame], frame[7], frame[2] & 1
            assert at - sent_at <= LIFETIMES.get(message, 2 if system else 1e9), f"{message} came late"
            if system:
                assert source is self._field.station, "nothing passes between vehicles"
                assert target == system or message not in ORDERS, "an order reaches its own vehicle alone"
            stream = frame[5:7], None if signed or message in ORDERS else message
            if signed or message not in (ANSWER, 49):  # 49 is the low byte of the unknown id
                assert number > newest.get(stream, -1), f"{message} went backwards"
                newest[stream] = number


@pytest.mark.parametrize(
    ("seed", "fleet"), [(1, [["sik"]]), (2, [["srf"]]), (3, [["sik", "serial"]]), (4, [["sik"], ["serial"]])]
)
def test_frames_come_once_in_order_young_and_at_the_right_vehicle_or_never(field, seed, fleet):
    field.seed, rng = seed, random.Random(seed)
    vehicles = [field.vehicle(f"air{system}", system, models) for system, models in enumerate(fleet, 1)]
    field.start()
    for party in (field.station, *(air.autopilot for air in vehicles)):
        party.talking = False
    field.run(2)
    chatter, end = Chatter(field, vehicles), field.clock.now + 40
    while field.clock.now < end:
        field.run(max(storm(rng, radios) for air in vehicles for radios in air.paths))
    chatter.check(field.station)
    for system, air in enumerate(vehicles, 1):
        chatter.check(air.autopilot, system)


def test_the_answer_to_a_command_is_never_late(field):
    air = field.vehicle()
    field.start()
    air.autopilot.send(air.autopilot.voice.say("command_ack", 400, 0), waited=2.1)
    field.run(3)
    assert field.station.of("COMMAND_ACK") == []


def test_heartbeats_cross_a_link_that_is_full_both_ways(field):
    air = field.vehicle()
    field.start()
    since = field.clock.now
    for party in (air.autopilot, field.station):
        party.every(0.02, lambda party=party: party.voice.carrying(field.random.randbytes(253)))
    field.run(15)
    assert max(longest_gap(party, "HEARTBEAT", since) for party in (air.autopilot, field.station)) < 2


def test_a_radio_links_with_no_node_that_is_not_named_for_it(field):
    field.fleet.issue("elsewhere", "ground")
    air = field.vehicle(node=field.fleet.issue("stranger", "air", peers=["elsewhere"]))
    field.ground.node = field.ground.node.updated(field.fleet.update())
    for machine in field.machines:
        machine.start()
    field.run(15)
    assert "unnamed_peer" in [(machine.links()[0]["problem"] or {}).get("cause") for machine in field.machines]
    assert air.autopilot.of("HEARTBEAT") == field.station.of("HEARTBEAT") == []
