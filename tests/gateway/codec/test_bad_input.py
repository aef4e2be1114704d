"""Bad frames are refused, bad blocks give no frame, and nothing makes memory grow."""

import random

import psutil
import pytest

from mavsec.codec import MAX_FRAMES, CodecError, Decoder, Encoder
from tests.gateway.codec.support import UNKNOWN_ID, block_of, frame, round_trip

HEARTBEAT = frame(0, bytes(range(9)))
UNSIGNED_BUT_FLAGGED = HEARTBEAT[:2] + b"\1" + HEARTBEAT[3:]


@pytest.mark.parametrize(
    "junk", [b"", b"\xfd", HEARTBEAT[:-1], HEARTBEAT * 2, b"U" + HEARTBEAT[1:], UNSIGNED_BUT_FLAGGED]
)
def test_what_is_no_frame_is_refused_and_loses_nothing(junk):
    encoder = Encoder()
    encoder.add(HEARTBEAT)
    with pytest.raises(ValueError, match="not one whole MAVLink frame"):
        encoder.add(junk)
    assert Decoder().decode(encoder.finish()) == [HEARTBEAT]


@pytest.mark.parametrize("compress", [True, False])
def test_a_block_holds_its_limit_of_the_longest_frames_and_no_more(compress):
    rng, encoder = random.Random(1), Encoder(compress)
    frames = [frame(n, rng.randbytes(255), signature=rng.randbytes(13)) for n in range(MAX_FRAMES)]
    for each in frames:
        encoder.add(each)
    with pytest.raises(ValueError, match="at most 255 frames"):
        encoder.add(HEARTBEAT)
    assert Decoder().decode(encoder.finish()) == frames


@pytest.mark.parametrize("message", [110, 233, 331, UNKNOWN_ID])
@pytest.mark.parametrize("per_block", [1, 30])
def test_noise_grows_by_a_few_bytes_at_most(message, per_block):
    rng = random.Random(2)
    assert round_trip([frame(message, rng.randbytes(180), n) for n in range(120)], per_block) < 1.03


@pytest.mark.parametrize("compress", [True, False])
def test_a_damaged_block_gives_no_frame(telemetry, compress):
    block = block_of(Encoder(compress), telemetry[:4])
    flipped = [block[:at] + bytes([block[at] ^ 1 << at % 8]) + block[at + 1 :] for at in range(len(block))]
    for damaged in [*flipped, *(block[:end] for end in range(1, len(block))), block + b"\0", block * 1000]:
        try:
            frames = Decoder().decode(damaged)
        except CodecError:
            continue
        assert frames == telemetry[:4]  # the last coded byte has slack
        assert damaged[:-3] == block[:-3]


def test_a_decoder_out_of_step_refuses_from_then_on(telemetry):
    encoder, decoder = Encoder(), Decoder()
    first, skipped, third = (block_of(encoder, telemetry[start : start + 50]) for start in (0, 50, 100))
    assert decoder.decode(first) == telemetry[:50]
    for block in third, skipped, block_of(Encoder(compress=False), [HEARTBEAT]):
        with pytest.raises(CodecError):
            decoder.decode(block)


def test_thousands_of_senders_and_ids_take_bounded_memory(telemetry):
    rng, process = random.Random(3), psutil.Process()
    crowd = [
        frame(message, rng.randbytes(24), sender=sender)
        for message, sender in ((rng.choice([30, 246, rng.getrandbits(24)]), rng.randbytes(2)) for _ in range(5000))
        for _ in range(2)
    ]
    before = process.memory_info().rss
    encoder, decoder = Encoder(), Decoder()
    for frames in crowd, telemetry:
        coded = 0
        for start in range(0, len(frames), 50):
            block = block_of(encoder, frames[start : start + 50])
            assert decoder.decode(block) == frames[start : start + 50]
            coded += len(block)
    assert process.memory_info().rss - before < 12e6
    assert coded / sum(map(len, telemetry)) < 1.1 * round_trip(telemetry, 50)  # and it recovers
