import random

import pytest

from mavsec.link.limits import MAX_RANGES, NEVER, STREAM_WINDOW
from mavsec.link.path.record import Ack, Body
from mavsec.link.session.stream import Incoming, Outgoing
from mavsec.link.wire import ProtocolViolation

WINDOW = STREAM_WINDOW[2]


@pytest.mark.parametrize("seed", range(4))
def test_the_stream_arrives_whole_through_loss_and_changing_record_sizes(seed):
    rng, sender, receiver = random.Random(seed), Outgoing(WINDOW), Incoming(WINDOW)
    data, arrived, now = rng.randbytes(150_000), bytearray(), 0
    sender.write(data)
    while sender.outstanding:
        now += 1
        assert now < 20_000
        if not sender.ready:
            sender.repeat(100)
        for _ in range(rng.randint(1, 12)):
            if sender.ready:
                segment, piece = sender.take(rng.randint(1, 480), overlap=rng.choice([0, 0, 2]))
                segment.left_at = now
                if rng.random() > 0.3:
                    arrived += receiver.add(segment.start % 65536, piece)
        if rng.random() > 0.3:
            sender.acknowledge(Body.decode(2, Body(receiver.ack(rng.randint(0, 7))).encode(2)).ack, now)
    assert arrived == data


def test_only_what_was_lost_is_sent_again():
    sender, receiver = Outgoing(WINDOW), Incoming(WINDOW)
    sender.write(bytes(range(50)))
    for number in range(5):
        segment, piece = sender.take(10)
        segment.left_at = number
        if number != 2:
            receiver.add(segment.start, piece)
    sender.acknowledge(receiver.ack(7), settled=-NEVER)
    assert sender.take(100)[1] == bytes(range(20, 30))
    assert not sender.ready


def test_an_acknowledgement_of_unsent_data_is_a_violation():
    with pytest.raises(ProtocolViolation):
        Outgoing(WINDOW).acknowledge(Ack(1, [], False), 0)


def test_reassembly_is_bounded():
    receiver = Incoming(WINDOW)
    for offset in range(1, WINDOW, 2):
        receiver.add(offset, b"x")
    assert len(receiver.ack(10_000).ranges) == MAX_RANGES
    with pytest.raises(ProtocolViolation):
        receiver.add(WINDOW - 1, b"xx")
