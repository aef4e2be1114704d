"""What the link asks of whatever holds the node's private key: software, or a coprocessor.

The handshake is Noise_KKpsk0_FourQ_ChaChaPoly_SHA256 with empty payloads. Every call returns at once. A future may
be completed from any thread, always completes, and never holds an exception: its result is None when the message
was refused or the device failed.
"""

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Protocol

__all__ = ["ENTROPY_SIZE", "MESSAGE_SIZE", "Handshaker", "Initiation", "Secrets", "Terms"]

MESSAGE_SIZE = 48
ENTROPY_SIZE = 32


@dataclass(frozen=True)
class Terms:
    """What both ends must agree on. `peer` is the other end's certificate."""

    peer: bytes
    psk: bytes = field(repr=False)
    prologue: bytes


@dataclass(frozen=True)
class Secrets:
    """Noise's Split() as this end uses it, and the handshake hash. Each is 32 bytes."""

    send: bytes = field(repr=False)
    receive: bytes = field(repr=False)
    transcript: bytes


class Initiation(Protocol):
    @property
    def message(self) -> bytes: ...

    def finish(self, reply: bytes) -> Future[Secrets | None]:
        """Read the second message. A refused reply leaves the initiation usable for another."""


class Handshaker(Protocol):
    """A device may keep only its newest initiation; an older one then refuses every reply."""

    def initiate(self, terms: Terms, entropy: bytes) -> Future[Initiation | None]: ...

    def respond(self, terms: Terms, entropy: bytes, message: bytes) -> Future[tuple[bytes, Secrets] | None]: ...
