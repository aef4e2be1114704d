"""Probe frames, with which `rf-bench` measures a live link.

A probe is a TUNNEL message of one payload type. The far gateway sends it back as an echo, of the next type. Neither is
ever routed from a radio, so no autopilot or ground station sees them.
"""

from collections.abc import Callable

from mavsec.mavlink import Frame
from mavsec.mavlink.checksum import checksum
from mavsec.mavlink.definitions import DEFINITIONS, IDS
from mavsec.routing.port import Deliver

TUNNEL = IDS["TUNNEL"]
PROBE = (0xB5EC).to_bytes(2, "little")
ECHO = (0xB5ED).to_bytes(2, "little")


def is_probe(frame: Frame) -> bool:
    return frame.message_id == TUNNEL and frame.payload[:2] == PROBE and not frame.signed


class Probes:
    """One radio's."""

    def __init__(self, send: Deliver) -> None:
        self.send = send
        self.listener: Callable[[bytes], None] | None = None
        """Gets the echoes while a bench run lasts."""

    def intercept(self, frame: Frame, now: float) -> bool:
        """Takes a TUNNEL from the radio. True if it was a probe or an echo."""
        if is_probe(frame):
            body = frame.raw[: frame.start] + ECHO + frame.payload[2:]
            self.send(body + checksum(body[1:], DEFINITIONS[TUNNEL].extra), self, now)
            return True
        if frame.payload[:2] != ECHO:
            return False
        if self.listener:
            self.listener(frame.raw)
        return True
