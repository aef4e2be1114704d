"""Asks a vehicle that turns out to be a board, which has no room for JSON. mcu-firmware/gateway/manage.c has the form.

A board answers any other form with OTHER_FORM. From then on the session's requests and replies are translated here, so
the rest of a ground deals with a board as with a Pi.
"""

import struct
from collections.abc import Callable
from concurrent.futures import Future
from enum import IntEnum
from typing import Any

from mavsec.management.exchange import PIECE, Exchange, FarError, Message

FORM = 0x81

_HEADER = struct.Struct("<BBHB")
_STATUS = struct.Struct("<16s6I4IH5Bx")
_REPLY, _MORE = 1, 2
_KINDS = {"ping": 1, "status": 2, "update": 3, "restart": 1, "go": 4}
"""A restart is agreed on first, and carried out at the `go`."""
_BROWNED_OUT, _WATCHDOG_BIT = 1, 2
_BUSY = 90
_NEW_FILE = "write it a new file with `mavsec board`, or on the page under Keys"


class _Outcome(IntEnum):
    DONE, NEWS, DAMAGED, NEEDS_FILE, NOT_SAVED, OTHER_FORM, ARMED, NOT_ALLOWED = range(8)


_REFUSALS: dict[int, tuple[str, str]] = {
    _Outcome.DAMAGED: ("invalid", f"the board cannot open the update; {_NEW_FILE}"),
    _Outcome.NEEDS_FILE: ("invalid", f"the update is too large or too old a kind for a board; {_NEW_FILE}"),
    _Outcome.NOT_SAVED: ("failed", "the board's flash did not take the update; replace the board"),
    _Outcome.ARMED: ("armed", "a vehicle is armed, so its gateway can only be read; disarm it"),
    _Outcome.NOT_ALLOWED: ("permission", "the two ends' keys differ, so only the fleet's update can pass"),
}


class AnyExchange(Exchange):
    """With a Pi or with a board. `name` is the peer's, which a board does not know."""

    def __init__(self, send: Callable[[bytes], None], serve: Callable[[Message], Message], name: str) -> None:
        super().__init__(send, serve)
        self._name, self._is_board, self._needs_file = name, False, False
        self._asked: dict[int, Message] = {}
        self._translated: set[int] = set()

    def ask(self, request: Message, now: float) -> Future[Message]:
        future = super().ask(request, now)
        self._asked = {number: each for number, each in self._asked.items() if number in self._pending}
        self._asked[self._next] = request
        self._translated &= self._asked.keys()
        if self._is_board:
            self._translate(self._next)
        return future

    def receive(self, message: bytes, now: float) -> None:
        if message[:2] != bytes([FORM, _REPLY]) or len(message) < _HEADER.size:
            return super().receive(message, now)
        _, _, number, outcome = _HEADER.unpack_from(message)
        if number not in self._pending:
            return
        self._is_board, self._heard = True, now
        if number not in self._translated:
            return self._translate(number)
        try:
            reply = self._reply(self._asked[number], outcome, message[_HEADER.size :])
        except FarError as error:
            self._pending.pop(number)[0].set_exception(error)
        else:
            self._pending.pop(number)[0].set_result(reply)

    def _write(self, flags: int, number: int, packed: bytes) -> None:
        if not self._is_board:
            super()._write(flags, number, packed)

    def _translate(self, number: int) -> None:
        request = self._asked[number]
        if not (kind := _KINDS.get(request.fields["kind"])):
            refusal = FarError("invalid", f"a board has no logs, and its settings are in its file; {_NEW_FILE}")
            return self._pending.pop(number)[0].set_exception(refusal)
        self._translated.add(number)
        # Of an update that takes several requests, one byte too many draws the board's refusal.
        data = request.data + b"\0" * (request.fields.get("size", 0) > len(request.data))
        for at in range(0, len(data) or 1, PIECE):
            more = _MORE * (at + PIECE < len(data))
            self._send(_HEADER.pack(FORM, more, number, kind) + data[at : at + PIECE])

    def _reply(self, request: Message, outcome: int, body: bytes) -> Message:
        kind = request.fields["kind"]
        if kind == "update":
            self._needs_file = outcome in (_Outcome.DAMAGED, _Outcome.NEEDS_FILE)
        if outcome in _REFUSALS:
            raise FarError(*_REFUSALS[outcome])
        if outcome > _Outcome.NEWS or (kind == "status" and len(body) < _STATUS.size):
            raise FarError("invalid", f"the board has another version of mavsec; {_NEW_FILE}")
        return Message(self._status(body) if kind == "status" else {"news": outcome == _Outcome.NEWS})

    def _status(self, body: bytes) -> dict[str, Any]:
        """The fields of a FarStatus."""
        version, uptime, starts, crashes, overruns, serial, baud, *rest = _STATUS.unpack_from(body)
        radio_in, port_in, radio_out, port_out, epoch, cause, load, armed, speaks, noise_fails = rest
        wiring = "wire its TX to GP1, its RX to GP0 and the grounds together, and set that port to MAVLink"
        findings = [
            (not speaks, "no_autopilot", "autopilot", "no autopilot's heartbeat is heard", wiring, "fault"),
            (self._needs_file, "board", "keys", "it cannot take the fleet's update over the link", _NEW_FILE, "fault"),
            (
                noise_fails,
                "board",
                "generator",
                "it fails its test, so no keys can be made",
                "replace the board",
                "fault",
            ),
            (cause == _WATCHDOG_BIT, "board", "firmware", "its watchdog restarted it", "please report this", "warning"),
            (load >= _BUSY, "board", "processor", f"it is {load}% busy", "lower the autopilot's rates", "warning"),
        ]
        keys = "code", "subject", "cause", "cure", "level"
        wire = f"speaks at {baud} baud" if speaks else "silent"
        return {
            "name": self._name,
            "version": version.rstrip(b"\0").decode("ascii", "replace"),
            "uptime": uptime,
            "epoch": epoch,
            "serial": serial,
            "armed": bool(armed),
            "temperature": None,
            "undervoltage": "earlier" if cause == _BROWNED_OUT else None,
            "on_trial": False,
            "ports": [
                {"name": "GP4 and GP5", "kind": "radio", "state": "up", "rate_in": radio_in, "rate_out": radio_out},
                {"name": "autopilot", "kind": "endpoint", "state": wire, "rate_in": port_in, "rate_out": port_out},
            ],
            "findings": [dict(zip(keys, row, strict=True)) for holds, *row in findings if holds],
            "events": [],
            "board": {"starts": starts, "crashes": crashes, "load": load, "overruns": overruns},
        }
