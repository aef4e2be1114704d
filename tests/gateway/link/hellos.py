"""Hellos as the manual gives them, on libsodium. Every version writes them so, which lets any two name a mismatch."""

import zlib

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt, crypto_aead_xchacha20poly1305_ietf_encrypt

from mavsec.keys import epochs
from tests.gateway.link.rig import pieces


def hello_of(node, lowest, highest):
    offer = bytes([lowest, highest]) + bytes(node.certificate) + bytes(range(16)) + bytes([1, 1, 1, 0, 0])
    nonce, key = bytes(range(24)), epochs.hello_key(node.psk)
    message = b"\0" + nonce + crypto_aead_xchacha20poly1305_ietf_encrypt(b"\1" + bytes(8) + offer, b"\0", nonce, key)
    mark = zlib.crc32(message).to_bytes(4, "little")[:2]
    fragments = (bytes([0xF3 | index << 2]) + mark + message[30 * index :][:30] for index in range(4))
    return b"".join(b"\0" + b"".join(bytes([len(run) + 1]) + run for run in x.split(b"\0")) + b"\0" for x in fragments)


def offer_in(line, node):
    """Of the first hello in these bytes."""
    message = b"".join(_unstuffed(piece[1:-1])[3:] for piece in pieces(line)[:4])
    return crypto_aead_xchacha20poly1305_ietf_decrypt(message[25:], b"\0", message[1:25], epochs.hello_key(node.psk))[
        9:
    ]


def _unstuffed(data):
    runs = []
    while data:
        runs.append(data[1 : data[0]])
        data = data[data[0] :]
    return b"\0".join(runs)
