"""The part of an update that one node needs. It is what crosses the radio, and all that a microcontroller must read.

    0        4         8        12      14  16
    | "MSP" 1 | node id | serial | epoch | R | R revoked ids | size | nonce | ChaCha20-Poly1305 of the secrets |

docs/internals/key-formats.md describes it to the byte.
"""

import hmac
import io
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from nacl import bindings
from nacl.exceptions import CryptoError

from mavsec.errors import MavsecError
from mavsec.keys import epochs
from mavsec.keys.document import KEY_SIZE
from mavsec.keys.names import clean_name

MAGIC = b"MSP"
VERSION = 1

_NONCE_SIZE = 12


@dataclass(frozen=True)
class Part:
    """`pairings` counts how often this node and each other were joined or parted, so a peer's count is odd."""

    node_id: int
    serial: int
    epoch: int
    revoked: frozenset[int]
    psk: bytes = field(repr=False)
    pairings: Mapping[int, int]
    peer_names: Mapping[int, str]
    earlier: epochs.Earlier = field(repr=False)

    def box(self, shared: bytes) -> bytes:
        """The nonce and the sealed secrets. `shared` is from `authority.shared_with_node`."""
        plain = self.psk + struct.pack("<H", len(self.pairings))
        for peer, count in sorted(self.pairings.items()):
            name = self.peer_names.get(peer, "").encode()
            plain += struct.pack("<IHB", peer, count, len(name)) + name
        plain += bytes([len(self.earlier)]) + b"".join(self.earlier)
        size = _NONCE_SIZE + len(plain) + bindings.crypto_aead_chacha20poly1305_ietf_ABYTES
        context = header(self.node_id, self.serial, self.epoch, self.revoked, size)
        # A nonce that follows from the content cannot repeat, even between two grounds that count the same serial.
        nonce = hmac.digest(shared, b"mavsec part nonce 1" + context + plain, "sha256")[:_NONCE_SIZE]
        return nonce + bindings.crypto_aead_chacha20poly1305_ietf_encrypt(plain, context, nonce, part_key(shared))

    @classmethod
    def read_all(cls, data: bytes, shared: bytes, source: str) -> Iterator[Self]:
        """From parts that follow each other. `shared` is from `authority.shared_with_fleet`."""
        stream = io.BytesIO(data)
        try:
            while (start := stream.tell()) < len(data):
                magic, version, node_id, serial, epoch, count = _take(stream, "3sBIIHH")
                if (magic, version) != (MAGIC, VERSION):
                    raise MavsecError(f"{source} is from a newer mavsec, or damaged; update mavsec")
                *revoked, size = _take(stream, f"{count}II")
                context, (nonce, sealed) = data[start : stream.tell()], _take(stream, f"12s{size - _NONCE_SIZE}s")
                plain = bindings.crypto_aead_chacha20poly1305_ietf_decrypt(sealed, context, nonce, part_key(shared))
                yield cls(node_id, serial, epoch, frozenset(revoked), *_secrets(io.BytesIO(plain)))
        except (CryptoError, struct.error, ValueError):
            raise MavsecError(f"{source} is damaged, or not from this node's fleet; get it again") from None


def header(node_id: int, serial: int, epoch: int, revoked: frozenset[int], box_size: int) -> bytes:
    """All that comes before the box. An update's roster says the same, so the file holds only the boxes."""
    values = MAGIC, VERSION, node_id, serial, epoch, len(revoked), *sorted(revoked), box_size
    return struct.pack(f"<3sBIIHH{len(revoked)}II", *values)


def part_key(shared: bytes) -> bytes:
    return hmac.digest(shared, b"mavsec part key 1", "sha256")


def _secrets(stream: io.BytesIO) -> tuple[bytes, dict[int, int], dict[int, str], epochs.Earlier]:
    (psk, peers), pairings, names = _take(stream, f"{KEY_SIZE}sH"), {}, {}
    for _ in range(peers):
        peer, pairings[peer], length = _take(stream, "IHB")
        if name := stream.read(length).decode():
            names[peer] = clean_name(name)
    (earlier,) = _take(stream, "B")
    return psk, pairings, names, _take(stream, f"{KEY_SIZE}s" * earlier)


def _take(stream: io.BytesIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack("<" + layout, stream.read(struct.calcsize("<" + layout)))
