"""A gateway of the first release links with today's, in either role."""

from contextlib import closing

import pytest

from mavsec.link import Floor, Link, Seat
from rfbench.audit import Audit
from rfbench.vehicle import traffic
from tests.gateway.link.released import Released, unpack
from tests.gateway.link.rig import radios, status, unlinked


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    if not unpack("76ca41a", folder):
        pytest.skip("needs the repository's history: git fetch --unshallow")
    with closing(Released(folder)) as link:
        yield link, folder


@pytest.mark.parametrize("older", ["air", "ground"])
@pytest.mark.parametrize(("model", "loss"), [("sik", 0.02), ("srf", 0.1)])
def test_it_links_carries_a_flight_rekeys_and_returns_after_restarts(release, older, model, loss):
    (link, folder), pair = release, unlinked(on=radios(57600, model=model), rekey_seconds=8)
    old, new = (pair.air, pair.ground) if older == "air" else (pair.ground, pair.air)

    def boot(end):
        assert link.boot(pair.nodes[older == "ground"].to_bytes(), model).startswith(str(folder))
        return link

    old.boot, old.receive_filter = boot, bytes
    for end in (old, new, old):
        end.reboot()
        pair.run(3)
        assert pair.connect(0)
    assert (status(new).older_peer, status(new).wire_version) == (True, 1)
    pair.radios.faults.loss = loss
    audit = Audit(pair)
    audit.play(traffic(20, 1500))
    figures = audit.measure(10)
    assert (figures.delivered > 0.99, figures.commands_answered, audit.violations) == (True, 1, [])
    assert status(old).rekeys > 0


def test_it_is_told_to_update_before_it_may_share_a_radio(release):
    (link, _), pair = release, unlinked(57600)
    seat = Seat(Floor(), 2, pair.nodes[0].certificate.node_id)
    link.boot(pair.nodes[0].to_bytes(), "srf")
    pair.air.boot = lambda end: link
    pair.ground.boot = lambda end: Link(pair.settings, pair.nodes[1], wake=end.wake, seat=seat)
    for end in (pair.air, pair.ground):
        end.reboot()
    pair.run(5)
    assert status(pair.ground).state == "searching"
    assert "update it" in status(pair.ground).problem.text
