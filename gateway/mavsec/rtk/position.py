"""Where a vehicle's receiver says that it is."""

import math
import struct
import time
from functools import reduce
from operator import xor
from typing import NamedTuple

_EARTH_KM = 6371.0
_GPS_RAW_INT = struct.Struct("<8xiiiH6xBB")
_GPS2_RAW = struct.Struct("<8xiii4xH6xBB")
_FIX_3D = 3


class Position(NamedTuple):
    latitude: float
    longitude: float
    altitude: float = 0.0
    hdop: float = 1.0
    satellites: int | None = None

    def kilometres_to(self, other: "Position") -> float:
        here, there = math.radians(self.latitude), math.radians(other.latitude)
        across = math.cos(math.radians(self.longitude - other.longitude))
        cosine = math.sin(here) * math.sin(there) + math.cos(here) * math.cos(there) * across
        return _EARTH_KM * math.acos(max(-1.0, min(cosine, 1.0)))

    def gga(self) -> bytes:
        """The NMEA sentence that a network caster wants."""
        place = f"{_angle(self.latitude, 2, 'NS')},{_angle(self.longitude, 3, 'EW')}"
        quality = f"1,{min(self.satellites or 12, 99):02},{min(self.hdop, 9.9):.1f}"
        body = f"GPGGA,{time.strftime('%H%M%S', time.gmtime())}.00,{place},{quality},{self.altitude:.1f},M,0.0,M,,"
        return f"${body}*{reduce(xor, body.encode()):02X}\r\n".encode()


class Reading(NamedTuple):
    fix_type: int
    position: Position

    @classmethod
    def of(cls, payload: bytes, second: bool) -> "Reading":
        """From GPS_RAW_INT, or from the `second` receiver's GPS2_RAW."""
        layout = _GPS2_RAW if second else _GPS_RAW_INT
        north, east, up, hdop, fix_type, satellites = layout.unpack_from(payload.ljust(layout.size, b"\0"))
        seen = None if satellites == 0xFF else satellites
        return cls(fix_type, Position(north / 1e7, east / 1e7, up / 1000, hdop / 100, seen))

    @property
    def located(self) -> bool:
        return self.fix_type >= _FIX_3D and abs(self.position.latitude) <= 90 and abs(self.position.longitude) <= 180


def _angle(degrees: float, digits: int, sides: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60e4), 600_000)
    return f"{whole:0{digits}}{minutes / 1e4:07.4f},{sides[degrees < 0]}"
