"""An epoch is the time of one pre-shared key.

Of a replaced one, only its hello key is kept, so that a ground can hand the fleet's update to a vehicle that is behind.
That opens the vehicle's hellos and gives the key of a delivery's handshake, but the pre-shared key cannot be had from
it, and so neither can a link.
"""

import hmac
from dataclasses import dataclass, field
from typing import Self

from mavsec.keys.certificate import MAX_EPOCH
from mavsec.keys.document import KEY_SIZE, Fields

MAX_EARLIER = 16
_TAG_SIZE = 8

Earlier = tuple[bytes, ...]
"""The hello keys of earlier epochs, newest first."""


@dataclass(frozen=True)
class Epoch:
    """What may be published of one. Two grounds can each begin the same `number`, and `tag` tells those apart."""

    number: int
    tag: bytes
    excluded: frozenset[int] = field(compare=False)
    """The keys that were revoked before it began, and so never learnt its pre-shared key."""

    @classmethod
    def of(cls, number: int, psk: bytes, excluded: frozenset[int] = frozenset()) -> Self:
        return cls(number, hmac.digest(psk, b"mavsec epoch", "sha256")[:_TAG_SIZE], excluded)

    def follows(self, other: "Epoch") -> bool:
        """It is the other, or can replace it without handing the pre-shared key back to a revoked node."""
        return self == other or (self.number > other.number and self.excluded >= other.excluded)

    def to_fields(self) -> dict[str, object]:
        return {"epoch": self.number, "epoch_tag": self.tag, "excluded": sorted(self.excluded)}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        return cls(fields.number("epoch", MAX_EPOCH), fields.binary("epoch_tag", _TAG_SIZE), fields.ids("excluded"))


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
