"""The fleet's secret under which a handshake runs, and so what its session may carry.

A ground that holds the fleet's update hands it to a vehicle that cannot link with it yet: one in an earlier epoch, or
one that does not know this ground. Both prove their private keys as ever, but under a key that gives no link.
"""

from dataclasses import dataclass, field

from mavsec.keys import epochs


@dataclass(frozen=True)
class Pass:
    hello_key: bytes = field(repr=False)
    psk: bytes = field(repr=False)
    update_only: bool
    """The session carries management messages, and no frame."""


def for_link(psk: bytes) -> Pass:
    return Pass(epochs.hello_key(psk), psk, update_only=False)


def for_update(hello_key: bytes) -> Pass:
    return Pass(hello_key, epochs.delivery_key(hello_key), update_only=True)
