import itertools
import random

from mavsec.link.medium import erasure, framing, shards


def collect(data):
    arrivals = map(shards.Collector().add, framing.Deframer().feed(data, 0))
    return [arrival for arrival in arrivals if arrival]


def test_known_parity():
    # 1/2 is 8e and 1/3 is f4 in this field.
    assert erasure.parity([b"\1\0\2", b"\0\1\3"], 2) == bytes([0x8E, 0xF4, 0x01 ^ 0x01])


def test_any_enough_shards_give_the_data_back():
    data = [random.Random(index).randbytes(8) for index in range(4)]
    everything = dict(enumerate(data + [erasure.parity(data, number) for number in range(4, 9)]))
    for chosen in itertools.combinations(everything, 4):
        assert erasure.recover({number: everything[number] for number in chosen}, 4) == data


def test_a_record_survives_as_many_lost_packets_as_it_has_parity_and_no_more():
    rng = random.Random(1)
    for group in range(300):
        packet = rng.choice([12, 24, 48])
        record = rng.choice([rng.randbytes, bytes])(rng.randint(19, 170))
        count = shards.needed(len(record), packet)
        total = rng.randint(count, shards.MAX_WIDE)
        line = shards.spread(record, group, packet, total)
        assert len(line) == total * packet
        kept = [line[at * packet :][:packet] for at in sorted(rng.sample(range(total), count))]
        assert [arrival.unit for arrival in collect(b"".join(kept))] == [record]
        assert [arrival.unit for arrival in collect(line)] == [record]
        assert collect(b"".join(kept[1:])) == []


def test_a_broken_group_does_not_spoil_the_next():
    first, second = (shards.spread(bytes([name]) * 30, 0, 12, 6) for name in (1, 2))
    assert [arrival.unit for arrival in collect(first[48:] + second)] == [b"\2" * 30]
