"""A node's part of an update, read as docs/internals/key-formats.md says and with nothing of `mavsec.keys.part`."""

import hmac
import random
import struct

import pytest
from nacl import bindings

from mavsec.errors import MavsecError
from mavsec.keys import Node
from mavsec.keys.update import Update
from tests.gateway.keys.support import SAMPLES

AIR = Node.from_bytes((SAMPLES / "2/air.key").read_bytes())
UPDATE = (SAMPLES / "2/fleet.update").read_bytes()
PART = (SAMPLES / "2/air.part").read_bytes()


def test_the_stored_part_is_as_the_manual_describes_it():
    assert Update.from_bytes(UPDATE).part_for(AIR.certificate.node_id) == PART
    shared = bindings.crypto_scalarmult(AIR.update_secret, bindings.crypto_sign_ed25519_pk_to_curve25519(AIR.authority))
    key, node = hmac.digest(shared, b"mavsec part key 1", "sha256"), AIR.updated(UPDATE)

    (revoked,), (peer,) = node.revoked, node.peers
    head = b"MSP\1" + struct.pack("<IIHHII", AIR.certificate.node_id, node.serial, 2, 1, revoked, len(PART) - 24)
    assert PART[:24] == head
    plain = bindings.crypto_aead_chacha20poly1305_ietf_decrypt(PART[36:], head, PART[24:36], key)
    assert plain == node.psk + struct.pack("<HIHB", 1, peer, 1, 6) + b"ground" + b"\0"
    assert len(PART) == 100


def test_it_does_what_the_whole_update_does_however_often():
    assert AIR != AIR.updated(PART) == AIR.updated(UPDATE) == AIR.updated(PART + PART).updated(PART)


def test_no_changed_or_missing_byte_gets_through():
    rng = random.Random(1)
    for place in range(len(PART)):
        changed = PART[:place] + bytes([PART[place] ^ 1 << rng.randrange(8)]) + PART[place + 1 :]
        for damaged in (changed, PART[:place], PART + PART[: place or 1]):
            with pytest.raises(MavsecError):
                AIR.updated(damaged)
