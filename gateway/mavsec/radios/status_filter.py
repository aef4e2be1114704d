"""Takes a SiK's own status frames out of the data that it received, where one would split a record in two."""

import re
import struct

from mavsec.link import Received, Signal

# RADIO_STATUS (109), or RADIO (166) in old firmware, from system "3" and component "D", in MAVLink 1 or 2.
# With five or more bytes fixed, ciphertext matches too seldom to need the checksum: the cost is one record sent again.
_FRAME = re.compile(rb"\xfe\x09.3D[\x6d\xa6].{11}|\xfd\x09\0\0.3D\x6d\0\0.{11}", re.DOTALL)
_EXAMPLES = (b"\xfe\x09\x003D\x6d" + bytes(11), b"\xfd\x09\0\0\x003D\x6d\0\0" + bytes(11))
_START = re.compile(rb"[\xfd\xfe]")


def _read(report: bytes) -> Signal:
    errors, repaired, rssi, remote_rssi, txbuf, noise, remote_noise = struct.unpack("<HH5B", report[-11:-2])
    return Signal(rssi, remote_rssi, noise, remote_noise, min(txbuf, 100), errors, repaired)


class StatusFilter:
    """Bytes are held back only while they could be such a frame's start.

    That needs no timer: a record ends in a zero, so more follows a last byte of 0xFD or 0xFE. The rare record whose
    last three bytes or more look like a header waits for the next, as if it had been lost.
    """

    def __init__(self) -> None:
        self._held = b""

    def __call__(self, data: bytes) -> bytes:
        """The result also holds what the frames said, for the link."""
        data, self._held = self._held + data, b""
        reports = _FRAME.findall(data)
        received = Received(self._hold(_FRAME.sub(b"", data) if reports else data))
        received.signals = [_read(report) for report in reports]
        return received

    def _hold(self, data: bytes) -> bytes:
        for start in _START.finditer(data, max(len(data) - len(_EXAMPLES[1]), 0)):
            tail = data[start.start() :]
            if any(_FRAME.fullmatch(tail + example[len(tail) :]) for example in _EXAMPLES):
                self._held = tail
                return data[: start.start()]
        return data
