"""What a pilot sees of a board: its frames, its light, and how it takes a bad day."""

import random

import pytest

from mavsec.board import provision
from mavsec.keys import make_pair
from mavsec.radios import MODELS
from rfbench import logs
from rfbench.board.process import Cause, Flags
from rfbench.frames import Talker, decode, message_id, sender
from rfbench.sim import RadioPair
from tests.board.rig import BROKEN, KINDS, LINKED, NO_KEYS, SEARCHING, WRONG_PEER, long

PAIRS = [
    ("host", "pi"),
    ("pi", "host"),
    ("host", "host"),
    pytest.param("rp2350", "pi", marks=long),
    pytest.param("pi", "rp2350", marks=long),
    pytest.param("rp2350", "rp2350", marks=long),
]


def texts(count, per_second, side="air"):
    """Frames that the link neither replaces nor merges."""
    talker = Talker(1 if side == "air" else 255, 7)
    for number in range(count):
        talker.say.statustext_send(6, f"text {number}".encode())
    return [logs.Send(at / per_second, side, frame) for at, frame in enumerate(talker.take())]


def arrived(end):
    return [frame for frame in end.frames if sender(frame)[1] == 7]


def frames_of(sends):
    return [send.frame for send in sends]


@pytest.mark.parametrize(("air", "ground"), PAIRS)
def test_a_real_log_crosses_byte_for_byte_through_rekeys(bench, shared, air, ground):
    b = bench(air, ground, baud=115_200, rekey_seconds=5)
    assert b.links()
    b.beating = False
    b.run(1)
    before = len(b.ground.frames)
    sends = [x for x in logs.schedule(shared("logs/px4-v2.tlog"), 14, start=0.3) if x.side == "air"]
    b.play(sends)
    b.run(16)
    assert len(sends) > 400
    assert sorted(b.ground.frames[before:]) == sorted(frames_of(sends))
    for pi in [end for end, kind in ((b.air, air), (b.ground, ground)) if kind == "pi"]:
        status = pi.link.status(pi.now)
        assert status.handshakes == 1 and status.rekeys >= 2


@pytest.mark.parametrize(("air", "ground"), PAIRS)
def test_the_link_returns_after_a_fade_and_after_a_reset(bench, air, ground):
    b = bench(air, ground)
    assert b.links()
    b.radios.outage(8)
    b.run(8)
    assert b.links(5)
    for end in b.air, b.ground:
        end.board.reset(Cause.BROWNED_OUT) if hasattr(end, "board") else end.reboot()
        b.run(0.5)
        assert b.links(8)


@pytest.mark.parametrize("model", sorted(MODELS))
def test_it_serves_every_model_of_radio(bench, model):
    b = bench("host", "host", radios=RadioPair(model))
    assert b.links(240)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("baud", [19_200, 57_600, 115_200, 460_800, 921_600])
def test_it_finds_the_autopilots_baud_and_has_it_at_once_after_a_restart(bench, kind, baud):
    b = bench(kind, "pi", baud=baud)
    assert b.links(20)
    b.air.board.reset(Cause.BROWNED_OUT)
    b.run(0.2)
    assert b.air.board.figures.port_baud == pytest.approx(baud, rel=0.002)


def test_noise_never_takes_the_baud_from_an_armed_vehicle(bench):
    b, dice = bench("host", "pi"), random.Random(1)
    b.armed = True
    assert b.links()
    b.beating = False
    for _ in range(100):
        b.air.write(dice.randbytes(200))
        b.run(0.1)
        assert b.air.board.figures.port_baud == 57_600


@pytest.mark.parametrize("kind", KINDS)
def test_noise_on_either_line_costs_no_other_frame(bench, kind):
    b, dice = bench(kind, "pi", baud=115_200), random.Random(2)
    assert b.links()
    sends = texts(100, 20)
    b.play(sends)
    for at in range(50):
        b.clock.after(at / 10 + 0.025, lambda: b.air.write(b"\xfd\xff\0" + dice.randbytes(60)))
        b.clock.after(at / 10, lambda: b.radios.air.on_receive(dice.randbytes(40)))
    b.run(9)
    assert arrived(b.ground) == frames_of(sends)


@pytest.mark.parametrize("kind", KINDS)
def test_a_station_that_stops_reading_gets_nothing_stale_afterwards(bench, kind):
    b = bench("pi", kind)
    assert b.links()
    b.ground.board.flags &= ~Flags.STATION_READS
    b.play(stale := texts(150, 50))
    b.play(up := texts(10, 3, "ground"))
    b.run(5)
    b.ground.board.flags |= Flags.STATION_READS
    b.run(1)
    assert arrived(b.air) == frames_of(up)
    assert len(arrived(b.ground)) <= 2 and set(arrived(b.ground)) <= set(frames_of(stale))  # the packet that was ready
    b.ground.all_frames.clear()
    b.play(fresh := texts(20, 20))
    b.run(2)
    assert arrived(b.ground) == frames_of(fresh)


def test_radio_status_steers_the_autopilot_and_stops_when_the_vehicle_falls_silent(bench):
    b, dice, talker = bench("host", "host", baud=921_600), random.Random(3), Talker(1, 1)
    assert b.links()
    b.run(3)
    shown = decode(b.ground.reports[-1])
    assert decode(b.air.reports[-1]).txbuf == 100 and sender(b.ground.reports[-1]) == (51, 68) and shown.remrssi
    for at in range(3000):
        talker.say.highres_imu_send(at, *(dice.random() for _ in range(13)), 0)
    b.play(logs.Send(at / 400, "air", frame) for at, frame in enumerate(talker.take()))
    b.run(7)
    assert decode(b.air.reports[-1]).txbuf < 50
    b.beating = False
    b.run(8)
    count = len(b.ground.reports)
    b.run(3)
    assert len(b.ground.reports) == count


def test_a_radios_own_reports_do_not_cross(bench):
    b, talker = bench("host", "pi"), Talker(9, 9)
    assert b.links()
    talker.say.radio_status_send(1, 2, 3, 4, 5, 6, 7)
    b.air.write(*talker.take())
    b.run(2)
    assert {message_id(frame) for frame in b.ground.frames} == {0}


@pytest.mark.parametrize("kind", KINDS)
def test_the_light_tells_the_states_apart(bench, kind):
    b = bench(kind, "pi")
    b.radios.outage(3)
    assert b.light() == SEARCHING
    assert b.links() and b.light() == LINKED
    b.radios.outage(12)
    b.run(10)
    assert b.light() == SEARCHING
    b.nodes["air"] = b.nodes["air"].without(frozenset({b.nodes["ground"].certificate.node_id}))
    b.air.board.drop(b.file("air"))
    assert not b.links(6) and b.light() == WRONG_PEER
    b.nodes["air"] = make_pair()[0]
    b.air.board.drop(b.file("air"))
    assert not b.links(12) and b.light() == WRONG_PEER
    b.air.board.drop(provision.FIRMWARE.read_bytes())
    b.run(0.2)
    assert b.light() == NO_KEYS


@pytest.mark.parametrize("kind", KINDS)
def test_a_generator_that_fails_its_test_stops_the_handshake(bench, kind):
    b, sent = bench(kind, "pi"), []
    b.radios.air.taps.append(sent.append)
    b.air.board.flags |= Flags.NOISE_STUCK
    assert not b.links(4) and b.light() == BROKEN and not any(packet.data for packet in sent)
    b.air.board.flags &= ~Flags.NOISE_STUCK
    assert b.links()
    b.air.board.flags |= Flags.NOISE_STUCK
    b.ground.reboot()
    b.run(1)
    assert not b.links(10) and b.light() == BROKEN
    b.air.board.flags &= ~Flags.NOISE_STUCK
    assert b.links(20)


@pytest.mark.parametrize("kind", KINDS)
def test_no_hello_repeats_across_resets_and_flashings_even_if_the_noise_does(bench, kind):
    b = bench(kind, "pi")
    board, file, hellos = b.air.board, b.file("air"), []
    for again in [lambda: board.drop(file), board.reset] * 3:
        again()
        hellos.append(board.step(0, 0.4, b"", b"")[0][:40])
    assert all(len(hello) == 40 for hello in hellos)
    assert len({hello[8:24] for hello in hellos}) == len(hellos)
