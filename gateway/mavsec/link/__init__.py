"""The radio link: frames and a time in, bytes and events out. It does no I/O and reads no clock.

    frames -> queue/ -> session/ (keys, order, age, codecs) -> path/ (counter, rate, loss) -> medium/ (turns, pacing)

transmitter.py takes a frame down through those layers, and receiver.py takes it up again.
"""

from mavsec.link.link import Link, Output, check
from mavsec.link.medium.floor import Floor, Seat
from mavsec.link.profile import Profile
from mavsec.link.session.bond import Bonds
from mavsec.link.settings import Settings
from mavsec.link.status import Event, Flow, MessageCost, Signal, Status

__all__ = [
    "Bonds",
    "Event",
    "Floor",
    "Flow",
    "Link",
    "MessageCost",
    "Output",
    "Profile",
    "Seat",
    "Settings",
    "Signal",
    "Status",
    "check",
]
