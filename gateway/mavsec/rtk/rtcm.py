"""RTCM 3 messages, and how GPS_RTCM_DATA carries them.

D3 | 6 zero bits, length (10 bits) | message number (12 bits), ... | CRC-24Q
"""

import re
from collections.abc import Iterator

FRAGMENT, MOST_FRAGMENTS = 180, 4
BASE_POSITION = (1005, 1006)
CONSTELLATIONS = {107: "GPS", 108: "GLONASS", 109: "Galileo", 110: "SBAS", 111: "QZSS", 112: "BeiDou", 113: "NavIC"}
"""By the number of a multiple signal message (MSM) without its last digit, which is its kind, 1 to 7."""

OBSERVATIONS = frozenset(
    [*range(1001, 1005), *range(1009, 1013), *range(1057, 1069), *range(1071, 1138), *range(1240, 1271)]
)
_START = re.compile(rb"\xd3(?=[\x00-\x03]|\Z)")
_MOST_FAILURES = 16  # in one piece of input, which bounds the work that crafted bytes can cause


def _crc_of_byte(byte: int) -> int:
    crc = byte << 16
    for _ in range(8):
        crc = crc << 1 ^ (0x1864CFB if crc & 0x800000 else 0)
    return crc


_CRCS = [_crc_of_byte(byte) for byte in range(256)]


def crc24q(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc = (crc & 0xFFFF) << 8 ^ _CRCS[crc >> 16 ^ byte]
    return crc


def number(message: bytes) -> int:
    return message[3] << 4 | message[4] >> 4


def is_observation(message: bytes) -> bool:
    """Whether it is of the kind that grows old. The others describe the base or the orbits."""
    return number(message) in OBSERVATIONS


class Framer:
    """Finds the intact messages in a stream. Noise or a damaged message neither costs nor delays those after it."""

    def __init__(self) -> None:
        self.damaged = 0
        self._held = b""
        self._in_step = False  # the held bytes begin where a message ended

    def feed(self, data: bytes) -> list[bytes]:
        data, messages, failures = self._held + data, [], 0
        expected = 0 if self._in_step else -1
        at, hold = 0, len(data)
        while failures < _MOST_FAILURES and (found := _START.search(data, at)):
            start, at = found.start(), found.end()
            end = start + 6 + int.from_bytes(data[at : at + 2], "big")
            if end > len(data):
                hold = min(hold, start)
            elif crc24q(data[start:end]):
                failures += 1
            else:
                self.damaged += 0 <= expected < start and data[expected] == 0xD3
                if end - start >= 8:  # casters send empty ones to keep a connection
                    messages.append(data[start:end])
                at = expected = end
                hold = len(data)
        self.damaged += 0 <= expected < hold and data[expected] == 0xD3
        self._held, self._in_step = data[hold:], hold == expected
        return messages


class Fragmenter:
    """Each message begins a sequence of its own, so that a link can drop whole messages."""

    def __init__(self) -> None:
        self._sequence = 0

    def payloads(self, message: bytes) -> Iterator[bytes]:
        """Autopilots pass the bytes on in order, so a message that is too long for one sequence takes two."""
        longest = FRAGMENT * MOST_FRAGMENTS
        for part in (message[at : at + longest] for at in range(0, len(message), longest)):
            flags, self._sequence = self._sequence << 3, (self._sequence + 1) % 32
            if len(part) <= FRAGMENT:
                yield bytes([flags, len(part)]) + part
                continue
            # Only a short fragment, if need be an empty one, or the fourth tells the receiver that it has all.
            for index in range(min(len(part) // FRAGMENT + 1, MOST_FRAGMENTS)):
                piece = part[index * FRAGMENT :][:FRAGMENT]
                yield bytes([flags | index << 1 | 1, len(piece)]) + piece


def carried(payload: bytes) -> bytes:
    """The RTCM bytes in the payload of a GPS_RTCM_DATA."""
    payload = payload.ljust(2 + FRAGMENT, b"\0")
    return payload[2 : 2 + min(payload[1], FRAGMENT)]
