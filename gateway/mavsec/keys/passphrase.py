"""A passphrase on the master key: Argon2id, then XChaCha20-Poly1305."""

import json
import os
import unicodedata
from collections.abc import Mapping

from nacl import bindings
from nacl.exceptions import CryptoError

from mavsec.errors import MavsecError
from mavsec.keys import document
from mavsec.keys.document import KEY_SIZE, Fields

# RFC 9106's choice for machines with little memory, in one lane. A Pi Zero 2 W can afford it.
PASSES = 3
MEMORY_MIB = 64
# What a file may ask for, so that an upload cannot exhaust a gateway.
MAX_PASSES = 10
MAX_MEMORY_MIB = 256

MIN_LENGTH = 8
MAX_LENGTH = 1024

_SALT_SIZE = 16
_NONCE_SIZE = 24
_LABEL = b"mavsec master key 1"


class PassphraseError(MavsecError):
    """The master key has a passphrase, and none or a wrong one was given."""


def check_passphrase(passphrase: str) -> None:
    if not MIN_LENGTH <= len(passphrase.strip()) <= MAX_LENGTH:
        raise MavsecError(f"a passphrase needs {MIN_LENGTH} to {MAX_LENGTH} characters; a few unrelated words do well")


def lock(values: Mapping[str, object], passphrase: str) -> dict[str, object]:
    check_passphrase(passphrase)
    salt, nonce = os.urandom(_SALT_SIZE), os.urandom(_NONCE_SIZE)
    key = _derive(passphrase, salt, PASSES, MEMORY_MIB)
    box = bindings.crypto_aead_xchacha20poly1305_ietf_encrypt(document.canonical(values), _LABEL, nonce, key)
    return {"passes": PASSES, "memory_mib": MEMORY_MIB, "salt": salt, "nonce": nonce, "sealed": box}


def unlock(fields: Fields, passphrase: str | None, source: str) -> Fields:
    passes, memory = fields.number("passes", MAX_PASSES), fields.number("memory_mib", MAX_MEMORY_MIB)
    salt, nonce = fields.binary("salt", _SALT_SIZE), fields.binary("nonce", _NONCE_SIZE)
    box = fields.binary("sealed", None)
    if not (passes and memory and len(box) > bindings.crypto_aead_xchacha20poly1305_ietf_ABYTES):
        raise ValueError("its locked part is malformed")
    if not passphrase:
        raise PassphraseError(f"{source} has a passphrase; enter it")
    key = _derive(passphrase, salt, passes, memory)
    try:
        return Fields(json.loads(bindings.crypto_aead_xchacha20poly1305_ietf_decrypt(box, _LABEL, nonce, key)))
    except CryptoError:
        raise PassphraseError(f"wrong passphrase for {source}; try again") from None


def _derive(passphrase: str, salt: bytes, passes: int, memory_mib: int) -> bytes:
    # Keyboards differ in how they compose an accent, and phones add a space after a word.
    secret = unicodedata.normalize("NFKC", passphrase).strip().encode(errors="surrogatepass")
    algorithm = bindings.crypto_pwhash_ALG_ARGON2ID13
    try:
        return bindings.crypto_pwhash_alg(KEY_SIZE, secret, salt, passes, memory_mib << 20, algorithm)
    except CryptoError:
        raise MavsecError(f"the passphrase needs {memory_mib} MiB of free memory; close other programs") from None
