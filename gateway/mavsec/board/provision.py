"""Puts a node's keys, a fresh seed and its settings beside the firmware. mcu-firmware/gateway/storage.h reads them."""

import hashlib
import os
import struct
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from mavsec._engine import ffi, lib
from mavsec.board import uf2
from mavsec.errors import MavsecError
from mavsec.keys import Node, authority, part
from mavsec.link import Settings

Model = Literal["pico2", "xiao", "zero"]
"""In the order of the firmware's kinds of light, which is all that they differ in."""
MODELS: tuple[Model, ...] = get_args(Model)

FIRMWARE = Path(__file__).with_name("mavsec-rp2350.uf2")
QUEUE_FRAMES, QUEUE_BYTES = 300, 19_200
MOST_REVOKED, MOST_PAIRINGS = 400, 64
CIPHER = "chacha20-poly1305"

_MAGIC = b"MSB\x01"
_HEAD = struct.Struct("<44s32s32s32s32sIHHHxx")
_LINK_MEMORY = 429_000


def limited(settings: Settings) -> Settings:
    """With the queue that a board has room for."""
    return replace(settings, queue_frames=QUEUE_FRAMES, queue_bytes=QUEUE_BYTES)


def board_file(node: Node, settings: Settings, model: Model = "pico2") -> bytes:
    """The whole UF2 file. It holds the node's private key."""
    try:
        image = uf2.image_of(uf2.unpack(FIRMWARE.read_bytes()))
    except FileNotFoundError:
        raise MavsecError("this install lacks the board's firmware; run `make board` in a checkout of mavsec") from None
    except ValueError as error:
        raise MavsecError(f"{FIRMWARE} is damaged ({error}); install mavsec again") from None
    return uf2.pack(image, _provision(node, settings, model))


def _provision(node: Node, settings: Settings, model: Model) -> bytes:
    if node.private_key is None:
        raise MavsecError(f"the private key of {node.name} is on a coprocessor; issue a new node for the board")
    if node.is_revoked:
        raise MavsecError(f"{node.name} is revoked; issue a new node for the board")
    if settings.cipher != CIPHER:
        raise MavsecError(f"a board has only the cipher {CIPHER}; choose that at both ends")
    native = limited(settings).native()
    if lib.mavsec_link_memory(native) + lib.mavsec_bond_memory() > _LINK_MEMORY:
        raise MavsecError("a board has too little memory for so fast a radio; use a Pi, or 115,200 baud at the most")
    shared = authority.shared_with_fleet(node.update_secret, node.authority)
    packed, standing = bytes(ffi.buffer(native)), _standing(node, shared)
    keys = bytes(node.certificate), node.fleet_key, node.private_key, part.part_key(shared), os.urandom(32)
    head = _HEAD.pack(*keys, settings.radio.baud, MODELS.index(model), len(packed), len(standing))
    body = (head + packed + standing).ljust(uf2.SECTOR - len(_MAGIC) - 32, b"\0")
    return _MAGIC + hashlib.sha256(body).digest() + body


def _standing(node: Node, shared: bytes) -> bytes:
    """As the part of an update, so that the board merges it with what it has learnt since an earlier file."""
    pairings = dict.fromkeys(node.peers, 0) | dict(node.pairings)
    if len(node.revoked) > MOST_REVOKED or len(pairings) > MOST_PAIRINGS:
        raise MavsecError(
            f"a board holds up to {MOST_REVOKED} revocations and {MOST_PAIRINGS} peers, and {node.name} has "
            f"{len(node.revoked)} and {len(pairings)}; use a Pi, or begin a new fleet"
        )
    box = replace(node.as_part(), pairings=pairings, peer_names={}, earlier=()).box(shared)
    return part.header(node.certificate.node_id, node.serial, node.epoch, node.revoked, len(box)) + box
