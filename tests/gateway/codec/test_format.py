"""A recording pins the format. A change that fails here needs a new VERSION, and its own recording."""

import hashlib
from pathlib import Path

from mavsec.codec import VERSION, Decoder, Encoder
from tests.gateway.codec.support import block_of

HERE = Path(__file__).parent
FRAMES_SHA256 = "6caaeb9b00d87c8c24f804f5562be97c22fbebe110d0f782633fcc0672407c16"
LAYOUTS_SHA256 = "c09f9f573e84ec273a5a4095eecd7cddca47e80c11d236729cd0385581ab717e"


def recorded_blocks():
    """Simulated traffic, then odd frames of every kind. Each block follows its length, as two little-endian bytes."""
    data, at = (HERE / f"blocks-v{VERSION}.bin").read_bytes(), 0
    while at < len(data):
        start, at = at + 2, at + 2 + int.from_bytes(data[at : at + 2], "little")
        yield data[start:at]


def test_recorded_blocks_decode_and_are_made_again():
    encoder, decoder, digest = Encoder(), Decoder(), hashlib.sha256()
    for block in recorded_blocks():
        frames = decoder.decode(block)
        assert block_of(encoder, frames) == block
        digest.update(b"".join(frames))
    assert digest.hexdigest() == FRAMES_SHA256


def test_the_layouts_are_frozen():
    lines = (HERE.parents[2] / "core/mavlink/messages.inc").read_text().splitlines()
    rows = "\n".join(line for line in lines if line.startswith("MESSAGE"))
    assert hashlib.sha256(rows.encode()).hexdigest() == LAYOUTS_SHA256
