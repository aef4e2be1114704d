"""PX4's log streaming: numbered packets, of which only the definitions are acknowledged and sent again."""

import struct

from mavsec.autopilot_log.stream import Piece, Stream
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import IDS

SILENCE = 3.0

_DATA, _ACKED_DATA, _ACK = IDS["LOGGING_DATA"], IDS["LOGGING_DATA_ACKED"], IDS["LOGGING_ACK"]
_COMMAND, _COMMAND_ACK = IDS["COMMAND_LONG"], IDS["COMMAND_ACK"]
_DATA_FIELDS, _COMMAND_FIELDS = struct.Struct("<H2xBB249s"), struct.Struct("<28xHBBx")
_START, _STOP = 2510, 2511
_DENIED = 2
_NO_MESSAGE_BEGINS = 255


class Px4Stream(Stream):
    MESSAGES = frozenset({_DATA, _ACKED_DATA, _COMMAND_ACK})

    _next = 0
    _lost = _denied = False

    def hear(self, frame: Frame, now: float) -> None:
        if frame.message_id == _COMMAND_ACK:
            command, result = struct.unpack_from("<HB", frame.payload.ljust(3, b"\0"))
            self._denied = result == _DENIED if command == _START else self._denied
            return
        number, length, first, data = _DATA_FIELDS.unpack_from(frame.payload.ljust(_DATA_FIELDS.size, b"\0"))
        self.heard = now
        if frame.message_id == _ACKED_DATA:  # even of an old stream, or the logger blocks
            self._say(_ACK, struct.pack("<HBB", number, *self._autopilot))
        if self.state == "starting" and number == 0:
            self.state, self._next, self._lost = "running", 0, False
        elif self.state != "running":
            self.state = "stopping"
            return
        if (missing := (number - self._next) % 0x10000) >= 0x8000:
            return
        self._next, self._lost = number + 1, self._lost or missing > 0
        if not self._lost:
            self._deliver(Piece(data[:length]))
        elif first != _NO_MESSAGE_BEGINS:
            self._lost = False
            self._deliver(Piece(data[first:length], "gap"))

    def stop(self) -> None:
        self.state = "stopping"
        self._command(_STOP)

    def advice(self) -> str:
        if self._denied:
            return "PX4 finds its port too slow, so set that to 921600 baud, and its MAV_n_RATE to 80000"
        return "set SDLOG_MODE to 0 or more, and reboot the autopilot"

    def _start(self) -> None:
        self._command(_START)

    def _watch(self, now: float) -> None:
        if now - self.heard > SILENCE:
            self.stop()

    def _command(self, command: int) -> None:
        self._say(_COMMAND, _COMMAND_FIELDS.pack(command, *self._autopilot))
