"""A log comes out of its coding exactly as it went in."""

import random

import pytest

from mavsec.management.exchange import FarError, Message
from mavsec.management.log_stream import Receiver, Sender
from tests.gateway.management.logs import flight_log


def parts_of(log, offset, rng):
    sender, parts = Sender(lambda at, size: log[at : at + size], offset, len(log)), []
    while (part := sender.next(rng.choice((0, 300, 5000, 32_768)))).data:
        parts.append(Message.unpack(part.pack()))
    return parts


@pytest.mark.parametrize("seed", range(8))
def test_any_file_from_any_offset_in_any_order(seed):
    rng, log = random.Random(seed), bytearray(flight_log(20, seed))
    for _ in range(seed):  # damage, and stamps that leap either way
        at = rng.randrange(len(log))
        log[at : at + rng.randrange(50)] = rng.choice((rng.randbytes(rng.randrange(900)), b"\xff" * 9, b"\xfd" * 400))
    offset = rng.choice((0, rng.randrange(5000)))
    parts, receiver = parts_of(bytes(log), offset, rng), Receiver(offset)
    rng.shuffle(parts)
    assert b"".join(data for part in parts for data in receiver.take(part)) == log[offset:]


def test_a_log_shrinks_even_from_the_middle_of_an_entry_and_a_sealed_one_barely_grows():
    rng = random.Random(1)
    for log, most in ((flight_log(120), 0.3), (rng.randbytes(200_000), 1.02)):
        assert sum(len(part.pack()) for part in parts_of(log, 5, rng)) < most * len(log)


def test_no_part_from_a_vehicle_breaks_the_receiver():
    rng, log = random.Random(1), flight_log(3)
    good = Sender(lambda at, size: log[at : at + size], 0, len(log)).next(5000)
    changes = [{"sizes": sizes} for sizes in ([], ["1"], [-1, 5], [10**30], [good.fields["sizes"][0]], None)]
    parts = [Message(good.fields | change, good.data) for change in (*changes, {"offset": 1}, {"number": -1})]
    for part in (*parts, *(Message(good.fields, rng.randbytes(len(good.data))) for _ in range(50))):
        with pytest.raises(FarError):
            list(Receiver(0).take(part))
