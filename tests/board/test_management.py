"""A board's status and the fleet's updates, over the link, and what it keeps in flash."""

from dataclasses import replace

import pytest

from mavsec.board import provision
from mavsec.keys.update import Update
from mavsec.management.exchange import FarError
from mavsec.management.status import FarStatus
from rfbench.board.process import Cause, Flags
from tests.board.rig import KINDS, long


def status(b):
    return FarStatus.model_validate(b.ask("status", events=True))


def hand_over(b, part):
    return b.ask("update", part, size=len(part), offset=0)


def reconnect(b, within=20):
    """Until a new session, which may be for updates alone."""
    old = b.ground.link.correspondent
    assert b.clock.run_until(lambda: b.ground.link.correspondent not in (None, old), within)
    b.run(1)


@pytest.mark.parametrize("kind", KINDS)
def test_the_ground_sees_its_version_restarts_load_and_autopilot(bench, kind):
    b = bench(kind, "pi", baud=115_200)
    assert b.links()
    far = status(b)
    assert (far.name, far.armed, far.findings, far.undervoltage) == ("air", False, [], None)
    assert far.version.count(".") == 2 and far.ports[1].state == "speaks at 115200 baud"
    assert far.ports[1].rate_in == 21 and far.board.starts == 1 and far.board.load < 5
    b.air.board.reset(Cause.BROWNED_OUT)
    b.beating = False
    reconnect(b)
    far = status(b)
    assert (far.board.starts, far.undervoltage, [x.code for x in far.findings]) == (2, "earlier", ["no_autopilot"])
    with pytest.raises(FarError, match="no logs"):
        b.ask("logs")


@long
def test_the_watchdog_restarts_a_board_that_hangs(bench):
    b = bench("rp2350", "pi")
    assert b.links()
    b.air.board.flags |= Flags.HUNG
    b.run(3.2)
    assert b.links(5)
    far = status(b)
    assert far.board.crashes == 1 and "watchdog" in far.findings[0].cause


@pytest.mark.parametrize("kind", KINDS)
def test_it_restarts_on_request_and_refuses_changes_while_armed(bench, kind):
    b = bench(kind, "pi")
    b.armed = True
    assert b.links()
    b.fleet.issue("spare", "air")
    for request in lambda: b.ask("go"), lambda: hand_over(b, b.follow_fleet()):
        with pytest.raises(FarError, match="armed"):
            request()
    b.armed = False
    b.run(1.5)
    b.ask("go")
    reconnect(b)
    assert (status(b).board.starts, status(b).board.crashes) == (2, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_board_that_missed_an_epoch_takes_it_over_the_link_and_keeps_it(bench, kind):
    b = bench(kind, "pi")
    old_file = b.file("air")
    b.fleet.issue("lost", "air", ["ground"])
    b.fleet.revoke("lost")
    b.fleet.new_epoch()
    part = b.follow_fleet()
    reconnect(b)
    assert b.ground.link.correspondent.update_only and not b.ground.frames
    with pytest.raises(FarError, match="only the fleet's update"):
        b.ask("status")
    hand_over(b, part)
    assert b.links(30)
    assert hand_over(b, part) == {"news": False}
    b.air.board.drop(old_file)
    reconnect(b)
    assert b.links() and (status(b).epoch, status(b).serial) == (b.fleet.epoch, b.fleet.serial)


def test_a_revoked_ground_is_shut_out_for_good_even_by_an_older_file(bench):
    b = bench("host", "pi")
    assert b.links()
    b.fleet.revoke("ground")
    hand_over(b, Update.from_bytes(b.fleet.update()).part_for(b.nodes["air"].certificate.node_id))
    b.run(3)
    assert not b.links(10)
    b.air.board.drop(b.file("air"))
    assert not b.links(10)


def test_a_peer_that_only_a_key_file_of_version_1_names_is_served(bench):
    b = bench("host", "pi")
    b.nodes["air"] = replace(b.nodes["air"], pairings={})
    b.air.board.drop(provision.FIRMWARE.read_bytes())
    b.run(0.1)
    b.air.board.drop(b.file("air"))
    assert b.links()


def test_the_bare_firmware_wipes_every_secret(bench):
    b = bench("host", "pi")
    assert b.links()
    node = b.nodes["air"]
    assert node.psk in b.air.board.flash.read_bytes()
    b.air.board.drop(provision.FIRMWARE.read_bytes())
    b.run(0.1)
    assert not any(secret in b.air.board.flash.read_bytes() for secret in (node.psk, node.private_key))


def test_a_damaged_update_changes_nothing_and_the_ground_offers_a_file(bench):
    b = bench("host", "pi")
    assert b.links()
    serial = status(b).serial
    b.fleet.issue("spare", "air")
    part = b.follow_fleet()
    flipped = [part[:at] + bytes([part[at] ^ 0x81]) + part[at + 1 :] for at in range(0, len(part), 3)]
    for bad in [*flipped, part[:-1], part[:17], part + b"\0", part * 30, b.fleet.update()[:2048]]:
        with pytest.raises(FarError, match="new file"):
            hand_over(b, bad)
    far = status(b)
    assert far.serial == serial and "mavsec board" in far.findings[0].cure
    assert hand_over(b, part * 2) == {"news": True} and not status(b).findings


TALLY, RECORD, SECTOR = 24, 2084, 4096
"""The bytes that a start and an update write, and that an erasure does."""
MOMENTS = [1, 2000, SECTOR, SECTOR + 3, SECTOR + 9, SECTOR + 1000, SECTOR + RECORD - 4, SECTOR + RECORD - 1]


@pytest.mark.parametrize(
    ("kind", "moment"),
    [*(("host", at) for at in MOMENTS), *(pytest.param("rp2350", at, marks=long) for at in MOMENTS[1::3])],
)
def test_a_power_cut_at_any_moment_of_an_update_leaves_the_one_before(bench, kind, moment):
    b = bench(kind, "pi")
    assert b.links()
    b.fleet.issue("first", "air")
    assert hand_over(b, b.follow_fleet()) == {"news": True}
    before, board = b.fleet.serial, b.air.board
    board.reset(cut=moment + (TALLY if kind == "host" else 3 * 256))
    reconnect(b)
    b.fleet.issue("second", "air")
    assert hand_over(b, part := b.follow_fleet()) is None and not board.powered
    board.reset()
    reconnect(b)
    assert status(b).serial == before
    assert hand_over(b, part) == {"news": True}
    board.reset()
    reconnect(b)
    assert status(b).serial == b.fleet.serial


def test_the_count_of_starts_never_goes_back_whenever_the_power_fails(bench):
    b = bench("host", "pi")
    board, finished = b.air.board, 0
    for start in range(420):
        board.reset(cut=0 if start % 3 else 1 + start * 37 % (TALLY if start % 2 else SECTOR))
        board.step(0, 0.001, b"", b"")
        finished += board.powered
    board.reset()
    assert b.links()
    assert 280 <= finished < status(b).board.starts <= 421
