"""ChaCha20-Poly1305 (RFC 8439), from libsodium."""

from concurrent.futures import Future

from nacl.bindings import crypto_aead_chacha20poly1305_ietf_decrypt, crypto_aead_chacha20poly1305_ietf_encrypt
from nacl.exceptions import CryptoError

from mavsec.ciphers.base import TAG_SIZE, nonce
from mavsec.futures import ready


class RecordCipher:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def capacity(self, sealed_size: int) -> int:
        return sealed_size - TAG_SIZE

    def seal(self, counter: int, header: bytes, plaintext: bytes) -> Future[bytes]:
        return ready(crypto_aead_chacha20poly1305_ietf_encrypt(plaintext, header, nonce(counter), self._key))

    def open(self, counter: int, header: bytes, sealed: bytes) -> Future[bytes | None]:
        if len(sealed) < TAG_SIZE:
            return ready(None)
        try:
            return ready(crypto_aead_chacha20poly1305_ietf_decrypt(sealed, header, nonce(counter), self._key))
        except CryptoError:
            return ready(None)
