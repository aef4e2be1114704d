"""What the link carries, in virtual time."""

from random import Random
from statistics import median

import pytest

from bench import peers
from mavsec._engine import ffi
from mavsec.ciphers import NAMES, software
from mavsec.link import Link
from mavsec.radios import MODELS
from rfbench.audit import ATTITUDE, HEARTBEAT, POSITION, Audit
from rfbench.frames import message_id
from rfbench.logs import schedule
from rfbench.sim import Faults, RadioPair
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, late, linked, pieces, radios, record_air, status, unlinked

LOGS = ["copter-v1-dronekit", "px4-v2", "copter-v2-ground", "sub-v2"]


@pytest.fixture(params=["simulated", *LOGS])
def source(request, shared):
    if request.param == "simulated":
        return lambda rate: traffic(25, rate)
    return lambda rate: schedule(shared(f"logs/{request.param}.tlog"), 25, rate, start=0.4)


def fly(pair, load, source=lambda rate: traffic(25, rate)):
    audit = Audit(pair)
    if load:
        audit.play(source(load * pair.radios.profile.rate))
    figures = audit.measure(20)
    assert audit.violations == []
    assert figures.commands_answered == 1
    assert figures.heartbeat_gap < 3
    assert figures.stick_wait_p95 < 1
    return figures


@pytest.mark.parametrize(("load", "packet_size"), [(2.5, 12), (2, 48)])
def test_capacity(source, load, packet_size):
    figures = fly(linked(on=radios(9600, packet_size=packet_size)), load, source)
    assert figures.delivered >= 0.99
    assert figures.delay_p95 < 1


def test_overload(source):
    figures = fly(linked(9600), 6, source)
    assert figures.command_p90 < 1
    assert figures.attitude_age_p95 < 1


@pytest.mark.parametrize("loss", [0.05, 0.2])
def test_lossy(source, loss):
    figures = fly(linked(57600, loss), 0.4, source)
    assert figures.delivered >= 0.99
    assert figures.delay_p95 < 0.5


@pytest.mark.parametrize("cipher", NAMES)
@pytest.mark.parametrize("compression", [True, False])
def test_every_cipher_carries_all_and_shows_nothing(cipher, compression):
    pair = linked(cipher=cipher, compression=compression)
    heard, sends = record_air(pair), traffic(25)
    assert fly(pair, 0.15, lambda rate: sends).delivered == 1
    assert not any(frame[10:22] in heard["air"] for _, _, frame in sends if len(set(frame[10:22])) > 9)
    assert (status(pair.air).sent.line_bytes > status(pair.air).sent.frame_bytes) != compression


def test_the_ends_take_turns():
    pair = linked()
    before = pair.radios.air.counters.collided
    fly(pair, 1)
    assert pair.radios.air.counters.collided - before < 0.01 * pair.radios.air.counters.packets


def test_turns_that_cross_without_colliding_count_as_no_loss():
    pair = linked(9600)
    for _ in range(10):
        pair.run(1)
        pair.air.send(Speaker(1, 1).heartbeat())
        pair.run(0.005)
        pair.ground.send(Speaker().heartbeat())
    pair.run(0.5)
    assert len(pair.air.frames) == len(pair.ground.frames) == 10
    assert status(pair.air).sent.loss == status(pair.ground).sent.loss == 0


@pytest.mark.parametrize("cipher", NAMES)
def test_padding_takes_the_timeout_out_of_the_round_trip(cipher):
    padded, bare = linked(cipher=cipher), linked(cipher=cipher, padding=False)
    assert fly(padded, 0).command_p50 < 0.025
    assert padded.radios.air.counters.timeouts == padded.radios.ground.counters.timeouts == 0
    assert 0.1 < fly(bare, 0).command_p50 < 0.4


def test_padding_only_ends_a_turn():
    pair = linked(9600)
    heard = record_air(pair)
    fly(pair, 6)
    assert sum(map(len, pieces(heard["air"]))) > 0.97 * len(heard["air"])


def test_padding_finds_the_boundary_again_after_a_stray_byte():
    pair, vehicle = linked(), Speaker(1, 1)
    pair.clock.after(1, lambda: pair.radios.air.write(b"\0"))
    pair.clock.every(0.005, lambda: pair.air.send(vehicle.unknown()))  # the line never rests by itself
    pair.run(15)
    before = status(pair.air).retransmissions
    pair.run(15)
    assert 0 < before == status(pair.air).retransmissions
    assert len(pair.ground.frames) > 5800


def test_a_quiet_link_stays_off_the_air():
    pair = linked()
    heard = record_air(pair)
    pair.run(100)
    assert status(pair.air).state == "up"
    assert len(heard["air"]) + len(heard["ground"]) <= 100 * 15


@pytest.mark.parametrize("baud", [9600, 115200])
def test_nothing_queues_in_the_tty(baud):
    pair, backlogs = linked(baud), []
    write = pair.radios.air.write
    pair.radios.air.write = lambda data: backlogs.append(pair.radios.air.backlog) or write(data)
    fly(pair, 8 if baud == 9600 else 2)
    assert max(backlogs) <= 0.012 * baud / 10 + 1


def test_record_size_follows_the_loss():
    def longest(loss):
        pair = linked(57600, loss, compression=False)
        pair.clock.after(5, lambda: heard.update(record_air(pair)))
        Audit(pair).play(traffic(10, 6000))
        pair.run(10)
        sizes = sorted(map(len, pieces(heard["air"])))
        return sizes[len(sizes) * 9 // 10]

    heard = {}
    assert longest(0) > longest(0.01) > longest(0.05)


def test_parity_comes_with_heavy_loss_and_goes_with_it():
    pair = linked(57600, 0.2)
    heard = record_air(pair)
    Audit(pair).play(traffic(50))
    for loss, longest in ((0.2, range(14)), (0, range(50, 505))):
        pair.radios.faults.loss = loss
        pair.run(22)
        heard["air"].clear()
        pair.run(2)
        assert max(map(len, pieces(heard["air"]))) in longest


def test_incompressible_frames_cross_with_little_overhead():
    pair, vehicle = linked(9600), Speaker(1, 1)
    sent = [vehicle.unknown(size % 256, 70_000 + size) for size in range(0, 500, 13)]
    before = pair.radios.air.counters.line_bytes
    for number, frame in enumerate(sent):
        pair.clock.after(number / 10, lambda frame=frame: pair.air.send(frame))
    pair.run(10)
    assert pair.ground.frames == sent
    assert pair.radios.air.counters.line_bytes - before < 1.3 * sum(map(len, sent))  # full records alone cost 1.15


def test_bytes_that_come_in_bursts_as_from_a_usb_adapter_cost_few_collisions():
    pair = linked(57600)
    pair.radios.air.output.read_interval = pair.radios.ground.output.read_interval = 0.016
    assert fly(pair, 1).delivered == 1
    assert pair.radios.air.counters.collided < 0.02 * pair.radios.air.counters.packets


@pytest.mark.parametrize("model", ["srf", "serial"])
@pytest.mark.parametrize("delay", [0.003, 0.04])
def test_a_cipher_that_answers_late_loses_nothing(model, delay):
    pair = unlinked(on=radios(57600, model=model))

    class Device:
        def __init__(self, key):
            self.inner = software(pair.settings.cipher)(key)
            self.capacity = self.inner.capacity

        def seal(self, *args):
            return late(pair.clock, delay, self.inner.seal(*args))

        def open(self, *args):
            return late(pair.clock, delay, self.inner.open(*args))

    pair.air.boot = lambda end: Link(
        pair.settings, pair.nodes[0], cipher=Device, random=Random(1).randbytes, wake=end.wake
    )
    pair.air.reboot()
    pair.run(0.01)
    assert pair.connect()
    assert fly(pair, 0.4).delivered == 1
    assert status(pair.air).retransmissions < 0.15 * status(pair.air).sent.records


@pytest.mark.parametrize(("loss", "load", "share"), [(0, 2, 0.99), (0.02, 1, 0.97), (0.1, 1, 0.8)])
def test_a_radio_with_slots_of_its_own(loss, load, share):
    """Fresh state does not wait for a repair, so under loss some older state is overtaken or given up."""
    figures = fly(linked(on=radios(57600, loss, model="sik")), load)
    assert figures.delivered >= share
    assert figures.delay_p95 < 1


@pytest.mark.parametrize("limit", [{"rekey_seconds": 1}, {"rekey_records": 40}])
@pytest.mark.parametrize("side", ["air", "ground"])
@pytest.mark.parametrize("loss", [0, 0.1])
def test_a_rekey_under_load_loses_nothing(limit, side, loss):
    never = {"rekey_seconds": 1e9, "rekey_records": 10**9}
    air, ground = (never | limit, never) if side == "air" else (never, never | limit)
    pair = linked(57600, loss, ground=ground, **air)
    assert fly(pair, 0.4).delivered == 1
    assert min(status(pair.air).rekeys, status(pair.ground).rekeys) >= 10
    assert status(pair.air).handshakes == 1


def test_a_rekey_leaves_no_old_key():
    pair, used = unlinked(rekey_seconds=5), []
    for end, node in zip((pair.air, pair.ground), pair.nodes, strict=True):
        end.link = Link(pair.settings, node, cipher=lambda key: used.append(key) or software(NAMES[0])(key))
    pair.run(3)
    old = set(used)

    def held():
        return {key for key in old for end in (pair.air, pair.ground) if key in ffi.buffer(end.link._memory)[:]}

    assert len(old) == 2 and held() == old
    pair.run(5)
    assert status(pair.air).rekeys == 1 and not held()


def test_status_tells_load_loss_and_cost():
    pair = linked(9600, 0.01)
    Audit(pair).play(traffic(30, 6000))
    pair.run(25)
    air, ground = status(pair.air), status(pair.ground)
    assert air.utilisation > 1.15
    assert air.txbuf < 20
    assert ground.txbuf == 100
    assert air.retransmissions > 0
    assert air.sent.line_rate == pytest.approx(ground.received.line_rate, rel=0.2)
    assert air.air_time == pytest.approx(air.sent.line_rate / 12 * 0.0008, rel=0.05)
    assert 0.05 < air.queue_delay < 1
    assert 0.03 < air.round_trip < 0.3
    assert sum(cost.frames for cost in air.costs) == air.sent.frames
    assert air.costs[0].coded_bytes == max(cost.coded_bytes for cost in air.costs)


def test_a_frame_that_asks_for_no_poll_moves_no_deadline():
    pair, skipped = linked(), []

    def send(frame):
        link, now = pair.air.link, pair.air.now
        before = link.poll(now)
        pair.radios.air.write(before.data)
        if not link.send(frame, now):
            skipped.append(link.poll(now) == before._replace(data=b"", frames=[], events=[]))
        pair.air.wake()

    for at, _, frame in traffic(3, 40_000):
        pair.clock.after(at, lambda frame=frame: send(frame))
    pair.run(4)
    assert len(skipped) > 1000
    assert all(skipped)


def test_the_parts_of_a_record_need_no_poll():
    pair = linked(115_200)
    link, answers = pair.ground.link, []
    receive = link.receive
    link.receive = lambda *heard: answers.append(receive(*heard)) or answers[-1]
    before = status(pair.ground).received.records
    assert fly(pair, 0.3).delivered == 1
    records = status(pair.ground).received.records - before
    assert records <= sum(answers) < 1.5 * records < len(answers) / 2


@pytest.mark.parametrize("rate", [14_500, 16_000])
@pytest.mark.parametrize("seed", range(3))
def test_a_sik_that_was_nearly_full_for_a_moment_is_not_left_idle(rate, seed):
    """It loses packets then, so some frames wait for a repair, and a beacon may overtake those of its own kinds."""
    fates = peers.Trial(peers.MAVSEC, peers.SIK.radios(seed)).play(peers.offer("", rate)[:4000])
    missed = [fate for fate in fates if fate.side == "air" and (fate.delay is None or fate.delay >= 1.5)]
    assert {message_id(fate.frame) for fate in missed} <= {HEARTBEAT, ATTITUDE, POSITION} and len(missed) < 100


@pytest.mark.parametrize(("on", "most"), [(peers.SRF, 0.102), (peers.FAST_SRF, 0.010)])
def test_an_idle_srf_carries_a_command_and_its_answer_in_three_packets_each(on, most):
    assert peers.delays(on, peers.MAVSEC, 0)[0] <= most


@pytest.mark.parametrize("seed", range(3))
def test_a_rate_that_a_stall_has_cut_comes_back_under_a_light_load(seed):
    pair = linked(on=RadioPair("sik", MODELS["sik"].profile(air_rate=24_000), seed=seed))
    Audit(pair, seed).play(traffic(60, 300))
    pair.run(15)
    before = status(pair.air).capacity
    pair.radios.faults = Faults(delay=0.6)
    pair.run(1)
    pair.radios.faults = Faults()
    pair.run(25)
    assert status(pair.air).capacity > 0.6 * before


@pytest.mark.parametrize("rate", [14_000, 16_000, 18_000])
def test_a_sik_that_must_borrow_time_repairs_what_that_loses_before_it_is_asked(rate):
    fates = peers.Trial(peers.MAVSEC, peers.SIK.radios(0)).play(peers.offer("", rate))
    in_time = [fate.delay is not None and fate.delay < 1 for fate in fates if fate.time > peers.WARM_UP]
    assert sum(in_time) > 0.95 * len(in_time)
    assert all(fate.delay is not None for fate in fates if fate.time > peers.WARM_UP and fate.side == "air")


def test_a_beacon_holds_only_what_differs_from_a_frame_that_the_peer_keeps():
    pair, vehicle, sent = linked(on=radios(57_600, model="sik")), Speaker(1, 1), set()

    def report():
        ms = int(pair.now * 1000)
        frame = vehicle.say("global_position_int", ms, 473977420 + ms, 85455940 - ms, 500000, 20000, 300, 7, -9, 9000)
        sent.add(frame)
        pair.air.send(frame)

    pair.clock.every(0.25, report)
    pair.run(600)  # in which every name of a reference has come round
    pair.radios.faults, heard = Faults(loss=0.7), record_air(pair)
    pair.run(20)
    beacons = [len(piece) for piece in pieces(heard["air"]) if (piece[2] - piece[1]) & 0xCC == 0x0C]  # short, no ack
    assert len(beacons) > 10 and median(beacons) <= 50
    assert set(pair.ground.frames) <= sent and not status(pair.ground).refused.get("nonsense")
