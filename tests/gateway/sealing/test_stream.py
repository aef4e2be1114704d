import errno
import hashlib
import io
import random
import tracemalloc

import pytest

from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Key, read_key_file
from mavsec.sealing import BrokenFileError, Writer, read_chunks, recipient_fault
from mavsec.sealing.stream import CHUNK_SIZE
from tests.gateway.keys.support import SAMPLES

HEADER = 196
OVERHEAD = 21
PIECES = [b"first piece", b"second part", b"third slice"]
CHUNK = OVERHEAD + len(PIECES[0])


@pytest.fixture(scope="module")
def key():
    return read_key_file(SAMPLES / "owner.key", Key.from_bytes)


def seal(key, pieces):
    file = io.BytesIO()
    with Writer(file, key.recipient) as writer:
        for piece in pieces:
            writer.write(piece)
            writer.flush()
    return file.getvalue()


def unseal(key, data):
    """What came out, and the error that ended it."""
    out = []
    try:
        for chunk in read_chunks(io.BytesIO(data), key):
            out.append(chunk)
    except MavsecError as error:
        return b"".join(out), error
    return b"".join(out), None


def test_the_stored_sample_opens(key):
    assert unseal(key, (SAMPLES / "flight.tlog.sealed").read_bytes()) == (bytes(range(256)), None)


@pytest.mark.parametrize("size", [0, 1, CHUNK_SIZE - 1, CHUNK_SIZE, CHUNK_SIZE + 1, 3 * CHUNK_SIZE])
def test_round_trip(key, size):
    content = random.Random(size).randbytes(size)
    assert unseal(key, seal(key, [content])) == (content, None)


def test_content_is_hidden_and_never_sealed_the_same_way(key):
    first, second = seal(key, PIECES), seal(key, PIECES)
    assert not any(piece in first for piece in PIECES)
    assert first[HEADER + 5 : HEADER + 16] != second[HEADER + 5 : HEADER + 16]


def test_a_cut_anywhere_is_called_one_and_gives_the_whole_chunks(key):
    data = seal(key, PIECES)
    for size in range(len(data)):
        content, error = unseal(key, data[:size])
        assert "is cut short" in str(error)
        assert content == b"".join(PIECES[: max(0, size - HEADER) // CHUNK])
        assert isinstance(error, BrokenFileError) == (size >= HEADER)


def test_a_change_anywhere_is_called_one_and_gives_nothing_false(key):
    data, rng = seal(key, PIECES), random.Random(1)
    for place in range(8, len(data)):
        changed = bytearray(data)
        changed[place] ^= 1 << rng.randrange(8)
        content, error = unseal(key, changed)
        assert "is changed or damaged" in str(error)
        assert content == b"".join(PIECES[: max(0, place - HEADER) // CHUNK])


@pytest.mark.parametrize("place", [84, 120, 163, 170])
def test_a_changed_header_with_a_mended_check_opens_nothing(key, place):
    data = bytearray(seal(key, PIECES))
    data[place] ^= 1
    data[HEADER - 8 : HEADER] = hashlib.sha256(data[: HEADER - 8]).digest()[:8]
    content, error = unseal(key, data)
    assert content == b"" and "is changed or damaged" in str(error)


def test_chunks_cannot_be_dropped_moved_repeated_borrowed_or_added(key):
    data, other = seal(key, PIECES), seal(key, PIECES)
    start, second, third = HEADER + CHUNK, HEADER + 2 * CHUNK, HEADER + 3 * CHUNK
    for rest in (
        data[second:],
        data[second:third] + data[start:second] + data[third:],
        data[HEADER:],
        other[start:],
        data[third:],
        bytes(4096),
    ):
        content, error = unseal(key, data[:start] + rest)
        assert content == PIECES[0] and "is changed or damaged" in str(error)
    assert "added after its end" in str(unseal(key, data + b"\0")[1])


def test_the_wrong_key_or_file_is_named(key):
    fleet, data = read_key_file(SAMPLES / "fleet.key", Fleet.from_bytes), seal(key, PIECES)
    wanted = f"is sealed for key {key.certificate.fingerprint}"
    assert f"{wanted}, and other is" in str(unseal(fleet.issue_key("other", "seal"), data)[1])
    assert f"{wanted} of another fleet" in str(unseal(Fleet.create().issue_key("other", "seal"), data)[1])
    signer = fleet.issue_key("signer", "log")
    assert "is a log key, and opens nothing" in str(unseal(signer, data)[1])
    with pytest.raises(MavsecError, match="not a sealing key"):
        seal(signer, PIECES)
    assert "not a sealed file" in str(unseal(key, b"QGC WPL 110\n")[1])
    assert "update mavsec" in str(unseal(key, data[:7] + b"\2" + data[8:])[1])


def test_an_interrupted_writer_leaves_no_file_that_looks_whole(key):
    file = io.BytesIO()
    with pytest.raises(KeyboardInterrupt), Writer(file, key.recipient) as writer:
        writer.write(b"start")
        writer.flush()
        raise KeyboardInterrupt
    content, error = unseal(key, file.getvalue())
    assert content == b"start" and "is cut short" in str(error)


def test_after_a_full_disk_the_writer_adds_nothing(key):
    class Disk(io.BytesIO):
        full = False

        def write(self, data):
            if self.full:
                raise OSError(errno.ENOSPC, "full")
            return super().write(data)

    disk = Disk()
    writer = Writer(disk, key.recipient)
    writer.write(b"kept")
    writer.flush()
    disk.full = True
    with pytest.raises(OSError, match="full"):
        writer.write(bytes(CHUNK_SIZE))
    disk.full = False
    with pytest.raises(OSError, match="an earlier write"):
        writer.write(b"after a gap")
    writer.close()
    content, error = unseal(key, disk.getvalue())
    assert content == b"kept" and "is cut short" in str(error)


def test_memory_does_not_grow_with_the_file(key, tmp_path):
    tracemalloc.start()
    try:
        with open(tmp_path / "big", "w+b") as file:
            with Writer(file, key.recipient) as writer:
                for _ in range(400):
                    writer.write(bytes(50_000))
            file.seek(0)
            assert sum(map(len, read_chunks(file, key))) == 20_000_000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_a_node_warns_of_a_foreign_or_revoked_recipient(key):
    fleet = read_key_file(SAMPLES / "fleet.key", Fleet.from_bytes)
    node = fleet.issue("new", "air")
    assert recipient_fault(key.recipient, node) is None
    assert "another fleet" in recipient_fault(key.recipient, Fleet.create().issue("foreign", "air"))
    fleet.revoke("owner")
    assert "is revoked" in recipient_fault(key.recipient, node.updated(fleet.update()))
