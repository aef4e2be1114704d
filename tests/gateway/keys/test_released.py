"""A fleet's folders, as each release left them. It did this, and `copies` holds the master key from along the way:

pair; issue lost and parted                    oldest.key and oldest.update
                                               fork.key, a copy of that which went on to issue kite
part `parted` from the ground; issue owl       before-revoking.key
revoke lost; update the ground, and no vehicle
"""

import shutil
from pathlib import Path

import pytest

from mavsec.keys import load_node
from tests.gateway.keys.support import SAMPLES, links

VEHICLES = ("air", "owl", "lost", "parted")


@pytest.fixture(params=["76ca41a", "5a52213"], autouse=True)
def release(request, mavsec):
    shutil.copytree(SAMPLES / request.param, ".", dirs_exist_ok=True)
    return request.param


def linking(*names):
    """Those that link, once the ground has handed each what it has for it."""
    ground, vehicles = load_node("ground"), map(load_node, names or VEHICLES)
    told = (air.updated(parts) if (parts := ground.parts_for(air.certificate.node_id)) else air for air in vehicles)
    return [air.name for air in told if links(air, ground)]


def use(copy):
    shutil.rmtree("fleet")
    Path("fleet").mkdir()
    shutil.copy(f"copies/{copy}", "fleet/fleet.key")


def test_the_released_update_applies_and_a_ground_goes_on_handing_it_out(mavsec, release):
    assert linking() == (["air", "owl"] if release == "5a52213" else [])  # the first release kept none
    assert "is older" in mavsec.refuses("node update ground copies/oldest.update")
    for name in ("air", "parted", "ground"):
        mavsec(f"node update {name} fleet/fleet.update")
    assert linking() == ["air", "owl"] and not load_node("parted").peers


def test_the_released_master_key_goes_on_unchanged(mavsec):
    master, psk = Path("fleet/fleet.key").read_bytes(), load_node("ground").psk
    mavsec("fleet issue fleet tern --role air --peer ground")
    assert not mavsec.warnings
    mavsec("node update ground fleet/fleet.update")
    assert (linking(*VEHICLES, "tern"), load_node("ground").psk) == (["air", "owl", "tern"], psk)
    mavsec("fleet revoke fleet owl")
    mavsec("node update ground fleet/fleet.update")
    assert linking(*VEHICLES, "tern") == ["air", "tern"] and Path("fleet/fleet.key").read_bytes() == master
    mavsec("node update parted fleet/fleet.update")
    assert not load_node("parted").peers


@pytest.mark.parametrize("copy", ["oldest.key", "before-revoking.key"])
def test_once_the_newest_copy_was_used_an_older_one_does_as_well(mavsec, copy):
    mavsec("fleet publish fleet")
    mavsec("node update ground fleet/fleet.update")
    use(copy)
    mavsec("fleet epoch fleet")
    assert not mavsec.warnings
    mavsec("node update ground fleet/fleet.update")
    assert (linking(), load_node("ground").epoch) == (["air", "owl"], 3)


def test_a_ground_mends_a_master_key_whose_revocation_was_lost(mavsec):
    use("before-revoking.key")
    mavsec("fleet issue fleet tern --role air --peer ground")
    mavsec("node update ground fleet/fleet.update")
    assert (linking(*VEHICLES, "tern"), load_node("ground").epoch) == (["air", "owl", "tern"], 2)


@pytest.mark.parametrize("cure", ["fleet merge fleet copies/before-revoking.key", "fleet revoke fleet owl"])
def test_a_copy_that_never_heard_of_a_vehicle_does_not_cut_it_off(mavsec, cure):
    mavsec("node update owl fleet/fleet.update")
    use("oldest.key")
    assert "would cut off owl" in mavsec.refuses("fleet epoch fleet")
    mavsec("fleet revoke fleet air")
    assert "still knows the pre-shared key" in mavsec.warnings
    mavsec("node update ground fleet/fleet.update")
    assert linking() == ["owl"]
    mavsec(cure)
    mavsec("fleet epoch fleet")
    mavsec("node update ground fleet/fleet.update")
    assert linking() == ["owl"] * ("merge" in cure) and load_node("ground").epoch > 2


def test_two_copies_that_went_apart_merge(mavsec):
    mavsec("fleet merge fleet copies/fork.key")
    mavsec("node update ground fleet/fleet.update")
    assert linking(*VEHICLES, "copies/kite") == ["air", "owl", "kite"]
