"""The record layer: all that a finished handshake gives, before the first record shows that the peer has it too."""

import hmac
from collections.abc import Hashable
from concurrent.futures import Future

from mavsec.ciphers import Cipher
from mavsec.futures import Steps
from mavsec.handshake import Secrets, Terms
from mavsec.keys import Certificate
from mavsec.link.context import Context
from mavsec.link.medium.medium import Medium
from mavsec.link.path.counter import Header
from mavsec.link.path.path import Path
from mavsec.link.session.keyring import Keyring


class RecordLayer:
    def __init__(self, context: Context, medium: Medium, terms: Terms, secrets: Secrets, update_only: bool) -> None:
        self.peer = Certificate.from_bytes(terms.peer)
        self.psk, self.update_only = terms.psk, update_only
        self.epoch = context.now
        self.address: Hashable = None
        """Where the newest authentic record came from."""
        self.keys = Keyring(context, terms, secrets)
        self.path = Path(medium, context.now)
        self._transcript = secrets.transcript

    def tag(self, data: bytes) -> bytes:
        """Only the two ends of this session can make it."""
        return hmac.digest(self._transcript, b"mavsec challenge" + data, "sha256")

    def seal(self, slot: int, plaintext: bytes, now: float) -> tuple[bytes, Future[bytes]]:
        """The header, and the rest of the record."""
        counter, header = self.path.counter.take(slot, now)
        self.keys.used(self.keys.sending)
        return header, self.keys.sending.seal(counter, header, plaintext)

    def open(self, header: Header, record: bytes) -> Steps[tuple[int, Cipher, bytes] | None]:
        """The counter, cipher and plaintext of an authentic record. Changes no state."""
        counter = self.path.window.expand(header)
        for cipher in self.keys.receiving:
            if (plaintext := (yield cipher.open(counter, record[: header.size], record[header.size :]))) is not None:
                return counter, cipher, plaintext
        return None
