"""The vehicle's side of a dataflash log's download, and of a file's by FTP.

As in ArduPilot 4.5, both go as fast as the port takes them, whatever RADIO_STATUS says.
"""

import struct
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple, Self

from rfbench.frames import Message, Talker

LOG_PIECE, FILE_PIECE, LONGEST_BURST = 90, 239, 2000

_HEAD = struct.Struct("<HBBBBBxI")
_UNKNOWN_COMMAND = b"\x07"


class Opcode(IntEnum):
    TERMINATE = 1
    OPEN = 4
    READ = 5
    BURST = 15
    ACK = 128
    NAK = 129


class Ftp(NamedTuple):
    """The payload of FILE_TRANSFER_PROTOCOL."""

    number: int
    opcode: int
    offset: int = 0
    data: bytes = b""
    answers: int = 0
    """The request's opcode."""

    @classmethod
    def of(cls, message: Message) -> Self:
        payload = bytes(message.payload)
        number, _, opcode, size, answers, _, offset = _HEAD.unpack_from(payload)
        return cls(number, opcode, offset, payload[_HEAD.size :][:size], answers)

    def send(self, talker: Talker, to: tuple[int, int]) -> None:
        head = _HEAD.pack(self.number % 0x10000, 0, self.opcode, len(self.data), self.answers, 0, self.offset)
        talker.say.file_transfer_protocol_send(0, *to, (head + self.data).ljust(251, b"\0"))


class Downloads:
    def __init__(self, talker: Talker, log: bytes, file: bytes) -> None:
        """`file` is served under any name. Without one, FTP is refused, and stations fall back to other protocols."""
        self._talker, self._log, self._file = talker, log, file
        self._running: dict[str, tuple[Iterator[int], Callable[[int], None]]] = {}

    @property
    def active(self) -> bool:
        return bool(self._running)

    def receive(self, message: Message) -> None:
        match message.get_type():
            case "LOG_REQUEST_LIST":
                count = int(bool(self._log))
                self._talker.say.log_entry_send(count, count, count, 0, len(self._log))
            case "LOG_REQUEST_DATA":
                end = min(message.ofs + message.count, len(self._log))
                self._running["log"] = iter(range(message.ofs, end, LOG_PIECE)), self._send_log
            case "LOG_REQUEST_END":
                self._running.pop("log", None)
            case "FILE_TRANSFER_PROTOCOL":
                self._serve(Ftp.of(message), (message.get_srcSystem(), message.get_srcComponent()))

    def send_next(self) -> None:
        for name, (offsets, send) in list(self._running.items()):
            if (offset := next(offsets, None)) is None:
                del self._running[name]
            else:
                send(offset)

    def _send_log(self, offset: int) -> None:
        piece = self._log[offset : offset + LOG_PIECE]
        self._talker.say.log_data_send(1, offset, len(piece), piece.ljust(LOG_PIECE, b"\0"))

    def _serve(self, request: Ftp, to: tuple[int, int]) -> None:
        def reply(opcode: Opcode, data: bytes = b"", offset: int = 0) -> None:
            number = request.number + 1 + max(offset - request.offset, 0) // FILE_PIECE
            Ftp(number, opcode, offset, data, request.opcode).send(self._talker, to)

        def piece(offset: int) -> None:
            reply(Opcode.ACK, self._file[offset : offset + FILE_PIECE], offset)

        match request.opcode if self._file else None:
            case Opcode.OPEN:
                reply(Opcode.ACK, len(self._file).to_bytes(4, "little"))
            case Opcode.READ:
                piece(request.offset)
            case Opcode.BURST:
                self._running["file"] = iter(range(request.offset, len(self._file), FILE_PIECE)[:LONGEST_BURST]), piece
            case Opcode.TERMINATE:
                self._running.pop("file", None)
                reply(Opcode.ACK)
            case _:
                reply(Opcode.NAK, _UNKNOWN_COMMAND)
