"""Reads from a frame what the queue, the age check and the order check need."""

import struct
from collections.abc import Hashable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from mavsec.link import limits
from mavsec.link.queue import catalogue

_V1 = 0xFE


class Kind(IntEnum):
    HEARTBEAT = 0
    COMMAND = 1
    ANSWER = 2
    CONTROL = 3
    WRITE = 4
    DIALOGUE = 5
    BULK = 6
    STATE = 7
    OTHER = 8
    CORRECTION = 9


class Expiry(IntEnum):
    """Which of a block's time stamps covers a frame, and how old the receiver lets it be."""

    COMMAND = 0
    CONTROL = 1
    FRESH = 2
    TELEMETRY = 3
    NEVER = 4


AGE_LIMITS = (
    limits.COMMAND_LIFETIME,
    limits.CONTROL_LIFETIME,
    limits.COMMAND_LIFETIME,
    limits.TELEMETRY_LIFETIME,
    limits.NEVER,
)


class Meaning(NamedTuple):
    kind: Kind
    expiry: Expiry
    expiry_1: Expiry
    """In wire version 1."""
    lifetime: float
    """How long the sender tries."""


_KINDS = {
    message_id: kind
    for kind, ids in (
        (Kind.HEARTBEAT, [catalogue.HEARTBEAT]),
        (Kind.COMMAND, catalogue.COMMANDS | catalogue.ORDERS),
        (Kind.ANSWER, catalogue.ANSWERS),
        (Kind.CONTROL, catalogue.CONTROLS),
        (Kind.WRITE, catalogue.WRITES),
        (Kind.DIALOGUE, catalogue.DIALOGUE),
        (Kind.BULK, catalogue.BULK),
        (Kind.STATE, catalogue.STATES),
        (Kind.CORRECTION, catalogue.CORRECTIONS),
    )
    for message_id in ids
}
_STAMPED = {
    Kind.HEARTBEAT: Expiry.COMMAND,
    Kind.COMMAND: Expiry.COMMAND,
    Kind.WRITE: Expiry.COMMAND,
    Kind.CONTROL: Expiry.CONTROL,
}
_HARMLESS = (Kind.ANSWER, Kind.DIALOGUE, Kind.BULK)
ORDERED = (Kind.COMMAND, Kind.CONTROL, Kind.WRITE)
"""All of a sender's frames of these kinds arrive in order, or never."""


def is_frame(frame: bytes) -> bool:
    if len(frame) < 8:
        return False
    if frame[0] == _V1:
        return len(frame) == frame[1] + 8
    return frame[0] == 0xFD and len(frame) == frame[1] + 12 + 13 * (frame[2] & 1)


def header(frame: bytes) -> tuple[bytes, int, bool]:
    """The sender's two ids, the message id, and whether the frame is signed."""
    if frame[0] == _V1:
        return frame[3:5], frame[5], False
    return frame[5:7], frame[7] | frame[8] << 8 | frame[9] << 16, bool(frame[2] & 1)


def payload(frame: bytes) -> bytes:
    start = 6 if frame[0] == _V1 else 10
    return frame[start : start + frame[1]]


def fields(frame: bytes, spans: catalogue.Spans) -> bytes:
    """Those bytes of the payload, with the zeros that MAVLink 2 cuts put back."""
    data = payload(frame)
    return b"".join(data[start:end].ljust(end - start, b"\0") for start, end in spans)


def ftp_opcode(frame: bytes) -> int:
    return fields(frame, ((catalogue.FTP_OPCODE, catalogue.FTP_OPCODE + 1),))[0]


def parameter_name(frame: bytes, message: int) -> bytes:
    return fields(frame, catalogue.PARAM_NAMES[message]).partition(b"\0")[0]


def meaning(frame: bytes, message: int, uplink: bool) -> Meaning:
    """`uplink` says that it goes from the ground to the air."""
    return _meaning(message, uplink, message == catalogue.FTP and ftp_opcode(frame) >= catalogue.FTP_REPLY)


@lru_cache(maxsize=2048)
def _meaning(message: int, uplink: bool, ftp_reply: bool) -> Meaning:
    kind = _KINDS.get(message, Kind.OTHER)
    if message == catalogue.FTP:  # a request may write a parameter file or a mission
        kind = Kind.BULK if ftp_reply else Kind.WRITE
    if uplink and message in catalogue.STEERING:
        expiry = Expiry.CONTROL
    elif kind in _STAMPED:
        expiry = _STAMPED[kind]
    elif kind in _HARMLESS or message in catalogue.EVENTS:
        expiry = Expiry.NEVER
    else:
        expiry = Expiry.FRESH if uplink or message in catalogue.VITAL else Expiry.TELEMETRY
    expiry_1 = Expiry.NEVER if message in catalogue.ORDERS else _STAMPED.get(kind, Expiry.NEVER)
    patience = limits.BULK_LIFETIME if kind is Kind.BULK else limits.OTHER_LIFETIME
    return Meaning(kind, expiry, expiry_1, min(AGE_LIMITS[expiry], patience))


def stream_of(frame: bytes, sender: bytes, message: int, kind: Kind) -> Hashable:
    """Frames for which this is equal say the same things, so a newer one makes an older one needless. Else None."""
    if kind is Kind.STATE:
        spans = catalogue.STATES[message]
        return sender, message, spans and fields(frame, spans)
    if kind is Kind.CONTROL:
        return sender, message, fields(frame, catalogue.CONTROLS[message]), _unset(frame, message)
    return (sender, message) if kind is Kind.HEARTBEAT else None


def order_of(frame: bytes, sender: bytes, message: int, signed: bool, kind: Kind) -> Hashable:
    """Of frames for which this is equal, an older one is never delivered after a newer. None if any order will do."""
    if signed or kind in ORDERED:
        return sender
    if kind is Kind.OTHER:
        return None if message in catalogue.EVENTS else (sender, message)
    if message == catalogue.PARAM_VALUE:
        return sender, message, parameter_name(frame, message)
    return stream_of(frame, sender, message, kind)


def _unset(frame: bytes, message: int) -> tuple[bool, ...]:
    data = payload(frame).ljust(255, b"\0")
    return tuple(
        value != value or value in blanks
        for at, form, blanks in catalogue.OPTIONAL.get(message, ())
        for value in struct.unpack_from(form, data, at)
    )
