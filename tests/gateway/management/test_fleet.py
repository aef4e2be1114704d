"""An armed vehicle guards its own link, and no other."""

from types import SimpleNamespace

from mavsec.management.exchange import Message
from mavsec.management.ground import Ground
from mavsec.management.journal import Journal
from mavsec.management.pipes import Peer


def test_a_vehicle_that_was_lost_while_armed_keeps_nothing_from_the_others():
    sent = []
    peers = Peer(1, "one", 1, "hawk", armed=True, flying=True), Peer(2, "two", 2, "owl")
    pipes = SimpleNamespace(peers=peers, armed=True, now=lambda: 0.0, send=lambda *message: sent.append(message))
    ground = Ground(pipes, SimpleNamespace(load_journal=Journal, delivers=True, update_for=lambda vehicle: b"part"))
    refused, _ = (ground.start(ground.restart(name)) for name in ("hawk", "owl"))
    ground.poll()
    assert refused.exception(0).reason == "armed" and {session for session, _ in sent} == {2}
    kinds, pieces = [], b""
    for _, message in sent:
        pieces += message[4:]
        if not message[1]:
            kinds, pieces = [*kinds, Message.unpack(pieces).fields["kind"]], b""
    assert sorted(kinds) == ["restart", "update"]
