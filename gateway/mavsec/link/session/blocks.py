"""What the stream holds: blocks of coded frames, and the session's own messages.

    item       varint(length << 3 | type) | that many bytes
    block      [command stamp] [control stamp] [fresh stamp] | the codec's block      the type's bits say which stamps
    message    subject | body                                                         type 0

Version 1 has no fresh stamp and no subject: types 0 to 3 are blocks, and 4 to 7 are the first four subjects.

A stamp is when the block's oldest frame of that expiry reached the sender, in 8 ms ticks, as a zigzag varint of the
step from the stamp before it. Times count from when the sender made the session. Frames are numbered in the order in
which they stand, from 0 or as the last NUMBER says.
"""

from collections.abc import Callable
from enum import IntEnum
from itertools import pairwise

from mavsec.codec import MAX_FRAMES, CodecError, Decoder, Encoder
from mavsec.link.counters import Counters
from mavsec.link.limits import NEVER
from mavsec.link.queue import kinds
from mavsec.link.queue.kinds import Expiry, Kind
from mavsec.link.queue.lanes import Entry
from mavsec.link.queue.queue import Need, Queue
from mavsec.link.session.age import PeerClock
from mavsec.link.session.datagram import Templates
from mavsec.link.session.delivery import Delivery
from mavsec.link.session.outbox import Numbers
from mavsec.link.session.stream import Outgoing
from mavsec.link.wire import ProtocolViolation, item, read_varint, read_zigzag, varint, zigzag

MAX_ITEM = 2047
TICK = 0.008

_WRAPPING = 4  # about what an item's head and stamps take
_ANSWER_BLOCK = 40  # a block that holds an answer ends here, so that it waits for little else


class Subject(IntEnum):
    """Unknown ones are ignored."""

    ECHO = 4
    """varint(record counter) | varint(when it arrived, in ms). Version 2 has receipts instead."""
    REKEY = 5
    RESET_REQUEST = 6
    RESET = 7
    NUMBER = 8
    """varint(the next frame's number), then for each jump: varint(frames before it) | zigzag(jump)."""
    MANAGEMENT_PART = 9
    MANAGEMENT_END = 10


class Writer:
    def __init__(self, stream: Outgoing, version: int, compress: bool, counters: Counters, epoch: float) -> None:
        self._stream, self._version, self._compress = stream, version, compress
        self._counters, self._epoch = counters, epoch
        self._encoder = Encoder(compress)
        self._stamp = self._number = 0
        self._typical = 12.0  # coded bytes a frame
        self._used = False
        self.templates = Templates()

    def message(self, subject: Subject, body: bytes = b"") -> None:
        self._stream.write(item(subject, body) if self._version == 1 else item(0, bytes([subject]) + body))

    def reset(self) -> None:
        if self._used:
            self._encoder, self.templates, self._used = Encoder(self._compress), Templates(), False
        self._number = -1  # the peer could not count the frames that it dropped
        self.message(Subject.RESET)

    def block(self, queue: Queue, numbers: Numbers, size: int, least: Need, now: float) -> list[Entry]:
        """Codes waiting frames until the unsent data is near `size`."""
        entries: list[Entry] = []
        oldest = [NEVER] * len(Expiry)
        size, pressing = size - self._stream.unsent - _WRAPPING, False
        while len(entries) < MAX_FRAMES and (entry := queue.take(now, least)):
            numbers.give(entry)
            entries.append(entry)
            cost = self._encoder.add(entry.frame)
            queue.charge(entry, cost)
            self._counters.sent(entry, cost, now)
            self._typical += (cost - self._typical) / 16
            expiry = entry.meaning.expiry if self._version > 1 else entry.meaning.expiry_1
            oldest[expiry] = min(entry.at, oldest[expiry])
            pressing = pressing or entry.kind is Kind.ANSWER
            room = size - self._encoder.size
            if room < self._typical or (pressing and room < size - _ANSWER_BLOCK and queue.need < Need.CONTROL):
                break
        if entries:
            if self._version > 1:
                self._announce([entry.number for entry in entries])
            self._finish(oldest, now)
            position = self._stream.written
            for entry in entries:
                self.templates.learn(entry.frame, entry.sender, entry.message, position)
        return entries

    def _announce(self, numbers: list[int]) -> None:
        jumps, run = b"", 1
        for before, number in pairwise(numbers):
            if number != before + 1:
                jumps, run = jumps + varint(run) + zigzag(number - before - 1), 0
            run += 1
        if jumps or numbers[0] != self._number:
            self.message(Subject.NUMBER, varint(numbers[0]) + jumps)
        self._number = numbers[-1] + 1

    def _finish(self, oldest: list[float], now: float) -> None:
        if self._version > 1 and (oldest[Expiry.TELEMETRY] < NEVER or min(oldest[: Expiry.TELEMETRY]) == NEVER):
            oldest[Expiry.FRESH] = min(oldest[Expiry.FRESH], now)
        kind, body = 0, b""
        for bit, at in enumerate(oldest[: Expiry.TELEMETRY]):
            if at < NEVER:
                stamp = int((at - self._epoch) // TICK)
                kind, body, self._stamp = kind | 1 << bit, body + zigzag(stamp - self._stamp), stamp
        body += self._encoder.finish()
        self._counters.totals.sent_coded_bytes += len(body) + 2
        self._used = True
        self._stream.write(item(kind, body))


class Reader:
    def __init__(
        self,
        writer: Writer,
        version: int,
        clock: PeerClock,
        delivery: Delivery,
        counters: Counters,
        heard: Callable[[int, bytes], None],
    ) -> None:
        """`heard` gets the messages that are not about blocks."""
        self._writer, self._version, self._clock = writer, version, clock
        self._delivery, self._counters, self._heard = delivery, counters, heard
        self._decoder: Decoder | None = Decoder()  # None from a fault until the peer's reset
        self._buffer = bytearray()
        self._stamp = self._number = 0
        self._jumps: dict[int, int] = {}  # by the frame's place in the next block
        self.templates = Templates()
        self.faults = 0

    def feed(self, data: bytes, now: float) -> None:
        """After a ProtocolViolation the stream cannot go on."""
        self._buffer += data
        while self._buffer:
            try:
                head, at = read_varint(self._buffer, 0)
            except IndexError:
                return
            if head >> 3 > MAX_ITEM:
                raise ProtocolViolation("an item is too long")
            kind, end = head & 7, at + (head >> 3)
            if end > len(self._buffer):
                return
            body = bytes(self._buffer[at:end])
            del self._buffer[:end]
            try:
                if self._version == 1 and kind >= Subject.ECHO:
                    self._message(kind, body)
                elif self._version > 1 and not kind:
                    self._message(body[0], body[1:])
                else:
                    self._block(kind, body, now)
            except IndexError as error:
                raise ProtocolViolation("an item is cut short") from error

    def _message(self, subject: int, body: bytes) -> None:
        if subject == Subject.RESET_REQUEST:
            self._writer.reset()
        elif subject == Subject.RESET:
            if self._decoder:
                raise ProtocolViolation("a reset that nobody asked for")
            self._decoder = Decoder()
        elif subject == Subject.NUMBER:
            (self._number, at), place, self._jumps = read_varint(body, 0), 0, {}
            while at < len(body):
                run, at = read_varint(body, at)
                place += run
                self._jumps[place], at = read_zigzag(body, at)
        else:
            self._heard(subject, body)

    def _block(self, kind: int, body: bytes, now: float) -> None:
        ages, at = [NEVER, NEVER, NEVER, NEVER, 0.0], 0
        for bit in range(Expiry.TELEMETRY):
            if kind >> bit & 1:
                step, at = read_zigzag(body, at)
                self._stamp += step
                ages[bit] = self._clock.age(self._stamp * TICK, now)
        ages[Expiry.TELEMETRY] = ages[Expiry.FRESH]
        self._counters.totals.received_coded_bytes += len(body) + 2
        jumps, self._jumps = self._jumps, {}
        for place, frame in enumerate(self._decode(body[at:])):
            self._number += jumps.get(place, 0)
            sender, message, _ = kinds.header(frame)
            self.templates.learn(frame, sender, message)
            self._delivery.offer(frame, self._number, ages)
            self._number += 1

    def _decode(self, block: bytes) -> list[bytes]:
        if self._decoder:
            try:
                frames = self._decoder.decode(block)
                if all(map(kinds.is_frame, frames)):
                    return frames
            except CodecError:
                pass
            self._decoder, self.templates = None, Templates()
            self.faults += 1
            self._writer.message(Subject.RESET_REQUEST)
        self._counters.refused["nonsense"] += 1
        return []
