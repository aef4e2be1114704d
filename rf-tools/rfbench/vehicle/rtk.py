"""A base receiver, and a vehicle's receiver. They share no code with the gateway, so that its faults cannot hide."""

import math
import random

from rfbench.frames import Message

FRAGMENT = 180
MSM7 = (1077, 1087, 1097, 1127)
POSITION_LIFETIME, OBSERVATION_LIFETIME = 60.0, 5.0


def _crc(data: bytes) -> bytes:
    crc = 0
    for byte in data:
        crc ^= byte << 16
        for _ in range(8):
            crc = crc << 1 ^ 0x1864CFB if crc & 0x800000 else crc << 1
    return crc.to_bytes(3, "big")


def rtcm(number: int, size: int, rng: random.Random, more: bool = False) -> bytes:
    """A message of `size` bytes in all. Its content is noise, as real observations nearly are.

    `more` is the bit by which an observation says that others of its epoch follow.
    """
    head = (number << 44 | rng.getrandbits(42) << 2 | more << 1).to_bytes(7, "big")
    body = b"\xd3" + (size - 6).to_bytes(2, "big") + (head + rng.randbytes(size))[: size - 6]
    return body + _crc(body)


def rtcm_number(message: bytes) -> int:
    return int.from_bytes(message[3:5], "big") >> 4


class Base:
    """Its epochs have about `size` bytes, and every fifth has its position."""

    def __init__(self, size: int = 600, seed: int = 0) -> None:
        self._size, self._random, self._epochs = size, random.Random(f"{seed} base"), 0
        self._position = rtcm(1005, 25, self._random)

    def epoch(self) -> list[bytes]:
        sizes = (round(self._size / len(MSM7) * self._random.uniform(0.75, 1.25)) for _ in MSM7)
        messages = [rtcm(n, size, self._random, more=n != MSM7[-1]) for n, size in zip(MSM7, sizes, strict=True)]
        self._epochs += 1
        return messages + [self._position] * (self._epochs % 5 == 1)


class Rover:
    """Joins fragments by ArduPilot's rules, and keeps the messages whose CRC holds."""

    def __init__(self) -> None:
        self.messages: list[tuple[float, bytes]] = []
        self._sequence = -1
        self._fragments: dict[int, bytes] = {}
        self._stream = b""
        self._located = self._observed = -math.inf

    def fix_type(self, now: float) -> int:
        return 6 if now - self._located < POSITION_LIFETIME and now - self._observed < OBSERVATION_LIFETIME else 3

    def receive(self, message: Message, now: float) -> None:
        data, index, sequence = bytes(message.data[: message.len]), message.flags >> 1 & 3, message.flags >> 3
        if not message.flags & 1:
            return self._inject(data, now)
        if sequence != self._sequence or index in self._fragments:
            self._sequence, self._fragments = sequence, {}
        self._fragments[index] = data
        last = max(self._fragments)
        if len(self._fragments) == last + 1 and (last == 3 or len(self._fragments[last]) < FRAGMENT):
            self._inject(b"".join(piece for _, piece in sorted(self._fragments.items())), now)
            self._fragments = {}

    def _inject(self, data: bytes, now: float) -> None:
        """A receiver that has begun a message takes whatever comes next for its rest."""
        self._stream += data
        while (start := self._stream.find(b"\xd3")) >= 0:
            size = 6 + (int.from_bytes(self._stream[start + 1 : start + 3], "big") & 0x3FF)
            if start + size > len(self._stream):
                return
            message, self._stream = self._stream[start : start + size], self._stream[start + size :]
            if _crc(message[:-3]) == message[-3:]:
                self.messages.append((now, message))
                if rtcm_number(message) in (1005, 1006):
                    self._located = now
                else:
                    self._observed = now
        self._stream = b""
