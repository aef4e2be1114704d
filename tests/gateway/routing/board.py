"""A router whose ports keep what they are given."""

import itertools
from collections import defaultdict

from mavsec.config.model import RoutingConfig
from mavsec.mavlink import Frame
from mavsec.routing import Port, Router, Rules


class Board:
    def __init__(self, **routing):
        self.router = Router(RoutingConfig(**routing))
        self.ports, self.got, self.now = {}, {}, 0.0
        self._places = defaultdict(itertools.count)

    def add(self, *names, **rules):
        for name in names:
            self.got[name] = []
            self.ports[name] = Port(name, lambda raw, *_, got=self.got[name]: got.append(raw), Rules(**rules))
            self.router.add(self.ports[name])
        return self

    def send(self, source, raw, place=None):
        """The names of the ports that the frame reaches. Without a `place`, a radio's frames come in order."""
        port = self.ports[source]
        if port.rules.radio and place is None:
            place = next(self._places[port.party])
        before = {name: len(got) for name, got in self.got.items()}
        self.router.route(Frame(raw), port, self.now, place)
        return {name for name, got in self.got.items() if len(got) > before[name]}
