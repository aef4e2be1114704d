"""The sender's flight-safety rules, and its priorities."""

import random
from collections import Counter

import pytest

from mavsec.link import limits
from mavsec.link.queue import kinds
from mavsec.link.queue.lanes import Entry
from mavsec.link.queue.queue import Need, Queue
from rfbench.frames import message_id
from tests.gateway.link.rig import Speaker


class Line:
    def __init__(self):
        self.dropped = Counter()
        self.queue = Queue(self.dropped)

    def add(self, *frames, at=0.0):
        for frame in frames:
            self.queue.add(Entry(frame, at, uplink=False))
        return list(frames)

    def take(self, at=0.0, count=10**6, least=Need.TELEMETRY):
        self.queue.judge(at, usual_wait=0.4)
        frames = []
        while len(frames) < count and (entry := self.queue.take(at, least)):
            self.queue.charge(entry, len(entry.frame))
            frames.append(entry.frame)
        return frames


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
    rest = line.add(vehicle.attitude(), vehicle.parameter(), vehicle.unknown())
    urgent = line.add(station.command(), vehicle.ack(), vehicle.heartbeat())
    order = line.take()
    assert (set(order[:3]), set(order[3:])) == (set(urgent), set(rest))


def test_commands_setpoints_and_sticks_keep_their_order(station):
    rng = random.Random(1)
    for _ in range(50):
        line, makers = Line(), [station.command, station.stick, station.setpoint]
        sent, taken = [], []
        for number in range(60):
            sent += line.add(rng.choice(makers)(number))
            taken += line.take(count=rng.choice([0, 0, 1]))
        taken += line.take()
        assert taken == [frame for frame in sent if frame in taken]
        assert all(frame in taken for frame in sent if message_id(frame) == 76)


@pytest.mark.parametrize("write", [Speaker.write, Speaker.mission_item, lambda speaker: speaker.ftp(7)])
def test_a_command_does_not_overtake_its_senders_writes(line, station, write):
    others = line.add(Speaker(254).write())
    own = line.add(write(station), station.command())
    assert line.take() == own + others


def test_only_an_adjacent_retry_merges(line, station):
    for at, seq in enumerate([1, 1, 2, 1]):
        line.add(station.mission_request(seq), at=at * 0.25)
    assert [kinds.payload(frame)[0] for frame in line.take(1)] == [1, 2, 1]
    assert line.dropped == {"merged": 1}


def test_equal_commands_never_merge(line, station):
    sent = line.add(station.command()) + line.add(station.command(), at=1)
    assert line.take(1) == sent


def test_a_newer_stick_replaces_the_waiting_one_but_not_a_button_press(line, station):
    sent = line.add(station.stick(1), station.stick(2), station.stick(3, buttons=4), station.stick(4), station.stick(5))
    assert line.take() == [sent[1], sent[2], sent[4]]


def test_the_sticks_that_a_command_was_given_with_arrive_before_it(line, station):
    sent = line.add(station.stick(0), station.command(), station.stick(900))
    assert line.take() == sent


def test_stick_input_cannot_starve_commands(line, station):
    other = Speaker(254)
    line.add(*(speaker.stick(x) for x in range(1000) for speaker in (station, other)))
    [command] = line.add(station.command())
    assert command in line.take(count=3)


def test_one_senders_flood_of_commands_delays_no_other_senders_command_or_heartbeat(line, station):
    line.add(*(station.command(number) for number in range(1000)))
    vital = line.add(Speaker(254).command(), station.heartbeat())
    assert set(vital) <= set(line.take(count=4))
    assert line.dropped["overflow"] == 1000 - limits.MAX_SENDER_FRAMES


def test_the_reserve_passes_only_heartbeats_and_commands(line, station, vehicle):
    line.add(vehicle.attitude(), vehicle.parameter(), station.stick())
    vital = line.add(station.command(), vehicle.heartbeat())
    assert sorted(line.take(least=Need.ESSENTIAL)) == sorted(vital)


@pytest.mark.parametrize(
    ("make", "lifetime"), [(Speaker.command, 2), (Speaker.write, 2), (Speaker.heartbeat, 2), (Speaker.stick, 1)]
)
def test_what_would_be_too_old_is_not_sent(line, station, make, lifetime):
    sent = line.add(make(station))
    assert line.take(lifetime - 0.01) == sent
    line.add(make(station))
    assert line.take(lifetime + 0.01) == []


def test_signed_frames_keep_their_order_and_only_telemetry_and_parameters_are_dropped(line):
    rng, vehicle = random.Random(2), Speaker(1, 1, signed=True)
    sent, taken = [], []
    for step in range(400):
        makers = [vehicle.attitude, vehicle.vibration] * 5 + [vehicle.parameter, vehicle.heartbeat, vehicle.ack]
        sent += line.add(*(rng.choice(makers)() for _ in range(5)), at=step / 20)
        taken += line.take(step / 20, count=2)
    taken += line.take(20)
    arrived = set(taken)
    assert taken == [frame for frame in sent if frame in arrived]
    assert {message_id(frame) for frame in sent if frame not in arrived} == {22, 30, 241}


def test_a_burst_waits_whole(line, vehicle):
    sent = line.add(*(vehicle.vibration(time) for time in range(100)))
    assert line.take(0.9) == sent


def overload(line, makers, seconds=10):
    """Three times too much. Returns each frame taken, with its wait."""
    times, taken = {}, []
    for step in range(seconds * 10):
        times |= dict.fromkeys(line.add(*(make(step) for make in makers), at=step / 10), step / 10)
        taken += [(frame, step / 10 - times[frame]) for frame in line.take(step / 10, count=len(makers) // 3)]
    return taken


def test_under_overload_the_newest_state_goes_and_none_goes_backwards(line, vehicle):
    makers = [lambda step, name=name: vehicle.value(b"v%d" % name, step) for name in range(11)] + [vehicle.attitude]
    taken = overload(line, makers)
    assert max(wait for _, wait in taken[len(taken) // 2 :]) < 0.45
    streams = {}
    for frame, _ in taken:
        step = int.from_bytes(kinds.payload(frame)[: 4 if frame[7] == 30 else 8][-4:], "little")
        streams.setdefault(Entry(frame, 0, uplink=False).stream, []).append(step)
    assert len(streams) == 12
    assert all(steps == sorted(set(steps)) and len(steps) > 10 for steps in streams.values())


def test_a_message_of_unknown_meaning_is_never_replaced(line, vehicle):
    sent = line.add(*(vehicle.unknown() for _ in range(50)))
    assert line.take(4.9) == sent


def test_transfers_and_telemetry_share_equally(line, vehicle):
    line.add(*(vehicle.parameter(index) for index in range(200)))
    line.add(*(vehicle.vibration(time) for time in range(200)), at=0.1)
    sizes = Counter()
    for frame in line.take(0.2, count=200):
        sizes[message_id(frame)] += len(frame)
    assert sizes[22] == pytest.approx(sizes[241], rel=0.05)


def test_thousands_of_senders_and_ids_fill_no_more_than_the_limits(line):
    rng = random.Random(3)
    for _ in range(60_000):
        message = rng.choice([0, 22, 30, 69, 76, rng.randrange(1 << 24)]).to_bytes(3, "little")
        signed = rng.random() < 0.3
        line.add(bytes([0xFD, 4, signed, 0, 0]) + rng.randbytes(2) + message + rng.randbytes(6 + 13 * signed))
    assert line.queue.frames <= limits.MAX_QUEUED_FRAMES
    assert len(line.take()) + line.dropped.total() == 60_000
    assert (line.queue.frames, line.queue.size, line.queue._streams, line.queue._vital) == (0, 0, {}, {})
