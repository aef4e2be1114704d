"""A master key never goes out of date, and changes that were made apart come together."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from mavsec.errors import MavsecError
from mavsec.keys import Fleet, Node, epochs, load_node, load_public_fleet
from mavsec.keys.update import Update
from tests.gateway.keys.support import links


def reopened(master, *grounds):
    fleet = Fleet.from_bytes(master)
    for ground in grounds:
        fleet.learn_from(ground)
    return fleet


@pytest.fixture
def apart():
    """Two grounds that share two vehicles, and the master key as it was before any of them."""
    fleet = Fleet.create(random.Random(1).randbytes)
    master = fleet.to_bytes()
    nodes = [fleet.issue(name, "ground") for name in ("north", "south")]
    nodes += [fleet.issue(name, "air", ["north", "south"]) for name in ("hawk", "kite", "lark")]
    return master, *(node.updated(fleet.update()) for node in nodes)


def test_no_command_changes_the_master_key_and_the_first_copy_does_all(mavsec):
    mavsec("pair keys")
    Path("safe").mkdir()
    first = Path(shutil.copy("keys/fleet/fleet.key", "safe")).read_bytes()
    for line in ("issue {} owl --role air --peer ground", "key {} log --use log", "revoke {} air", "epoch {}"):
        mavsec("fleet " + line.format("keys"))
    assert Path("keys/fleet/fleet.key").read_bytes() == first
    mavsec("node update keys/ground keys/fleet/fleet.update")
    shutil.rmtree("keys/fleet")

    mavsec("fleet merge safe keys/ground")
    mavsec("fleet issue safe kite --role air --peer ground")
    mavsec("fleet revoke safe log")
    for node in ("keys/ground", "owl"):
        mavsec(f"node update {node} safe/fleet.update")
    assert [links(load_node(air), load_node("keys/ground")) for air in ("keys/air", "owl", "kite")] == [
        False,
        True,
        True,
    ]
    assert len(load_public_fleet("safe").revoked) == 2


def test_an_update_that_was_moved_away_or_a_damaged_roster_loses_nothing(mavsec):
    mavsec("pair .")
    mavsec("fleet issue fleet owl --role air --peer ground")
    Path("fleet/fleet.update").rename("on-a-card")
    assert "owl" in mavsec("fleet list fleet")
    Path("fleet/fleet.roster").write_text("{")
    assert "put the fleet's newest update in that folder" in mavsec.refuses("fleet epoch fleet")
    Path("fleet/fleet.roster").unlink()
    Path("on-a-card").rename("fleet/any name.update")
    assert "owl" in mavsec("fleet list fleet")


def test_a_copy_that_saw_no_roster_cannot_cut_a_vehicle_off(mavsec):
    mavsec("pair keys")
    Path("far/away").mkdir(parents=True)
    shutil.copy("keys/fleet/fleet.key", "far/away")
    mavsec("fleet issue keys owl --role air --peer ground")
    mavsec("node update keys/ground keys/fleet/fleet.update")
    mavsec("fleet revoke far/away air")
    assert "no roster was found" in mavsec.warnings
    mavsec("node update keys/ground far/away/fleet.update")
    assert "changed in two places" in mavsec.warnings
    assert [links(load_node(air), load_node("keys/ground")) for air in ("keys/air", "owl")] == [False, True]

    mavsec("fleet publish keys")
    for node in ("keys/ground", "owl"):
        mavsec(f"node update {node} keys/fleet/fleet.update")
    ground = load_node("keys/ground")
    assert (ground.epoch, ground.unmerged, links(load_node("owl"), ground)) == (2, False, True)


def test_vehicles_that_were_added_at_two_grounds_need_no_master_key_to_meet_both(apart):
    master, north, south, *_ = apart
    one, other = reopened(master, north), reopened(master, south)
    owl, tern = one.issue("owl", "air", ["north", "south"]), other.issue("tern", "air", ["north", "south"])
    for ground in (north, south):
        for updates in ([one, other], [other, one]):
            node = ground.updated(updates[0].update()).updated(updates[1].update())
            assert links(owl, node) and links(tern, node) and node.unmerged


def test_two_revocations_merge_into_an_epoch_that_neither_vehicle_knows(apart):
    master, north, south, hawk, kite, lark = apart
    one, other = reopened(master, north), reopened(master, south)
    for fleet, lost in ((one, "hawk"), (other, "kite")):
        fleet.revoke(lost)
        fleet.new_epoch()
    hawk, kite, lark = hawk.updated(other.update()), kite.updated(one.update()), lark.updated(other.update())
    north = north.updated(one.update()).updated(other.update())
    south = south.updated(other.update()).updated(one.update())
    assert not any(links(air, ground) for air in (hawk, kite) for ground in (north, south))

    north, south = (ground.updated(reopened(master, ground).update()) for ground in (north, south))
    assert (north.epoch, north.psk, north.unmerged) == (3, south.psk, False)
    assert north.psk not in (hawk.psk, kite.psk) and epochs.hello_key(lark.psk) in north.earlier
    assert links(lark.updated(north.parts_for(lark.certificate.node_id)), south)


def test_one_name_that_was_given_twice_is_told_and_never_guessed(mavsec):
    mavsec("pair keys")
    shutil.copytree("keys/fleet", "far/away")
    for place, out in (("keys", "one"), ("far/away", "other")):
        mavsec(f"fleet issue {place} owl --role air --out {out}")
    mavsec("fleet merge keys far/away/fleet.update")
    assert "2 keys are named owl" in mavsec.warnings
    assert "by its fingerprint" in mavsec.refuses("fleet revoke keys owl")
    mavsec(f"fleet revoke keys {load_node('other').certificate.fingerprint}")
    assert [row["revoked"] for row in json.loads(mavsec("fleet list keys --json"))["keys"]].count(True) == 1


@pytest.mark.parametrize("seed", range(12))
def test_any_changes_in_any_order_end_in_one_fleet_and_undo_no_revocation(apart, seed):
    rng, (master, *everyone) = random.Random(seed), apart
    nodes, made, revoked = {node.name: node for node in everyone}, [], set()

    def tell(name, data):
        old = nodes[name]
        with suppress(MavsecError):
            nodes[name] = Node.from_bytes(old.updated(data).to_bytes())
        assert nodes[name].revoked >= old.revoked and nodes[name].epoch >= old.epoch
        assert not nodes[name].peers & nodes[name].revoked

    for step in range(25):
        ground = rng.choice(["north", "south"])
        fleet = reopened(master, nodes[ground])
        vehicles = [member.name for member in fleet.roster if member.kind == "air" and not member.revoked]
        action = rng.choice(["issue", "peer", "revoke", "epoch"]) if vehicles else "issue"
        if action == "issue":
            nodes[f"new {step}"] = fleet.issue(f"new {step}", "air", rng.sample(["north", "south"], rng.randint(1, 2)))
        elif action == "peer":
            fleet.set_peers(rng.choice(vehicles), rng.choice(["north", "south"]), rng.random() < 0.5)
        else:
            if action == "revoke":
                revoked.add(fleet.revoke(rng.choice(vehicles)).node_id)
            fleet.new_epoch()
        made.append(fleet.update())
        tell(ground, made[-1])
        assert (nodes[ground].psk, nodes[ground].unmerged) == (fleet.psk, False)
        for _ in range(3):
            tell(rng.choice(sorted(nodes)), rng.choice(made))

    fleet = reopened(master, nodes["north"], nodes["south"])
    final = fleet.update()
    for update in rng.sample(made, len(made)):
        fleet.merge(update)
    assert Update.from_bytes(final).roster.covers(fleet.roster) and fleet.roster.revoked == revoked
    for name in nodes:
        tell(name, final)
    for member in fleet.roster:
        node = nodes[member.name]
        if member.revoked:
            assert node.psk != fleet.psk
        else:
            peers = {peer.node_id for peer in fleet.roster.peers_of(member)}
            assert (node.psk, node.revoked, node.peers, node.unmerged) == (fleet.psk, revoked, peers, False)
