"""Ways of handling keys that could strand a vehicle, or let a lost one back in."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from mavsec import keys
from mavsec.config import load_config
from mavsec.keys import Fleet, Node, epochs, store
from tests.gateway.appliance.support import SETUP, Appliance

SETTINGS = '[node]\nstate = "{}"\n\n[[radio]]\ndevice = "/dev/{}"\nmodel = "srf"\n'


@pytest.fixture
def revoked(mavsec):
    """`spare` was issued before `air` was revoked, and `ground` has the update. Gives the revoked id."""
    mavsec("pair .")
    mavsec("fleet issue fleet spare --role ground --peer air")
    shutil.copytree("ground", "stale/ground")
    mavsec("fleet revoke fleet air")
    mavsec("node update ground fleet/fleet.update")
    return keys.load_node("air").certificate.node_id


def shuts_out(node, node_id):
    return node_id in node.revoked and node_id not in node.peers


def test_an_earlier_bundle_keeps_the_revocation_and_the_epoch(mavsec, revoked):
    psk = keys.load_node("ground").psk
    mavsec("node install ground spare --replace")
    assert "issued before a revocation" in mavsec.warnings
    node = keys.load_node("ground")
    assert (node.name, node.psk, shuts_out(node, revoked)) == ("spare", psk, True)
    mavsec("node update ground fleet/fleet.update")


def test_neither_a_detour_nor_a_copied_file_undoes_it(mavsec, revoked):
    mavsec("pair other")
    mavsec("node install ground other/ground --replace")
    mavsec("node install ground spare --replace")
    assert shuts_out(keys.load_node("ground"), revoked)
    shutil.copy("stale/ground/node.key", "ground")
    assert shuts_out(keys.load_node("ground"), revoked)


def test_a_revocation_from_before_the_list_existed_is_kept(mavsec, revoked):
    Path("ground", store.REVOCATIONS_FILE).unlink()
    mavsec("node install ground spare --replace")
    assert shuts_out(keys.load_node("ground"), revoked)


def test_a_damaged_list_keeps_no_node_from_loading(revoked):
    Path("ground", store.REVOCATIONS_FILE).write_text("{")
    assert shuts_out(keys.load_node("ground"), revoked)


def test_first_boot_keeps_it_and_takes_an_update(revoked, tmp_path):
    device = Appliance(tmp_path / "device")
    (device.card / "fleet-0000-change-0009 (1).update").write_bytes(Path("fleet/fleet.update").read_bytes())
    device.boot(SETUP, keys.load_node("stale/ground"))
    assert device.node == keys.load_node("ground") and device.node.delivers
    device.boot(node=keys.load_node("spare"))
    assert device.node.name == "spare" and shuts_out(device.node, revoked)


def test_a_revoked_bundle_and_the_other_ends_are_named(mavsec, revoked):
    assert "is revoked" in mavsec.refuses("node install ground air --replace")
    mavsec("fleet issue fleet owl --role air")
    assert "for the other end" in mavsec.refuses("node install ground owl")


def test_only_a_ground_keeps_anything_of_earlier_epochs_and_never_their_keys():
    fleet = Fleet.create()
    air, ground = fleet.issue_pair()
    replaced = []
    for _ in range(epochs.MAX_EARLIER + 2):
        replaced.insert(0, fleet.psk)
        fleet = Fleet.from_bytes(fleet.to_bytes())
        fleet.new_epoch()
    wanted = tuple(map(epochs.hello_key, replaced[: epochs.MAX_EARLIER]))
    for node in (ground.updated(fleet.update()), fleet.issue("spare", "ground", ["air"])):
        assert Node.from_bytes(node.to_bytes()).earlier == wanted
        assert not any(psk.hex().encode() in node.to_bytes() for psk in replaced)
    assert air.updated(fleet.update()).earlier == ()


def test_a_ground_remembers_its_own_epoch_when_the_update_does_not():
    fleet = Fleet.create()
    _, ground = fleet.issue_pair()
    fleet.new_epoch()
    fleet.earlier = ()
    updated = ground.updated(fleet.update())
    assert updated.earlier == (epochs.hello_key(ground.psk),) and updated.updated(fleet.update()) == updated


@pytest.fixture
def backups(mavsec):
    mavsec("pair .")
    for end in ("air", "ground"):
        Path(f"{end}.toml").write_text(SETTINGS.format(end, f"tty-{end}"))
        mavsec(f"backup -c {end}.toml")


@pytest.mark.parametrize("damage", [None, "", "\0\0\0", SETTINGS.format("air", "x") + "[[radio"])
def test_restore_works_when_it_is_needed(mavsec, backups, damage):
    before = load_config(Path("air.toml"))
    Path("air.toml").unlink() if damage is None else Path("air.toml").write_text(damage)
    mavsec("restore mavsec-backup-air.zip -c air.toml")
    assert load_config(Path("air.toml")) == before
    if damage:
        assert Path("air.toml.damaged").read_text() == damage


def test_the_other_ends_backup_needs_asking_and_brings_no_keys(mavsec, backups):
    assert "backup of the ground end" in mavsec.refuses("restore mavsec-backup-ground.zip -c air.toml")
    mavsec("restore mavsec-backup-ground.zip -c air.toml --replace")
    config = load_config(Path("air.toml"))
    assert (config.node.state.name, config.radio[0].device) == ("air", "/dev/tty-ground")


def test_a_backup_that_names_no_end_is_taken_with_a_note(mavsec, backups):
    """As the first release wrote them."""
    manifest = {"format": "mavsec backup", "version": 1, "fleet": keys.load_node("air").fleet_fingerprint}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("backup.json", json.dumps(manifest))
        archive.writestr("mavsec.toml", SETTINGS.format("air", "old"))
    Path("old.zip").write_bytes(buffer.getvalue())
    assert "does not say which end" in mavsec("restore old.zip -c air.toml")
    assert load_config(Path("air.toml")).radio[0].device == "/dev/old"
