"""The messages that come before a session, all under keys derived from the fleet's.

    hello    00 | nonce:24 | XChaCha20-Poly1305( flags:1 | echo:8 | offer )
    offer    lowest, highest wire version | certificate:44 | challenge:16 | curve | cipher | codec | fixed rate:16
    first    01 | Noise message:48 | check:8          second   02 | Noise message:48 | check:8

The check covers both offers, so junk and old messages are refused before any curve work.
"""

import hmac
import struct
from dataclasses import astuple, dataclass
from enum import IntFlag
from typing import Any

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt, crypto_aead_xchacha20poly1305_ietf_encrypt
from nacl.exceptions import CryptoError

from mavsec.handshake import MESSAGE_SIZE

HELLO, FIRST, SECOND = 0, 1, 2
FOURQ = 1
NONCE_SIZE, CHALLENGE_SIZE, ECHO_SIZE, CHECK_SIZE = 24, 16, 8, 8
_OFFER = struct.Struct(f"<BB44s{CHALLENGE_SIZE}sBBBH")
HELLO_SIZE = 1 + NONCE_SIZE + 1 + ECHO_SIZE + _OFFER.size + 16
NOISE_SIZE = 1 + MESSAGE_SIZE + CHECK_SIZE


@dataclass(frozen=True)
class Offer:
    lowest: int
    highest: int
    certificate: bytes
    challenge: bytes
    curve: int
    cipher: int
    codec: int
    fixed_rate: int
    extension: bytes = b""
    """Whatever a later version adds. It is kept, since the prologue holds the offer as it was sent."""

    def __bytes__(self) -> bytes:
        return _OFFER.pack(*astuple(self)[:-1]) + self.extension

    @property
    def echo(self) -> bytes:
        return self.challenge[:ECHO_SIZE]


class Flag(IntFlag):
    SEEKING = 1
    """The sender has no session, or one that does not answer."""
    TWIN = 2
    """It has a session with another gateway that holds the receiver's keys."""
    PLACE_HELD = 4
    """It keeps its session with another node."""
    UPDATE_ONLY = 8
    """It offers a session for the fleet's update alone."""
    CALLED = 16
    """The sender knows that the channel is shared, and speaks only when called."""


@dataclass(frozen=True)
class Hello:
    offer: Offer
    flags: Flag
    echo: bytes
    """The start of the receiver's challenge, which shows that this hello is no recording."""


def seal_hello(key: bytes, hello: Hello, nonce: bytes) -> bytes:
    plaintext = bytes([hello.flags]) + hello.echo + bytes(hello.offer)
    head = bytes([HELLO])
    return head + nonce + crypto_aead_xchacha20poly1305_ietf_encrypt(plaintext, head, nonce, key)


def open_hello(key: bytes, record: bytes) -> Hello | None:
    if len(record) < HELLO_SIZE:
        return None
    nonce, sealed = record[1 : 1 + NONCE_SIZE], record[1 + NONCE_SIZE :]
    try:
        plaintext = crypto_aead_xchacha20poly1305_ietf_decrypt(sealed, record[:1], nonce, key)
    except CryptoError:
        return None
    offer = plaintext[1 + ECHO_SIZE :]
    values: list[Any] = [*_OFFER.unpack_from(offer), offer[_OFFER.size :]]
    return Hello(Offer(*values), Flag(plaintext[0]), plaintext[1 : 1 + ECHO_SIZE])


def prologue(fleet_key: bytes, ground: Offer, air: Offer) -> bytes:
    return b"mavsec link" + fleet_key + b"".join(struct.pack("<H", len(bytes(o))) + bytes(o) for o in (ground, air))


def wrap(psk: bytes, prologue: bytes, kind: int, message: bytes) -> bytes:
    record = bytes([kind]) + message
    key = hmac.digest(psk, b"mavsec check", "sha256")
    return record + hmac.digest(key, prologue + record, "sha256")[:CHECK_SIZE]


def unwrap(psk: bytes, prologue: bytes, record: bytes) -> bytes | None:
    message = record[1 : 1 + MESSAGE_SIZE]
    whole = len(record) == NOISE_SIZE and hmac.compare_digest(record, wrap(psk, prologue, record[0], message))
    return message if whole else None
