"""Takes a SiK's own status frames out of the data that it received, where one would split a record in two."""

from mavsec._engine import ffi, lib
from mavsec.link import Received, Signal


class StatusFilter:
    """core/include/mavsec_radio.h has the rules."""

    def __init__(self) -> None:
        self._state = ffi.new("sik_filter *")
        self._out = self._reports = ffi.NULL
        self._room = 0

    def __call__(self, data: bytes) -> bytes:
        """The result also holds what the frames said, for the link."""
        if (room := len(data) + lib.SIK_LONGEST_REPORT) > self._room:
            self._room, self._out = room, ffi.new("uint8_t[]", room)
            self._reports = ffi.new("sik_report[]", room // lib.SIK_SHORTEST_REPORT)
        size = lib.sik_strip(self._out, self._reports, self._state, data, len(data))
        received = Received(ffi.buffer(self._out, size))
        received.signals = [
            Signal(x.rssi, x.remote_rssi, x.noise, x.remote_noise, x.txbuf, x.errors, x.repaired)
            for x in self._reports[0 : self._state.reports]
        ]
        return received
