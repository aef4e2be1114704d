"""How a fleet speaks to its nodes: it signs with Ed25519, and seals for a node's update key with X25519.

Both are libsodium's, and neither is a FourQ key. The pre-shared key is there to keep a link closed even if our
FourQ has a flaw, so its delivery must not rest on FourQ either.
"""

import hmac
import json
from collections.abc import Mapping

from nacl import bindings
from nacl.exceptions import CryptoError

from mavsec.errors import MavsecError
from mavsec.keys import document
from mavsec.keys.certificate import fingerprint
from mavsec.keys.document import Fields, Kind


def fleet_fingerprint(fleet_key: bytes, authority: bytes) -> str:
    return fingerprint("fleet", fleet_key + authority)


def public_authority(seed: bytes) -> bytes:
    return bindings.crypto_sign_seed_keypair(seed)[0]


def public_update_key(secret: bytes) -> bytes:
    return bindings.crypto_scalarmult_base(secret)


def shared_with_node(seed: bytes, update_key: bytes) -> bytes:
    """The secret that only the fleet and one node can work out. A node knows no X25519 key of the fleet but this."""
    secret = bindings.crypto_sign_ed25519_sk_to_curve25519(bindings.crypto_sign_seed_keypair(seed)[1])
    return bindings.crypto_scalarmult(secret, update_key)


def shared_with_fleet(update_secret: bytes, authority: bytes) -> bytes:
    try:
        return bindings.crypto_scalarmult(update_secret, bindings.crypto_sign_ed25519_pk_to_curve25519(authority))
    except CryptoError:
        raise MavsecError("this node's copy of the fleet's key is not valid; install its bundle again") from None


def own_key(seed: bytes, purpose: bytes) -> bytes:
    """A secret for one purpose, which only the master key gives."""
    return hmac.digest(seed, purpose, "sha256")


def own_update_secret(seed: bytes) -> bytes:
    """Opens what the fleet has sealed for itself."""
    return own_key(seed, b"mavsec own update key 1")


def write_signed(kind: Kind, values: Mapping[str, object], fleet_key: bytes, seed: bytes) -> bytes:
    authority, secret = bindings.crypto_sign_seed_keypair(seed)
    values = {"fleet_key": fleet_key, "authority": authority, **values}
    signed = bindings.crypto_sign(document.canonical(document.headed(kind, values)), secret)
    return document.write(kind, {**values, "signature": signed[: bindings.crypto_sign_BYTES]})


def signer(fields: Fields, source: str) -> tuple[bytes, bytes]:
    """Checks the signature, and returns the fleet key and authority that the file names. The caller judges those."""
    content = {key: value for key, value in fields.values.items() if key != "signature"}
    signature, authority = fields.binary("signature", bindings.crypto_sign_BYTES), fields.binary("authority")
    try:
        bindings.crypto_sign_open(signature + document.canonical(content), authority)
    except CryptoError:
        raise MavsecError(f"{source} was changed after the fleet signed it; get it again from the owner") from None
    return fields.binary("fleet_key"), authority


def seal(values: Mapping[str, object], update_key: bytes) -> bytes:
    """Raises ValueError for an update key of small order."""
    try:
        return bindings.crypto_box_seal(document.canonical(values), update_key)
    except CryptoError:
        raise ValueError("its update key is not valid") from None


def unseal(box: bytes, update_secret: bytes) -> Fields:
    try:
        return Fields(json.loads(bindings.crypto_box_seal_open(box, public_update_key(update_secret), update_secret)))
    except CryptoError:
        raise ValueError("its sealed part does not open with this node's update key") from None
