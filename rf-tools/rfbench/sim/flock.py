"""A ground and several vehicles on one simulated channel, in virtual time."""

import math
import random
from collections.abc import Callable
from typing import Any

from mavsec.handshake import Handshaker
from mavsec.keys import Fleet, Node
from mavsec.link import Floor, Link, Output, Seat, Settings, Status
from rfbench.frames import decode, sender
from rfbench.sim.end import End
from rfbench.sim.net import RadioNet
from rfbench.sim.plain import Plain


class Seats:
    """The ground's links, driven as one. A frame goes to the vehicle that it is for, or else to all."""

    def __init__(
        self,
        settings: Settings,
        node: Node,
        peers: list[int],
        end: "End[Seats]",
        entropy: Any,
        handshaker: Handshaker | None = None,
    ) -> None:
        floor, self._end = Floor(), end
        self.links = [
            Link(settings, node, handshaker, random=entropy, wake=self._waker(index), seat=Seat(floor, peer))
            for index, peer in enumerate(peers)
        ]
        self._due = [-math.inf] * len(peers)
        self._routes: dict[int, int] = {}

    def _waker(self, index: int) -> Callable[[], None]:
        def wake() -> None:
            self._due[index] = -math.inf
            self._end.wake()

        return wake

    def send(self, frame: bytes, now: float) -> None:
        target = self._routes.get(getattr(decode(frame), "target_system", 0))
        for index, link in enumerate(self.links):
            if target in (None, index) and link.send(frame, now):
                self._due[index] = now

    def receive(self, data: bytes, now: float) -> None:
        for index, link in enumerate(self.links):
            if link.listens:
                link.receive(data, now)
                self._due[index] = now

    def poll(self, now: float) -> Output:
        data, frames, events = b"", [], []
        for index, link in enumerate(self.links):
            if self._due[index] <= now:
                output = link.poll(now)
                data, self._due[index] = data + output.data, output.deadline
                frames += output.frames
                events += output.events
                self._routes.update((sender(frame)[0], index) for frame in output.frames)
        return Output(data, frames, events, min(self._due))


class Flock:
    """`vehicles[n]` is on the net's radio of that place. Without `secure`, all send plain MAVLink."""

    def __init__(self, net: RadioNet, secure: bool = True, device: Callable[[Node], Handshaker] | None = None) -> None:
        """`device` makes the one handshaker that serves all of the ground's links."""
        self.net, self.clock = net, net.clock
        self.ground: End[Any]
        self.vehicles: list[End[Any]]
        if not secure:
            self.ground, self.vehicles = End(net.ground, Plain), [End(radio, Plain) for radio in net.vehicles]
            return
        entropy = random.Random(f"{net.seed} links").randbytes
        settings, fleet = Settings(net.profile, padding=net.model.padding), Fleet.create(entropy)
        ground = fleet.issue("ground", "ground")
        self.nodes = [fleet.issue(radio.name, "air", peers=["ground"]) for radio in net.vehicles]
        ground, peers = ground.updated(fleet.update()), [node.certificate.node_id for node in self.nodes]

        def boot(node: Node) -> Callable[[End[Link]], Link]:
            return lambda end: Link(settings, node, random=entropy, wake=end.wake)

        handshaker = device(ground) if device else None
        self.ground = End(
            net.ground, lambda end: Seats(settings, ground, peers, end, entropy, handshaker), uptime=4321.9
        )
        self.vehicles = [End(radio, boot(node)) for radio, node in zip(net.vehicles, self.nodes, strict=True)]

    def seats(self) -> list[Status]:
        return [link.status(self.ground.now) for link in self.ground.link.links]

    def connect(self, timeout: float = 60.0) -> bool:
        """Runs until every running vehicle is linked, and says whether that was in time."""
        deadline = self.clock.now + timeout
        while any(
            end.running and {seat.state, end.link.status(end.now).state} != {"up"}
            for end, seat in zip(self.vehicles, self.seats(), strict=True)
        ):
            if self.clock.now >= deadline:
                return False
            self.clock.run(0.05)
        return True
