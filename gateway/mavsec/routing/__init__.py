"""Decides where each MAVLink frame goes. No I/O and no clock: callers pass the time."""

from mavsec.routing.filters import Filter
from mavsec.routing.port import Peer, Port, Rules
from mavsec.routing.router import Router

__all__ = ["Filter", "Peer", "Port", "Router", "Rules"]
