"""Requests and replies over one session's management messages, which are reliable and ordered.

    message   version:1 | flags:1 | id:16 | piece              flags: 1 is a reply, 2 has more pieces
    pieces    zlib( JSON object | newline | data )

A request's object has its `kind`, and a refusal's has `error` and `message`.
"""

import json
import logging
import struct
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from mavsec.control import protocol
from mavsec.errors import MavsecError, printable
from mavsec.management.allowance import LEAST_RATE

log = logging.getLogger(__name__)
T = TypeVar("T")

VERSION = 1
PIECE = 124
MAX_BODY = 512 * 1024
MAX_PENDING = 8
PATIENCE = 30.0
"""Seconds without a piece of any reply."""

_HEADER = struct.Struct("<BBH")
_REPLY, _MORE = 1, 2


class FarError(protocol.ControlError):
    """The codes are the control socket's, and: no_link, no_answer, off, conflict, on_trial, undone."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(cast(protocol.Code, code), message)
        self.reason = code


def peers_words(text: str) -> str:
    """They must neither flood nor steer a terminal."""
    return printable(text[:2000], lines=True)


@dataclass(frozen=True)
class Message:
    fields: dict[str, Any] = field(default_factory=dict)
    data: bytes = b""

    def get(self, name: str, kind: type[T]) -> T:
        if type(value := self.fields.get(name)) is not kind:
            raise FarError("invalid", f"a message has no valid {name}; install the same mavsec on both ends")
        return value

    def pack(self) -> bytes:
        body = json.dumps(self.fields, separators=(",", ":")).encode() + b"\n" + self.data
        if len(body) > MAX_BODY:
            raise FarError("invalid", f"a message over the link may have {MAX_BODY // 1024} kB at most")
        return zlib.compress(body)

    @classmethod
    def unpack(cls, packed: bytes) -> "Message":
        try:
            inflater = zlib.decompressobj()
            head, _, data = inflater.decompress(packed, MAX_BODY + 1).partition(b"\n")
            if inflater.eof and isinstance(fields := json.loads(head), dict):
                return cls(fields, data)
        except (zlib.error, ValueError, RecursionError):
            pass
        raise FarError("invalid", "a message is damaged or too large; install the same mavsec on both ends")


class Exchange:
    def __init__(self, send: Callable[[bytes], None], serve: Callable[[Message], Message]) -> None:
        """`serve` answers the peer's requests, and raises MavsecError to refuse one."""
        self._send, self._serve = send, serve
        self._pending: dict[int, tuple[Future[Message], int]] = {}
        """Each with the size of its request, which takes its time to cross."""
        self._next = 0
        self._heard = 0.0
        self._pieces = bytearray()

    def ask(self, request: Message, now: float) -> Future[Message]:
        if len(self._pending) >= MAX_PENDING:
            raise FarError("busy", "too many requests wait for the other end; try again in a moment")
        packed = request.pack()
        self._next = (self._next + 1) % 0x10000
        self._heard = self._heard if self._pending else now
        future: Future[Message] = Future()
        self._pending[self._next] = future, len(packed)
        self._write(0, self._next, packed)
        return future

    def receive(self, message: bytes, now: float) -> None:
        if len(message) < _HEADER.size:
            return
        version, flags, number = _HEADER.unpack_from(message)
        if flags & _REPLY:
            self._heard = now
        if len(self._pieces) <= MAX_BODY:
            self._pieces += message[_HEADER.size :]
        if flags & _MORE:
            return
        packed, self._pieces = bytes(self._pieces), bytearray()
        if not flags & _REPLY:
            self._write(_REPLY, number, self._answer(version, packed))
        elif number in self._pending:
            future, _ = self._pending.pop(number)
            try:
                future.set_result(_accepted(Message.unpack(packed)))
            except FarError as error:
                future.set_exception(error)

    def expire(self, now: float) -> None:
        if now >= self._heard + PATIENCE + sum(size for _, size in self._pending.values()) / LEAST_RATE:
            self.fail(FarError("no_answer", "the other end does not answer; the link may be weak or full"))

    def fail(self, error: FarError) -> None:
        while self._pending:
            self._pending.popitem()[1][0].set_exception(error)

    def _answer(self, version: int, packed: bytes) -> bytes:
        try:
            if version != VERSION:
                raise FarError("invalid", "the two ends have different versions; install the same mavsec on both")
            return self._serve(Message.unpack(packed)).pack()
        except MavsecError as error:
            code = error.code if isinstance(error, protocol.ControlError) else "invalid"
            return Message({"error": code, "message": str(error)[:2000]}).pack()
        except Exception:
            log.exception("a request over the link failed")
            return Message({"error": "failed", "message": "the request failed; see the other end's log"}).pack()

    def _write(self, flags: int, number: int, packed: bytes) -> None:
        for at in range(0, len(packed), PIECE):
            more = _MORE * (at + PIECE < len(packed))
            self._send(_HEADER.pack(VERSION, flags | more, number) + packed[at : at + PIECE])


def _accepted(reply: Message) -> Message:
    if "error" in reply.fields:
        code = reply.get("error", str)
        known = code in ("armed", "busy", "invalid", "off", "conflict", "on_trial", "permission")
        raise FarError(code if known else "failed", peers_words(reply.get("message", str)))
    return reply
