"""The session in which a ground hands the fleet's update to a vehicle that cannot link with it."""

import random
from dataclasses import replace

import pytest

from mavsec.keys import Fleet, epochs
from mavsec.link import Link
from tests.gateway.link.rig import Speaker, kinds, status, unlinked


@pytest.fixture
def fleet():
    return Fleet.create(random.Random(1).randbytes)


def meet(air, ground, allowed=(True, True)):
    pair = unlinked(nodes=(air, ground))
    for end, allow in zip((pair.air, pair.ground), allowed, strict=True):
        end.link.allow_updates(allow)
    pair.run(15)
    return pair


def behind(fleet, epochs=3):
    air, ground = fleet.issue_pair()
    for _ in range(epochs):
        fleet.new_epoch()
    return air, ground.updated(fleet.update())


def test_it_carries_messages_and_no_frame_and_ends_in_a_link(fleet):
    air, ground = behind(fleet, epochs.MAX_EARLIER)
    pair = meet(air, ground)
    assert pair.ground.link.manage(b"update")
    for end in (pair.air, pair.ground):
        end.send(Speaker().command())
    pair.run(20)
    assert pair.air.link.messages() == [b"update"]
    for end in (pair.air, pair.ground):
        assert (end.frames, "up" in kinds(end)) == ([], False)
        assert (status(end).state, status(end).peer, status(end).problem.kind) == ("searching", None, "old_epoch")
    pair.air.link.update_node(air.updated(fleet.update()), pair.air.now)
    assert pair.connect(10)


@pytest.mark.parametrize("allowed", [(True, False), (False, True)])
def test_both_ends_must_allow_it(fleet, allowed):
    pair = meet(*behind(fleet), allowed)
    assert pair.air.link.correspondent is pair.ground.link.correspondent is None
    assert status(pair.ground).problem.kind == "old_epoch"


def test_a_revoked_vehicle_is_named_and_gets_no_answer(fleet):
    air, ground = fleet.issue_pair()
    fleet.revoke("air")
    fleet.new_epoch()
    pair = meet(air, ground.updated(fleet.update()))
    assert status(pair.ground).problem.kind == "revoked_peer"
    assert status(pair.air).greeted is None


def test_an_old_key_and_anothers_certificate_open_nothing(fleet):
    air, ground = fleet.issue_pair()
    lost = fleet.issue("lost", "air", ["ground"])
    fleet.revoke("lost")
    fleet.new_epoch()
    pair = meet(replace(lost, certificate=air.certificate), ground.updated(fleet.update()))
    assert pair.air.link.correspondent is pair.ground.link.correspondent is None


def test_a_ground_that_the_vehicle_does_not_know_gets_it_too_unless_revoked(fleet):
    air, _ = fleet.issue_pair()
    van = fleet.issue("van", "ground", ["air"])
    assert meet(air, van).ground.link.correspondent.update_only
    assert meet(air.without(frozenset([van.certificate.node_id])), van).ground.link.correspondent is None


def test_it_gives_way_at_once_to_a_ground_that_can_link(fleet):
    air, first = fleet.issue_pair()
    pair = meet(air, fleet.issue("van", "ground", ["air"]))
    assert pair.air.link.correspondent.update_only
    pair.ground.boot = lambda end: Link(pair.settings, first)
    pair.ground.reboot()
    assert pair.connect(5)


def test_a_hello_from_an_earlier_epoch_does_not_touch_a_running_link(fleet):
    air, ground = behind(fleet)
    recorded, lone = bytearray(), unlinked(nodes=(air, ground))
    lone.radios.tap(lambda packet: packet.sender == "air" and recorded.extend(packet.data))
    lone.run(3)
    pair = meet(air.updated(fleet.update()), ground)
    for _ in range(20):
        pair.radios.ground.inject(bytes(recorded))
        pair.run(1)
        assert not pair.ground.link.correspondent.update_only
    assert kinds(pair.ground).count("up") == 1 and "down" not in kinds(pair.ground)
