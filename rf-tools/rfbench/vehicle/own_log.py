"""The autopilot's own log, streamed to a companion as ArduCopter 4.5.7 and PX4 1.14.3 do it.

Each log has one topic of samples that count upwards, so that a reader can tell exactly what is missing.
"""

import math
import random
import struct
from abc import ABC, abstractmethod
from collections import deque

from rfbench.frames import Message, Talker, mavlink

SAMPLE_PERIOD = 0.01
LOG_COMPONENT = 155


class OwnLog(ABC):
    def __init__(self, talker: Talker, enabled: bool) -> None:
        self.samples = 0
        self._talker, self._enabled = talker, enabled
        self._to: tuple[int, int] | None = None
        self._due = 0.0
        self._random = random.Random(0)
        self._number, self._text = 0, b""  # of the next frame

    @property
    def deadline(self) -> float:
        return self._due if self._to else math.inf

    @abstractmethod
    def receive(self, message: Message, now: float) -> None: ...

    @abstractmethod
    def poll(self, now: float, armed: bool) -> None: ...

    def _take_samples(self, now: float, wanted: bool) -> list[bytes]:
        """Each is a time in microseconds, a count, and 64 bytes of noise."""
        samples = []
        self._due = max(self._due, now - 0.2)
        while self._due <= now:
            self._due += SAMPLE_PERIOD
            if wanted:
                samples.append(struct.pack("<QI", int(self._due * 1e6), self.samples) + self._random.randbytes(64))
                self.samples += 1
        return samples


class RemoteLog(OwnLog):
    """ArduPilot's. It logs only while armed, defines its messages once, and repeats a block until it is answered."""

    BLOCK, BUFFER, REPEAT, PATIENCE = 200, 150, 0.1, 10.0

    def __init__(self, talker: Talker, enabled: bool) -> None:
        super().__init__(talker, enabled)
        self._logger = mavlink.MAVLink(talker, talker.say.srcSystem, LOG_COMPONENT)
        self._logger.signing = talker.say.signing
        self._begin()

    def receive(self, message: Message, now: float) -> None:
        if message.get_type() != "REMOTE_LOG_BLOCK_STATUS" or not self._enabled:
            return
        if message.seqno == mavlink.MAV_REMOTE_LOG_DATA_BLOCK_STOP:
            self._to = None
        elif message.seqno == mavlink.MAV_REMOTE_LOG_DATA_BLOCK_START:
            if not self._to:
                self._begin()
                self._to = message.get_srcSystem(), message.get_srcComponent()
        elif message.seqno in self._unanswered:
            self._waiting_since = now
            _, block = self._unanswered.pop(message.seqno)
            if message.status == mavlink.MAV_REMOTE_LOG_DATA_BLOCK_NACK:
                self._unanswered[message.seqno] = -math.inf, block

    def poll(self, now: float, armed: bool) -> None:
        if not self._to:
            return
        if not self._unanswered:
            self._waiting_since = now
        elif now - self._waiting_since > self.PATIENCE:
            self._to = None
            return
        for sample in self._take_samples(now, armed):
            self._write(sample, now)
        while len(self._text) >= self.BLOCK:
            self._unanswered[self._number] = -math.inf, self._text[: self.BLOCK]
            self._number, self._text = self._number + 1, self._text[self.BLOCK :]
        for number, (sent, block) in self._unanswered.items():
            if now - sent > self.REPEAT:
                self._unanswered[number] = now, block
                self._logger.remote_log_data_block_send(*self._to, number, block)

    def _begin(self) -> None:
        self._unanswered: dict[int, tuple[float, bytes]] = {}
        self._number, self._text, self._dropped, self._waiting_since = 0, b"", 0, 0.0
        self._reported: float | None = None

    def _write(self, sample: bytes, now: float) -> None:
        if self._reported is None:
            self._text, self._reported = _dataflash_definitions(sample[:8]), now
        if len(self._unanswered) >= self.BUFFER:
            self._dropped += 1
            return
        self._text += b"\xa3\x95\x04" + sample
        if now - self._reported >= 1:
            self._reported = now
            self._text += b"\xa3\x95\x03" + sample[:8] + struct.pack("<II", self._number, self._dropped)


def _dataflash_definitions(time: bytes) -> bytes:
    formats = (
        (128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns"),
        (1, 75, b"MSG", b"QZ", b"TimeUS,Message"),
        (2, 35, b"PARM", b"QNff", b"TimeUS,Name,Value,Default"),
        (3, 19, b"DMS", b"QII", b"TimeUS,N,Dp"),
        (4, 79, b"IMU", b"QIa", b"TimeUS,Count,Noise"),
    )
    text = b"".join(struct.pack("<3sBB4s16s64s", b"\xa3\x95\x80", *each) for each in formats)
    text += struct.pack("<3s8s64s", b"\xa3\x95\x01", time, b"ArduCopter V4.5.7")
    return text + b"".join(struct.pack("<3s8s16sff", b"\xa3\x95\x02", time, b"P%d" % n, n, 0) for n in range(40))


class UlogStream(OwnLog):
    """PX4's. It logs always, and numbers the frames with its telemetry. Only its definitions are ever sent again."""

    PACKET, REPEAT, TRIES, LEAST_RATE = 249, 0.05, 50, 5000

    def __init__(self, talker: Talker, enabled: bool, rate: float) -> None:
        """`rate` is MAV_n_RATE."""
        super().__init__(talker, enabled)
        self._rate = rate
        self._first: int | None = None  # where a message begins in the next frame
        self._begin()

    def receive(self, message: Message, now: float) -> None:
        if message.get_type() == "LOGGING_ACK":
            if self._definitions and message.sequence == self._number:
                self._definitions.popleft()
                self._number, self._tries, self._due = self._number + 1, 0, now
        elif message.get_type() == "COMMAND_LONG" and (self._enabled or self._rate < self.LEAST_RATE):
            sender = message.get_srcSystem(), message.get_srcComponent()
            self._talker.say.command_ack_send(message.command, self._obey(message.command, sender), 0, 0, *sender)

    def poll(self, now: float, armed: bool) -> None:
        if not self._to or now < self._due:
            return
        if self._definitions:
            self._tries, self._due = self._tries + 1, now + self.REPEAT
            data = self._definitions[0]
            self._talker.say.logging_data_acked_send(*self._to, self._number, len(data), 0, data.ljust(self.PACKET))
            self._to = self._to if self._tries <= self.TRIES else None
            return
        for sample in self._take_samples(now, True):
            self._first = len(self._text) if self._first is None else self._first
            self._text += _ulog(b"D", bytes(2) + sample)
            if len(self._text) >= self.PACKET:
                data, self._text = self._text[: self.PACKET], self._text[self.PACKET :]
                self._talker.say.logging_data_send(*self._to, self._number % 0x10000, len(data), self._first, data)
                self._number, self._first = self._number + 1, None

    def _obey(self, command: int, sender: tuple[int, int]) -> int:
        if command == mavlink.MAV_CMD_LOGGING_STOP:
            self._to = None
        elif self._rate < self.LEAST_RATE:
            return int(mavlink.MAV_RESULT_DENIED)
        elif self._to:
            return int(mavlink.MAV_RESULT_TEMPORARILY_REJECTED)
        else:
            self._begin()
            self._to = sender
        return int(mavlink.MAV_RESULT_ACCEPTED)

    def _begin(self) -> None:
        text = b"ULog\x01\x12\x35\x01" + bytes(8) + _ulog(b"B", bytes(40))
        text += _ulog(b"F", b"sensor:uint64_t timestamp;uint32_t count;uint8_t[64] noise;")
        text += b"".join(_ulog(b"P", b"\x0bint32_t P%02d" % n + struct.pack("<i", n)) for n in range(40))
        text += _ulog(b"A", bytes(3) + b"sensor")
        self._definitions = deque(text[at : at + self.PACKET] for at in range(0, len(text), self.PACKET))
        self._number, self._tries, self._text = 0, 0, b""
        self._first = None


def _ulog(kind: bytes, content: bytes) -> bytes:
    return struct.pack("<H", len(content)) + kind + content
