"""Messages between the two gateways themselves. They go through the stream in small parts, when nothing else does."""

from collections import deque

from mavsec.link.limits import MAX_MANAGEMENT_BACKLOG, MAX_MANAGEMENT_MESSAGE, NEVER
from mavsec.link.session.blocks import Subject, Writer
from mavsec.link.wire import ProtocolViolation

_PART = 128
_BUSY_INTERVAL = 1.0  # a part goes this often even while frames fill the link


class Management:
    def __init__(self) -> None:
        self.backlog = 0
        """Bytes that wait to enter the stream."""
        self._received: deque[bytes] = deque(maxlen=MAX_MANAGEMENT_BACKLOG // _PART)
        self._parts: deque[tuple[Subject, bytes]] = deque()
        self._partial = b""
        self._written_at = -NEVER

    def send(self, message: bytes) -> bool:
        if self.backlog + len(message) > MAX_MANAGEMENT_BACKLOG:
            return False
        for at in range(0, len(message), _PART):
            subject = Subject.MANAGEMENT_PART if at + _PART < len(message) else Subject.MANAGEMENT_END
            self._parts.append((subject, message[at : at + _PART]))
        self.backlog += len(message)
        return True

    def write(self, writer: Writer, idle: bool, now: float) -> bool:
        """Writes one part, if one may go."""
        if not self._parts or not (idle or now >= self._written_at + _BUSY_INTERVAL):
            return False
        subject, part = self._parts.popleft()
        writer.message(subject, part)
        self.backlog, self._written_at = self.backlog - len(part), now
        return True

    def take(self) -> list[bytes]:
        messages = list(self._received)
        self._received.clear()
        return messages

    def heard(self, part: bytes, last: bool) -> None:
        self._partial += part
        if len(self._partial) > MAX_MANAGEMENT_MESSAGE:
            raise ProtocolViolation("a management message is too long")
        if last:
            self._received.append(self._partial)
            self._partial = b""
