"""MAVLink as a test instrument needs it.

This is built on pymavlink and not on the gateway's parser, so that a fault in that parser cannot hide itself.
"""

from binascii import crc_hqx
from typing import Any

from pymavlink.dialects.v20 import all as _dialect

mavlink: Any = _dialect

Message = Any
"""One of pymavlink's message objects."""

V1, V2 = 0xFE, 0xFD
LONGEST_FRAME = 280
SIGNATURE_SIZE = 13

_CRC_EXTRA = {number: bytes([kind.crc_extra]) for number, kind in mavlink.mavlink_map.items()}
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_DECODER = mavlink.MAVLink(None)


def frame_size(data: bytes | bytearray, at: int = 0) -> int:
    """The size of the frame whose header would start here, or 0 if none can."""
    if at + 3 > len(data):
        return 0
    if data[at] == V1:
        return data[at + 1] + 8
    if data[at] == V2 and data[at + 2] <= 1:
        return data[at + 1] + 12 + SIGNATURE_SIZE * data[at + 2]
    return 0


def header_size(frame: bytes) -> int:
    return 6 if frame[0] == V1 else 10


def message_id(frame: bytes) -> int:
    return frame[5] if frame[0] == V1 else frame[7] + 256 * (frame[8] + 256 * frame[9])


def message_name(number: int) -> str:
    kind = mavlink.mavlink_map.get(number)
    return str(kind.msgname) if kind else f"UNKNOWN_{number}"


def sender(frame: bytes) -> tuple[int, int]:
    """System and component."""
    return (frame[3], frame[4]) if frame[0] == V1 else (frame[5], frame[6])


def stream_of(frame: bytes) -> bytes:
    """Equal for the frames of one sender and message, in either version."""
    return frame[3:6] + b"\0\0" if frame[0] == V1 else frame[5:10]


def from_autopilot(frame: bytes) -> bool:
    """Whether this is an autopilot's heartbeat."""
    return message_id(frame) == 0 and sender(frame)[1] == 1 and payload(frame)[4:5] != bytes([mavlink.MAV_TYPE_GCS])


def payload(frame: bytes) -> bytes:
    start = header_size(frame)
    return frame[start : start + frame[1]]


def checksum(frame: bytes) -> bytes | None:
    """The two bytes that should follow the payload, or None if the message is unknown."""
    extra = _CRC_EXTRA.get(message_id(frame))
    if extra is None:
        return None
    # MAVLink's CRC is CCITT's with the bits of each byte in the other order.
    checked = (frame[1 : header_size(frame) + frame[1]] + extra).translate(_MIRRORED)
    return crc_hqx(checked, 0xFFFF).to_bytes(2).translate(_MIRRORED)


def checksum_holds(frame: bytes) -> bool | None:
    """None if the message is unknown."""
    expected = checksum(frame)
    return None if expected is None else frame.startswith(expected, header_size(frame) + frame[1])


def as_system(frame: bytes, system: int) -> bytes | None:
    """The frame as another system would send it. None if it is signed or unknown."""
    at, size = (5, 10) if frame[0] == V2 else (3, 6)
    body = (frame[:at] + bytes([system]) + frame[at + 1 :])[: size + len(payload(frame))]
    check = checksum(body)
    return body + check if check and len(body) + 2 == len(frame) else None


def decode(frame: bytes) -> Message | None:
    """None for a damaged frame or an unknown message."""
    if message_id(frame) not in _CRC_EXTRA:
        return None
    try:
        return _DECODER.decode(bytearray(frame))
    except mavlink.MAVError:
        return None


class Talker:
    """One component's voice: `talker.say.heartbeat_send(...)` numbers a MAVLink 2 frame and keeps it for `take`."""

    def __init__(self, system: int, component: int, signed: bool = False) -> None:
        self.say = mavlink.MAVLink(self, system, component)
        if signed:
            signing = self.say.signing
            signing.secret_key, signing.link_id, signing.timestamp, signing.sign_outgoing = bytes(32), 0, 1, True
        self.waiting: list[bytes] = []
        self.bytes_said = 0

    def write(self, frame: bytes) -> None:
        self.waiting.append(bytes(frame))
        self.bytes_said += len(frame)

    def take(self) -> list[bytes]:
        frames, self.waiting = self.waiting, []
        return frames
