"""What the user chooses for a link, and the same as the engine takes it."""

from dataclasses import dataclass
from typing import Any

from mavsec._engine import ffi, lib
from mavsec.ciphers import NAMES
from mavsec.link.profile import Profile

_CELL = 30  # bytes of a frame
_DEEP_BUFFER = 1000  # in a smaller one, too much shows as loss before it shows as a queue


@dataclass(frozen=True)
class Settings:
    radio: Profile
    cipher: str = "chacha20-poly1305"
    padding: bool = True
    compression: bool = True
    duty_cycle: float | None = None
    """The largest share of any hour, 0 to 1, that this end's transmitter may be on."""
    fixed_rate: int | None = None
    """Bytes a second that this end sends whatever the traffic. Both ends set one, or neither."""
    rekey_seconds: float = 900.0
    rekey_records: int = 1 << 20
    standby: bool = False
    """This path carries only the frames that others to the same peer fail to. One end's word is enough."""
    queue_frames: int = 16_000
    queue_bytes: int = 1_900_000
    """Room for the frames that wait or are under way."""

    def native(self, vehicle: int | None = None) -> Any:
        """A `mavsec_settings`. `vehicle` is the node that a ground's link is for, on a radio that vehicles share."""
        radio = self.radio
        may_grow = radio.slotted and not radio.capped and radio.buffer >= _DEEP_BUFFER
        facts = {
            "line_rate": radio.baud / 10,
            "air_rate": radio.air_rate / 8,
            "first_rate": radio.assured_rate,
            "most_rate": radio.baud / 10 if may_grow else radio.rate,
            "buffer": min(radio.buffer, 0xFFFF),
        }
        for name in ("packet_timeout", "latency", "packet_size", "air_overhead", "duplex", "reads_mavlink", "network"):
            facts[name] = getattr(radio, name)
        fields = {
            "radio": facts,
            "duty_cycle": self.duty_cycle or 0,
            "rekey_seconds": self.rekey_seconds,
            "rekey_records": min(self.rekey_records, 0xFFFF_FFFF),
            "vehicle": vehicle or 0,
            "fixed_rate": min(self.fixed_rate or 0, 0xFFFF),
            "queue_frames": self.queue_frames,
            "queue_cells": self.queue_bytes // _CELL,
            "cipher": NAMES.index(self.cipher) + 1,
            "padding": self.padding and not radio.duplex,
            "compression": self.compression,
            "standby": self.standby,
            "shared": vehicle is not None,
        }
        return ffi.new("mavsec_settings *", fields)


def check(settings: Settings) -> int:
    """Raises ValueError, with a line for the user, if a link cannot run with these settings.

    Returns the highest sum of the two ends' fixed rates.
    """
    allowed = ffi.new("mavsec_rates *")
    verdict = lib.mavsec_link_check(allowed, settings.native())
    if verdict == lib.MAVSEC_DUTY_TOO_LOW:
        raise ValueError(f"a duty cycle of {settings.duty_cycle:.2%} leaves this radio too little air time for a link")
    if verdict == lib.MAVSEC_RATE_OVER_DUTY:
        raise ValueError(f"the duty cycle allows a fixed rate of {allowed.most} bytes a second at the most")
    if verdict == lib.MAVSEC_RATE_OUT_OF_RANGE or (settings.fixed_rate or 0) > allowed.most:
        some = allowed.least <= allowed.most
        cure = f"use {allowed.least} to {allowed.most} bytes a second" if some else "it is too slow for any"
        raise ValueError(f"this radio cannot keep a fixed rate of {settings.fixed_rate}: {cure}")
    return int(allowed.total)
