"""Whatever goes in comes out, to the byte."""

import random
import struct

import pytest

from mavsec.codec import MAX_FRAMES, MAX_OVERHEAD, Decoder, Encoder
from rfbench import logs
from rfbench.frames import mavlink, message_id
from tests.gateway.codec.support import UNKNOWN_ID, block_of, frame, round_trip


@pytest.mark.parametrize(
    ("name", "ceiling"),
    [
        ("copter-v1-dronekit", 0.17),
        ("px4-v2", 0.11),
        ("copter-v2-ground", 0.13),
        ("sub-v2", 0.165),
        ("sitl-copter-v2", 0.13),
        ("sitl-copter-v2-signed", 0.225),
    ],
)
def test_logs(shared, name, ceiling):
    assert round_trip([entry.frame for entry in logs.read(shared(f"logs/{name}.tlog"))]) < ceiling


def test_a_parameter_download_shrinks_to_a_tenth(shared):
    entries = logs.read(shared("logs/sitl-copter-v2.tlog"))
    assert round_trip([entry.frame for entry in entries if message_id(entry.frame) == 22][:1364]) < 0.11


@pytest.mark.parametrize(("name", "ceiling"), [("copter-v1-dronekit", 0.35), ("copter-v2-ground", 0.31)])
def test_a_cold_start_on_a_real_log_is_cheap(shared, name, ceiling):
    """Without the prior, these take 0.38 and 0.36."""
    frames = [send.frame for send in logs.crossing(logs.read(shared(f"logs/{name}.tlog"))) if send.side == "air"]
    ratios = [round_trip(frames[start : start + 48], 48) for start in range(6000, 36000, 2500)]
    assert sum(ratios) / len(ratios) < ceiling


@pytest.mark.parametrize("per_block", [1, 2, 7, MAX_FRAMES])
def test_simulated_flight(telemetry, per_block):
    assert round_trip(telemetry, per_block) < 0.5


def test_frames_reordered_dropped_and_doubled(telemetry):
    rng = random.Random(1)
    kept = [(place + rng.gauss(0, 5), each) for place, each in enumerate(telemetry) for _ in range(rng.randrange(3))]
    assert round_trip([each for _, each in sorted(kept)]) < 0.5


def test_every_defined_message_at_any_length():
    rng = random.Random(2)
    frames = []
    for number, kind in mavlink.mavlink_map.items():
        size = kind.unpacker.size
        for length in (size, size, size, 0, 1, rng.randrange(size + 1), min(size + 5, 255), 255, size):
            payload = bytes(rng.choice([0, 0, 0, 1, 255, rng.randrange(256)]) for _ in range(length))
            frames.append(frame(number, payload, len(frames), v2=number > 255 or rng.random() < 0.7))
    assert round_trip(frames) < 0.9  # so these blocks were coded, not merely stored


def test_floats_of_every_class():
    rng = random.Random(3)
    edges = [0, 1, 0x007FFFFF, 0x00800000, 0x2C800000, 0x3F800000, 0x49FFFFFF, 0x4A000000, 0x7F800000, 0x7FC00001]
    edges += [bits | 1 << 31 for bits in edges]
    pairs = [bits for before in edges for after in edges for bits in (before, after)]
    frames = [
        frame(30, struct.pack("<7I", n, *[bits] * 3, *rng.choices(edges, k=3)), n) for n, bits in enumerate(pairs)
    ]
    assert round_trip(frames) < 0.9


def test_integers_at_their_limits():
    edges = [0, 1, 2**31, 2**32 - 1, 2**53 - 1, 2**53, 2**63, 2**64 - 2**53, 2**64 - 2**53 + 1, 2**64 - 1]
    pairs = [value for before in edges for after in edges for value in (before, after)]
    frames = [frame(111, struct.pack("<QQ", value, value), n) for n, value in enumerate(pairs)]
    frames += [frame(2, struct.pack("<QI", value, value % 2**32), n) for n, value in enumerate(pairs)]
    assert round_trip(frames) < 0.9


def test_odd_headers_checksums_and_signatures():
    rng = random.Random(4)
    frames = []
    for n in range(1000):
        signature = rng.choice([b"", bytes(13), rng.randbytes(13)])
        flags = rng.choice([0, 0, 0x82]), rng.choice([0, 0, 255])
        message = rng.choice([0, UNKNOWN_ID, 2**24 - 1])
        whole = frame(message, bytes(40), n, seed=rng.choice([None, 0, n % 256]), flags=flags, signature=signature)
        frames.append(whole if n % 5 else whole[:50] + rng.randbytes(2) + whole[52:])
    assert round_trip(frames) < 0.9


def test_a_frame_that_grew_is_stored_and_still_learned(telemetry):
    encoder, decoder = Encoder(), Decoder()
    noise = frame(UNKNOWN_ID, random.Random(5).randbytes(255))
    block = block_of(encoder, [noise])
    assert len(block) <= len(noise) + MAX_OVERHEAD
    assert decoder.decode(block) == [noise]
    again = block_of(encoder, [noise, *telemetry[:9]])
    assert len(again) < len(noise)
    assert decoder.decode(again) == [noise, *telemetry[:9]]


def test_without_compression_a_block_is_its_frames_and_a_check(telemetry):
    encoder = Encoder(compress=False)
    assert encoder.add(telemetry[0]) == len(telemetry[0])
    assert block_of(encoder, telemetry[1:9])[:-2] == b"".join(telemetry[:9])
    assert round_trip(telemetry, compress=False) > 1


def test_an_empty_block_is_empty():
    encoder = Encoder()
    assert (encoder.size, encoder.finish(), Decoder().decode(b"")) == (0, b"", [])


def test_costs_add_up_to_the_block(telemetry):
    encoder = Encoder()
    costs = sum(encoder.add(each) for each in telemetry[:200])
    assert 2 <= len(encoder.finish()) - costs <= 4
