"""The sender's flight-safety rules and its priorities, seen in what crosses a slow line with no compression."""

import random
from collections import Counter

import pytest

from rfbench.frames import decode, message_id, payload
from tests.gateway.link.rig import Speaker, linked, radios, status


class Line:
    def __init__(self, baud=9600, **settings):
        self.pair = linked(on=radios(baud, model="serial"), compression=False, **settings)
        self.run, self.end = self.pair.run, self.pair.air
        self.run(2)

    def add(self, *frames, waited=0.0):
        for frame in frames:
            self.end.link.send(frame, self.end.now, self.end.now - waited)
        self.end.wake()
        return list(frames)

    def take(self, seconds=8):
        self.run(seconds)
        return self.pair.ground.frames

    @property
    def dropped(self):
        return status(self.end).dropped


@pytest.fixture
def line():
    return Line()


@pytest.fixture
def station():
    return Speaker()


@pytest.fixture
def vehicle():
    return Speaker(1, 1)


def test_commands_answers_and_heartbeats_go_first(line, station, vehicle):
    rest = line.add(*(make() for make in [vehicle.vibration, vehicle.parameter, vehicle.unknown] * 6))
    urgent = line.add(station.command(), vehicle.ack(), vehicle.heartbeat())
    order = line.take()
    assert (set(order[:3]), set(order[3:])) == (set(urgent), set(rest))


@pytest.mark.parametrize("seed", range(5))
def test_commands_setpoints_and_sticks_keep_their_order(line, station, seed):
    rng, sent = random.Random(seed), []
    for number in range(100):
        sent += line.add(rng.choice([station.command, *[station.stick, station.setpoint] * 6])(number))
        line.run(rng.choice([0, 0, 0.07]))
    taken = line.take()
    assert taken == [frame for frame in sent if frame in taken] != sent
    assert all(frame in taken for frame in sent if message_id(frame) == 76)


@pytest.mark.parametrize("write", [Speaker.write, Speaker.mission_item, lambda speaker: speaker.ftp(7)])
def test_a_command_does_not_overtake_its_senders_writes(line, station, write):
    sent = line.add(*(write(station) for _ in range(10)), station.command())
    assert line.take() == sent


def test_a_retry_merges_until_the_peer_has_answered_or_that_is_long_overdue(line, station, vehicle):
    def ask(*numbers):
        for seq in numbers:
            line.add(vehicle.mission_request(seq))
            line.run(0.25)

    ask(1, 1, 1, 2, 1)
    line.pair.ground.send(station.mission_item(1))
    line.run(0.2)
    ask(1, 1, 1, 1, 1, 1)
    assert [payload(frame)[0] for frame in line.take()] == [1, 2, 1, 1, 1]
    assert line.dropped == {"merged": 6}


def test_equal_commands_never_merge(line, station):
    sent = line.add(station.command(), waited=0.5) + line.add(station.command())
    assert line.take() == sent


def test_a_newer_stick_replaces_the_waiting_one_but_not_a_button_press(line, station):
    sent = line.add(*(station.stick(x, buttons=4 * (x == 3)) for x in range(1, 6)), waited=0.3)
    assert line.take() == [sent[1], sent[2], sent[4]]


def test_the_sticks_that_a_command_was_given_with_arrive_before_it(line, station):
    sent = line.add(station.stick(0), station.command(), station.stick(900), waited=0.3)
    assert line.take() == sent


@pytest.mark.parametrize(("frame", "arrive"), [(1, 1), (7, 3), (9, 3)])
def test_setpoints_that_add_up_are_never_replaced(line, station, frame, arrive):
    setpoints = (station.say("set_position_target_local_ned", 0, 1, 1, frame, 0, *[1] * 11) for _ in range(3))
    sent = line.add(*setpoints, waited=0.3)
    assert line.take() == sent[-arrive:]


def test_one_senders_flood_of_commands_delays_no_other_senders_command_or_heartbeat(line, station):
    line.add(*(station.command(number) for number in range(1000)))
    vital = line.add(Speaker(254).command(), station.heartbeat())
    assert set(vital) <= set(line.take()[:4])
    assert line.dropped["overflow"] == 1000 - 256


@pytest.mark.parametrize(
    ("make", "lifetime"),
    [
        (Speaker.command, 2),
        (Speaker.write, 2),
        (Speaker.heartbeat, 2),
        (Speaker.ack, 2),
        (Speaker.stick, 1),
        (Speaker.vibration, 5),
    ],
)
def test_what_is_too_old_is_not_sent(station, make, lifetime):
    line = Line(115_200)
    sent = line.add(make(station), waited=lifetime - 0.1)
    line.run(4)
    line.add(make(station), waited=lifetime + 0.01)
    assert (line.take(), line.dropped) == (sent, {"expired": 1})


def test_signed_frames_keep_their_order_and_only_telemetry_and_parameters_are_dropped(line):
    rng, vehicle, sent = random.Random(2), Speaker(1, 1, signed=True), []
    for _ in range(400):
        makers = [vehicle.attitude, vehicle.vibration] * 10 + [vehicle.parameter] * 2 + [vehicle.heartbeat, vehicle.ack]
        sent += line.add(*(rng.choice(makers)() for _ in range(3)))
        line.run(0.05)
    taken = line.take()
    arrived = set(taken)
    assert taken == [frame for frame in sent if frame in arrived]
    assert {message_id(frame) for frame in sent if frame not in arrived} == {22, 30, 241}


def test_a_burst_waits_whole(line, vehicle):
    sent = line.add(*(vehicle.vibration(time) for time in range(24)))
    assert line.take() == sent


def test_under_overload_the_newest_state_goes_and_none_goes_backwards(line, vehicle):
    times = {}
    for step in range(150):
        frames = line.add(*(vehicle.value(b"v%d" % name, step) for name in range(11)), vehicle.attitude(step))
        times |= dict.fromkeys(frames, line.pair.now)
        line.run(0.1)
    streams = {}
    for at, frame in line.pair.ground.arrivals:
        streams.setdefault(getattr(decode(frame), "name", "attitude"), []).append((times[frame], at))
    assert len(streams) == 12
    for name, each in streams.items():
        assert each == sorted(each) and len(each) > 10
        assert max(at - sent for sent, at in each) < (0.8 if name == "attitude" else 2)


def test_under_overload_a_noisy_stream_is_thinned_before_steady_ones(vehicle):
    pair, noisy, steady = linked(on=radios(2400, model="serial")), set(), set()

    def report():
        for name in range(12):
            steady.add(frame := vehicle.say("named_value_float", len(noisy), b"v%d" % name, 0))
            pair.air.send(frame)
        noisy.add(frame := vehicle.say("highres_imu", 0, *(noise() for _ in range(13)), 0))
        pair.air.send(frame)

    noise = random.Random(1).random
    pair.clock.every(0.1, report)
    pair.run(30)
    shares = [len(sent.intersection(pair.ground.frames)) / len(sent) for sent in (noisy, steady)]
    assert 0.03 < shares[0] < 0.6 * shares[1]


def test_a_message_of_unknown_meaning_is_never_replaced(line, vehicle):
    sent = line.add(*(vehicle.unknown() for _ in range(100)))
    assert line.take() == sent


def test_transfers_and_other_frames_share_equally(line, vehicle):
    line.add(*(vehicle.parameter(index) for index in range(200)), *(vehicle.unknown() for _ in range(200)))
    sizes = Counter()
    for frame in line.take(4):
        sizes[message_id(frame) == 22] += len(frame)
    assert sizes[True] == pytest.approx(sizes[False], rel=0.1)


@pytest.mark.parametrize("limits", [{}, {"queue_frames": 300, "queue_bytes": 19_000}], ids=["host", "board"])
def test_thousands_of_senders_and_ids_fill_no_more_than_the_limits(limits):
    rng, line = random.Random(3), Line(921_600, **limits)
    for _ in range(40_000):
        message = rng.choice([0, 22, 30, 69, 76, rng.randrange(1 << 24)]).to_bytes(3, "little")
        signed = rng.random() < 0.3
        line.add(bytes([0xFD, 4, signed, 0, 0]) + rng.randbytes(2) + message + rng.randbytes(6 + 13 * signed))
    assert 200 < status(line.end).queued <= limits.get("queue_frames", 16_000)
    line.run(10)
    assert status(line.end).sent.frames + sum(line.dropped.values()) == 40_000
    sent = line.add(Speaker().command())
    assert line.take(1)[-1:] == sent
