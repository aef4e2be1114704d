import random

import pytest

from mavsec.link.handshake import fragments
from mavsec.link.limits import MAX_RECORD, REPLAY_WINDOW
from mavsec.link.medium import framing
from mavsec.link.path.counter import Header, ReplayWindow, SendCounter
from mavsec.link.path.record import Ack, Body, Feature, Receipt, Setup
from mavsec.link.wire import ProtocolViolation


def read(data, rng=None):
    deframer, found, at = framing.Deframer(), [], 0
    while at < len(data):
        step = rng.randint(1, 40) if rng else len(data)
        found += [arrival.unit for arrival in deframer.feed(data[at : at + step], 0)]
        at += step
    return found


def test_known_framing():
    assert framing.stuff(b"\x11\x22\x00\x33") == b"\x00\x03\x11\x22\x02\x33\x00"


@pytest.mark.parametrize("byte", [0, 1, None])
def test_every_length_crosses_and_fits_its_stated_size(byte):
    rng = random.Random(1)
    for size in range(4, MAX_RECORD + 1):
        length = framing.capacity(size)
        record = rng.randbytes(length) if byte is None else bytes([byte]) * length
        assert len(framing.stuff(record)) <= size
        assert read(framing.stuff(record) + bytes(5), rng) == [record]


def test_damage_costs_only_the_record_that_it_hits():
    rng = random.Random(2)
    for _ in range(2000):
        before, victim, after = (rng.randbytes(rng.randint(19, 80)) for _ in range(3))
        damaged = bytearray(framing.stuff(victim))
        at = rng.randrange(len(damaged) + 1)
        damaged[at : at + rng.choice([0, 1, 12])] = rng.randbytes(rng.choice([0, 1, 12, 600]))
        found = read(framing.stuff(before) + bytes(damaged) + framing.stuff(after), rng)
        assert (found[0], found[-1]) == (before, after)


def test_an_endless_record_is_refused_and_not_kept():
    deframer = framing.Deframer()
    for _ in range(100):
        assert deframer.feed(b"\x01" * 10_000, 0) == []
    assert len(deframer._partial) <= MAX_RECORD + 1
    assert [arrival.unit for arrival in deframer.feed(framing.stuff(b"next"), 0)] == [None, b"next"]


def test_the_window_passes_each_counter_once():
    rng, window, seen = random.Random(3), ReplayWindow(), set()
    for _ in range(20_000):
        counter = max(0, window.highest + rng.choice([1, 1, 1, 2, 0, -1, -REPLAY_WINDOW + 1, -REPLAY_WINDOW, 1500]))
        assert window.expand(Header.read((0x1000 | counter % 2048).to_bytes(2))) == counter
        expected = counter not in seen and window.highest - counter < REPLAY_WINDOW
        assert window.accept(counter) == expected
        seen.add(counter)


def test_the_header_grows_when_the_peer_may_have_missed_too_much():
    counter, window = SendCounter(), ReplayWindow()
    for number in range(70_000):
        taken, header = counter.take(1, 0.0)
        assert (taken, window.expand(Header.read(header))) == (number, number)
    assert len(header) == 4
    counter.acknowledged = number
    assert len(counter.take(1, 0.0)[1]) == 2


def test_known_bodies():
    body = Body(Ack(0x10203, [(5, 9), (200, 201)], True), ends_turn=True, elicits=False, offset=0x0405, data=b"ab")
    assert body.encode(1).hex() == "55" + "0302" + "0504" + "bf0101" + "0504" + "6162"
    body.receipt, body.datagram = Receipt(7, 300, 2), b"xyz"
    assert body.encode(2).hex() == "f5" + "0302" + "05" + "0504bf0101" + "07ac0202" + "0378797a" + "0504" + "6162"


@pytest.mark.parametrize("size", [0, 12, 13, 14, 90])
@pytest.mark.parametrize("data", [b"", b"\0\1\0"])
@pytest.mark.parametrize(
    ("version", "more"),
    [(1, {}), (1, {"setup": Setup(2, Feature.CODEC, 1)}), (2, {}), (2, {"datagram": b"\0\1", "twin": True})],
)
def test_a_body_is_filled_to_size_and_read_back(size, data, version, more):
    body = Body(Ack(7, [(1, 2), (300, 400)], False), False, True, 9 if data else 0, data, **more)
    assert len(body.encode(version, size)) == max(size, len(body.encode(version)))
    assert Body.decode(version, body.encode(version, size)) == body


@pytest.mark.parametrize("version", [1, 2])
def test_random_bodies_are_read_or_refused(version):
    rng, outcomes = random.Random(4), set()
    for _ in range(20_000):
        try:
            body = Body.decode(version, rng.randbytes(rng.randint(0, 24)))
        except ProtocolViolation:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert Body.decode(version, body.encode(version)) == body
    assert outcomes == {"read", "refused"}


def test_a_sik_finds_no_frame_within_a_masked_record():
    rng = random.Random(6)
    for size in range(19, framing.MAX_MASKED - framing.MASKED_OVERHEAD + 1):
        for values in (range(256), b"\0\xfd\xfe"):
            for record in (bytes(rng.choices(values, k=size)), bytes(rng.sample(range(256), size))):
                assert read(framing.mask(record) * 2, rng) == [record] * 2
                assert not {0xFD, 0xFE} & set(framing.mask(record))


def test_fragments_add_up_over_repeats_and_a_damaged_one_is_replaced():
    message, assembler = random.Random(5).randbytes(117), fragments.Assembler()
    first, second, third, fourth = fragments.cut(message)
    assert [assembler.add(piece) for piece in (fourth, first, second[:-1] + b"?", third)] == [None] * 4
    assert assembler.add(second) == message
