"""ChaCha20-Poly1305 (RFC 8439), from libsodium.

It is called through PyNaCl's own cffi module, since PyNaCl's checks of the arguments cost more than sealing a record.
"""

from concurrent.futures import Future

from nacl.bindings.crypto_aead import ffi, lib  # type: ignore[attr-defined]

from mavsec.ciphers.base import TAG_SIZE, nonce
from mavsec.futures import ready

_seal, _open = lib.crypto_aead_chacha20poly1305_ietf_encrypt, lib.crypto_aead_chacha20poly1305_ietf_decrypt
_BYTES, _NULL, _KEY_SIZE = ffi.typeof("unsigned char[]"), ffi.NULL, 32


class RecordCipher:
    def __init__(self, key: bytes) -> None:
        if len(key) != _KEY_SIZE:
            raise ValueError(f"a key has {_KEY_SIZE} bytes")
        self._key = key

    def capacity(self, sealed_size: int) -> int:
        return sealed_size - TAG_SIZE

    def seal(self, counter: int, header: bytes, plaintext: bytes) -> Future[bytes]:
        sealed = ffi.new(_BYTES, len(plaintext) + TAG_SIZE)
        _seal(sealed, _NULL, plaintext, len(plaintext), header, len(header), _NULL, nonce(counter), self._key)
        return ready(ffi.buffer(sealed)[:])

    def open(self, counter: int, header: bytes, sealed: bytes) -> Future[bytes | None]:
        if len(sealed) < TAG_SIZE:
            return ready(None)
        plain = ffi.new(_BYTES, len(sealed) - TAG_SIZE)
        forged = _open(plain, _NULL, _NULL, sealed, len(sealed), header, len(header), nonce(counter), self._key)
        return ready(None if forged else ffi.buffer(plain)[:])
