"""What is kept of a replaced pre-shared key, so that a ground can hand the fleet's update to a vehicle that has it.

Only its hello key is kept. That opens the vehicle's hellos and gives the key of a delivery's handshake, but the
pre-shared key cannot be had from it, and so neither can a link.
"""

import hmac

from mavsec.keys.document import KEY_SIZE, Fields

MAX_EARLIER = 16

Earlier = tuple[bytes, ...]
"""The hello keys of earlier epochs, newest first."""


def hello_key(psk: bytes) -> bytes:
    return hmac.digest(psk, b"mavsec hello", "sha256")


def delivery_key(hello: bytes) -> bytes:
    """Stands in for the pre-shared key in a handshake that is only for a delivery."""
    return hmac.digest(hello, b"mavsec delivery", "sha256")


def merged(psk: bytes, *keys: bytes) -> Earlier:
    """These hello keys, each once, but not that of the present `psk`."""
    present = hello_key(psk)
    return tuple(key for key in dict.fromkeys(keys) if key != present)[:MAX_EARLIER]


def to_fields(earlier: Earlier) -> dict[str, object]:
    return {"earlier": b"".join(earlier)} if earlier else {}


def from_fields(fields: Fields) -> Earlier:
    joined = fields.binary("earlier", None) if "earlier" in fields else b""
    if len(joined) % KEY_SIZE:
        raise ValueError("its earlier has the wrong length")
    return tuple(joined[at : at + KEY_SIZE] for at in range(0, len(joined), KEY_SIZE))[:MAX_EARLIER]
