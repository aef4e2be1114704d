"""ArduPilot's remote log: numbered blocks of 200 bytes, each sent again until it is acknowledged.

A disarmed ArduPilot usually logs nothing, and does not answer the request for its log. So its parameter shows whether
it will send one.
"""

import struct

from mavsec.autopilot_log.stream import Piece, Stream
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import IDS

HOLE_PATIENCE = 1.0
"""Seconds for which blocks wait for an earlier one. With the writer's period, that bounds what a power cut loses."""
HEADER_BLOCKS, HEADER_PATIENCE = 256, 10.0
"""The first blocks define all later messages, so they are worth the longest wait that ArduPilot allows."""
REPEAT = 0.1
MOST_REPEATS = 8
SILENCE = 1.5

_BLOCK, _STATUS = IDS["REMOTE_LOG_DATA_BLOCK"], IDS["REMOTE_LOG_BLOCK_STATUS"]
_BLOCK_FIELDS, _STATUS_FIELDS = struct.Struct("<I2x200s"), struct.Struct("<IBBB")
_READ_PARAMETER, _PARAMETER_FIELDS = IDS["PARAM_REQUEST_READ"], struct.Struct("<f4x16s")
_BACKENDS = b"LOG_BACKEND_TYPE"
_STOP, _START = 2**31 - 3, 2**31 - 2
_BUFFERED = 256  # ArduPilot counts its blocks in a byte
_MOST_HELD = 4096


class ArduPilotStream(Stream):
    MESSAGES = frozenset({_BLOCK})

    _next = 0
    _asked_again = 0.0
    _prompted = _needs_reboot = False
    _enabled: bool | None = None
    _held: dict[int, tuple[float, bytes]]

    def hear(self, frame: Frame, now: float) -> None:
        number, data = _BLOCK_FIELDS.unpack_from(frame.payload.ljust(_BLOCK_FIELDS.size, b"\0"))
        self.heard = now
        if self.state == "running" and self._prompted and number < _BUFFERED < self._next - _BUFFERED:
            self.state = "starting"  # it had given the stream up
            self._deliver(Piece(b"", "start"))
        if self.state == "starting" and number < _BUFFERED:
            self.state, self._next, self._held = "running", 0, {}
        elif self.state != "running" or (self._prompted and number < min(self._next, _BUFFERED)):
            self.state = "stopping"  # an old stream, or one that cannot be told from repeats of the last
            return
        self._prompted = False
        self._answer(number, received=True)
        if number >= self._next:
            self._held.setdefault(number, (now, data))
            self._release(now)

    @property
    def ready(self) -> bool:
        return self.state == "running" or (self.state == "starting" and bool(self._enabled) and not self._needs_reboot)

    def rebooted(self) -> None:
        super().rebooted()
        self._enabled, self._needs_reboot = None, False

    def overhear(self, frame: Frame) -> None:
        value, name = _PARAMETER_FIELDS.unpack_from(frame.payload.ljust(_PARAMETER_FIELDS.size, b"\0"))
        if name == _BACKENDS:
            self._enabled = value % 4 >= 2
            self._needs_reboot |= not self._enabled

    def stop(self) -> None:
        self.state = "stopping"
        self._answer(_STOP, received=True)

    def advice(self) -> str:
        if self._enabled:
            return "reboot the autopilot, so that LOG_BACKEND_TYPE takes effect, and check that LOG_BITMASK is not 0"
        if self._enabled is None:
            return "it does not answer this gateway, so check the wire from the gateway's TX to the autopilot's RX"
        return "set LOG_BACKEND_TYPE to 3 (file and MAVLink), and reboot the autopilot"

    def _start(self) -> None:
        self._answer(_START, received=True)
        if self._enabled is None:
            self._say(_READ_PARAMETER, struct.pack("<hBB16s", -1, *self._autopilot, _BACKENDS))

    def _watch(self, now: float) -> None:
        self._release(now)
        if now - self.heard > SILENCE:  # it has nothing to log, and ignores this, or it has rebooted
            self._prompted = True
            self._start()

    def _release(self, now: float) -> None:
        while self._held:
            if self._next in self._held:
                self._deliver(Piece(self._held.pop(self._next)[1]))
                self._next += 1
                continue
            waited = now - next(iter(self._held.values()))[0]
            patience = HEADER_PATIENCE if self._next < HEADER_BLOCKS else HOLE_PATIENCE
            if waited < patience and len(self._held) < _MOST_HELD:
                return self._ask_again(now)
            self._next = min(self._held)
            self._deliver(Piece(b"", "gap"))

    def _ask_again(self, now: float) -> None:
        """A block that is asked for goes before new ones, which a mere repeat does not."""
        if now - self._asked_again >= REPEAT:
            self._asked_again = now
            span = range(self._next, min(max(self._held), self._next + _BUFFERED))
            for number in [number for number in span if number not in self._held][:MOST_REPEATS]:
                self._answer(number, received=False)

    def _answer(self, number: int, received: bool) -> None:
        self._say(_STATUS, _STATUS_FIELDS.pack(number, *self._autopilot, received))
