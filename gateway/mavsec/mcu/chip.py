"""The chip's commands, as calls that wait."""

import os
import struct
import threading
from dataclasses import dataclass
from typing import Literal, Self

from mavsec.handshake import MESSAGE_SIZE, Secrets, Terms
from mavsec.keys import Certificate

from .line import ChipError, Line
from .protocol import MAX_BODY, REPLY, VERSION, Command, Operation, Status

__all__ = ["Chip", "ChipError", "Info", "RefusedError"]

Stage = Literal["blank", "requested", "enrolled"]
Entropy = Literal["fault", "none", "seed", "generator"]
Protection = Literal["unknown", "open", "storage", "full"]
"""What a debugger cannot read. With `storage` it can still read RAM, where the key is too."""

_PROTECTIONS: tuple[Protection, ...] = ("unknown", "open", "storage", "full")
_STAGES: tuple[Stage, ...] = ("blank", "requested", "enrolled")
_ENTROPY: tuple[Entropy, ...] = ("fault", "none", "seed", "generator")
_INFO = struct.Struct("<4BI32s44s")
_SESSION = struct.Struct("32s32s32s")

# Seconds to wait, and how many times. The ATmega2560 needs about 3 s for a handshake's step, and 1 s to store.
_PATIENCE = (5.0, 3)
_INFO_PATIENCE = (1.0, 5)

_AVR_LOCK = (
    "an AVR can protect only its storage, and needs a programmer: "
    "`avrdude -p m2560 -c YOUR_ISP -U hfuse:w:0xd9:m -U efuse:w:0xfc:m -U lock:w:0xfc:m`"
)
_FAULTS = {
    Status.STORAGE: "cannot write its storage; check its supply, and replace it if this stays",
    Status.ENTROPY: "has a fault in its random number generator; reset it, and replace it if this stays",
    Status.FORMAT: "holds a key from a newer firmware; flash that firmware again, or use `mavsec mcu erase`",
}


class RefusedError(ChipError):
    """The chip works, but the input is bad or the command is out of order."""

    def __init__(self, device: str, status: Status) -> None:
        cause = "a command out of order" if status is Status.ORDER else "its input"
        super().__init__(f"the coprocessor on {device} refused {cause}")
        self.status = status


@dataclass(frozen=True)
class Info:
    """`bpv_picks` is 0 on a chip that uses the comb. The key and the certificate are there once it is enrolled."""

    board: str
    firmware: int
    stage: Stage
    entropy: Entropy
    bpv_picks: int
    ram_untouched: int
    fleet_key: bytes | None
    certificate: bytes | None

    @property
    def fingerprint(self) -> str | None:
        try:
            return Certificate.from_bytes(self.certificate).fingerprint if self.certificate else None
        except ValueError:
            return "of an unknown kind"


@dataclass(frozen=True)
class Safeguards:
    """Firmware 1 reports neither."""

    protection: Protection = "unknown"
    brown_out_reset: bool | None = None


class Chip:
    """Every call may raise ChipError. The port is locked until `close`."""

    def __init__(self, device: str, stop: threading.Event | None = None) -> None:
        self.device = device
        self._line = Line(device, stop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._line.close()

    def info(self) -> Info:
        body = self._call(Command.INFO, b"", None)
        try:
            firmware, stage, entropy, picks, ram, fleet_key, certificate = _INFO.unpack_from(body)
            identity = (fleet_key, certificate) if _STAGES[stage] == "enrolled" else (None, None)
            board = "".join(letter for letter in body[_INFO.size :].decode("ascii") if letter.isprintable())
            return Info(board, firmware, _STAGES[stage], _ENTROPY[entropy], picks, ram, *identity)
        except (struct.error, IndexError, UnicodeDecodeError):
            raise self._mismatch("gave a reply of the wrong form") from None

    def safeguards(self) -> Safeguards:
        return self._protect(b"") if self.info().firmware > 1 else Safeguards()

    def protect(self, level: Protection) -> Safeguards:
        """Raises the read protection, and never lowers it. `full` is for good, and ends firmware updates."""
        if (info := self.info()).firmware == 1:
            raise self._mismatch("cannot set its read protection")
        try:
            return self._protect(b"lock" + bytes([_PROTECTIONS.index(level)]))
        except RefusedError:
            cure = _AVR_LOCK if info.board == "atmega2560" else "check its supply, and that it is a real chip"
            raise ChipError(f"the coprocessor on {self.device} cannot set that protection itself; {cure}") from None

    def _protect(self, body: bytes) -> Safeguards:
        level, brown_out = self._call(Command.PROTECT, body, 2)
        return Safeguards(_PROTECTIONS[level] if level < len(_PROTECTIONS) else "unknown", bool(brown_out))

    def request(self) -> bytes:
        """Begins a key, unless one is begun, and gives the point for the fleet to certify."""
        return self._call(Command.REQUEST, os.urandom(32), 32)

    def accept(self, fleet_key: bytes, certificate: bytes, answer: bytes) -> None:
        self._call(Command.ACCEPT, fleet_key + certificate + answer, 0)

    def erase(self) -> None:
        self._call(Command.ERASE, b"erase", 0)

    def initiate(self, terms: Terms, entropy: bytes) -> bytes:
        return self._call(Command.INITIATE, entropy + terms.peer + terms.psk + terms.prologue, MESSAGE_SIZE)

    def finish(self, reply: bytes) -> Secrets:
        return Secrets(*_SESSION.unpack(self._call(Command.FINISH, reply, _SESSION.size)))

    def respond(self, terms: Terms, entropy: bytes, message: bytes) -> tuple[bytes, Secrets]:
        request = entropy + terms.peer + terms.psk + message + terms.prologue
        body = self._call(Command.RESPOND, request, MESSAGE_SIZE + _SESSION.size)
        return body[:MESSAGE_SIZE], Secrets(*_SESSION.unpack_from(body, MESSAGE_SIZE))

    def calculate(self, operation: Operation, *operands: bytes) -> bytes:
        return self._call(Command.CALCULATE, bytes([operation]) + b"".join(operands), 32)

    def _call(self, command: Command, body: bytes, size: int | None) -> bytes:
        if len(body) > MAX_BODY:
            raise RefusedError(self.device, Status.LENGTH)
        reply = self._line.exchange(command, body, *(_INFO_PATIENCE if command is Command.INFO else _PATIENCE))
        if reply.version != VERSION:
            raise self._mismatch(f"speaks version {reply.version} of the protocol, not {VERSION}")
        status = reply.code & ~REPLY
        if status in (Status.ORDER, Status.REFUSED, Status.LENGTH):
            raise RefusedError(self.device, Status(status))
        if status in _FAULTS:
            raise ChipError(f"the coprocessor on {self.device} {_FAULTS[Status(status)]}")
        if status != Status.OK:
            raise self._mismatch(f"answered {command.name} with status {status}")
        if size is not None and len(reply.body) != size:
            raise self._mismatch("gave a reply of the wrong form")
        return reply.body

    def _mismatch(self, what: str) -> ChipError:
        return ChipError(f"the coprocessor on {self.device} {what}; flash the firmware of this mavsec")
