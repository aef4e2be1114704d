"""The radio link: frames and a time in, bytes and events out. It does no I/O and reads no clock.

The engine is C, in core/link. This package binds it, does its jobs, words its events and status, and shares a ground's
radio out among vehicles.
"""

from mavsec.link.bonds import Bonds
from mavsec.link.floor import Floor, Seat
from mavsec.link.link import MAX_MESSAGE, Link, Output
from mavsec.link.profile import Profile
from mavsec.link.settings import Settings, check
from mavsec.link.status import Correspondent, Event, Flow, MessageCost, Received, Signal, Status

__all__ = [
    "MAX_MESSAGE",
    "Bonds",
    "Correspondent",
    "Event",
    "Floor",
    "Flow",
    "Link",
    "MessageCost",
    "Output",
    "Profile",
    "Received",
    "Seat",
    "Settings",
    "Signal",
    "Status",
    "check",
]
