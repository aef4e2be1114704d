"""Simulated radios, in virtual time and on pseudo-terminals, and links joined by them."""

import sys

from rfbench.sim.clock import Clock
from rfbench.sim.end import End
from rfbench.sim.faults import Faults
from rfbench.sim.native import Timer
from rfbench.sim.net import RadioNet
from rfbench.sim.pair import Pair, PlainPair, SecurePair
from rfbench.sim.radio import Counters, Packet, Radio
from rfbench.sim.radio_pair import RadioPair
from rfbench.sim.virtual_port import VirtualPort

if sys.platform != "win32":  # which has no pseudo-terminals
    from rfbench.sim.ptys import PtyRadios

__all__ = [
    "Clock",
    "Counters",
    "End",
    "Faults",
    "Packet",
    "Pair",
    "PlainPair",
    "PtyRadios",
    "Radio",
    "RadioNet",
    "RadioPair",
    "SecurePair",
    "Timer",
    "VirtualPort",
]
