"""A recording pins the format. A change that fails here needs a new VERSION, and its own recording."""

import hashlib
import re
from pathlib import Path

from mavsec._engine import ffi, lib
from mavsec.codec import VERSION, Decoder, Encoder
from mavsec.mavlink.common import COMMON
from mavsec.mavlink.dialects import Definition
from mavsec.mavlink.secrets import PARAMETER_MESSAGES, SECRET_MESSAGES, SECRET_WORDS
from mavsec.mavlink.table import Table
from tests.gateway.codec.support import block_of

HERE = Path(__file__).parent
MESSAGES = HERE.parents[2] / "core/mavlink/messages.inc"
FRAMES_SHA256 = "6caaeb9b00d87c8c24f804f5562be97c22fbebe110d0f782633fcc0672407c16"
LAYOUTS_SHA256 = "80e64e6d2b9fb78cc3cb5ba56297fc714a6a4503d28584865c57de8261a7303f"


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
    lines = MESSAGES.read_text().splitlines()
    rows = "\n".join(line for line in lines if line.startswith("MESSAGE"))
    assert hashlib.sha256(rows.encode()).hexdigest() == LAYOUTS_SHA256


def test_the_table_has_the_secrets_that_the_logs_leave_out():
    text = MESSAGES.read_text()
    for handling, expected in ("SECRET", SECRET_MESSAGES), ("PARAMETER", PARAMETER_MESSAGES):
        assert set(map(int, re.findall(rf"MESSAGE\((\d+),.* {handling},", text))) == set(expected)
    assert tuple(re.findall(r'"(\w+)"', re.search(r"#define SECRET_WORDS .*", text)[0])) == SECRET_WORDS


def test_the_built_in_definitions_hold_the_common_dialect():
    count = ffi.new("size_t *")
    built_in = lib.mavlink_built_in(count)
    members = "id", "extra", "shortest", "longest", "target_system", "target_component"
    table = Table({number: Definition(*row) for number, row in COMMON.items()})
    for expected in table.rows:
        found = lib.mavlink_find(expected.id, built_in, count[0])
        assert [getattr(found, name) for name in members] == [getattr(expected, name) for name in members]
