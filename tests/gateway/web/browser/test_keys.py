"""The wizard and the Keys page lose no key."""

import pytest
from playwright.sync_api import expect

from mavsec import keys
from mavsec.config import load_config
from tests.gateway.web.browser.pilot import SMALL_PHONE, in_full

PHRASE = "seven unrelated words"


def to_pairing(pilot):
    pilot.open("/setup").type("Serial port", "/dev/ttyNONE")
    pilot.press("Next")
    pilot.tick("On the vehicle")
    pilot.press("Next")
    return pilot


def make_keys(pilot):
    pilot.type("Passphrase for the master key", PHRASE)
    pilot.type("The same again", PHRASE)
    pilot.press("Make keys")
    pilot.sees("Save these keys")


def test_a_master_key_is_kept_until_a_saved_copy_is_shown(page, config, tmp_path, visit):
    (bundle := tmp_path / "other.bundle").write_bytes(keys.make_pair()[0].to_bytes())
    pilot = to_pairing(visit(page))
    pilot.type("Passphrase for the master key", PHRASE)
    pilot.press("Make keys")
    assert "differ" in pilot.error_beside("The same again")
    make_keys(pilot)
    pilot.press("Back")
    pilot.sees("Where is this gateway?")
    pilot.press("Next")
    pilot.attach("Bundle", bundle)
    pilot.press("Upload bundle")
    pilot.answer(".key and ground.bundle exist only in this tab, and would be lost for good", "Cancel")

    first = pilot.download_key(".key", tmp_path).read_bytes()
    pilot.tab.reload()
    assert pilot.prompts == ["beforeunload"]
    pilot.press("Next")
    pilot.sees("First save fleet-")
    master = pilot.download_key(".key", tmp_path)
    assert master.read_bytes() == first
    with pytest.raises(keys.PassphraseError):
        keys.Fleet.from_bytes(first)
    assert keys.Fleet.from_bytes(first, passphrase=PHRASE).fingerprint == page.site.node().fleet_fingerprint

    pilot.attach("The saved files", [bundle, master])
    assert "(other.bundle) is no copy" in pilot.error_beside("The saved files")
    expect(pilot.tab.locator(".unsaved")).to_have_count(1)
    pilot.press("Tools")
    pilot.sees("Download ground.bundle")
    pilot.attach("The saved files", pilot.download_key(".bundle", tmp_path))
    pilot.sees("These keys are saved")
    assert pilot.tab.evaluate("JSON.stringify(sessionStorage)").count("content") == 0

    pilot.open("/setup?step=endpoints").press("Save and test")
    pilot.sees("Saved.")
    assert load_config(config).tlog.folder == tmp_path / "mavsec.logs"


@in_full
def test_making_keys_again_keeps_the_passphrase_and_logging_out_asks(page, tmp_path, visit):
    make_keys(pilot := to_pairing(visit(page)))
    old = page.site.node().fleet_fingerprint
    pilot.press("Make keys")
    pilot.answer("would be lost for good. Without its newest master key", "Discard")
    pilot.answer("from another fleet", "Go ahead")
    expect(pilot.tab.locator("#vault")).not_to_contain_text(old[:9])
    expect(pilot.tab.locator(".unsaved")).to_have_count(2)
    with pytest.raises(keys.PassphraseError):
        keys.Fleet.from_bytes(pilot.download_key(".key", tmp_path).read_bytes())
    pilot.press("System")
    pilot.press("Log out")
    pilot.answer("would be lost for good", "Discard")
    pilot.sees("Lost it?")
    assert "content" not in pilot.tab.evaluate("JSON.stringify(sessionStorage)")


def test_the_wizards_steps_are_in_the_history(page, visit):
    pilot = to_pairing(visit(page))
    pilot.type("Name of the other", "scout")
    pilot.tab.reload()
    expect(pilot.field("Name of the other")).to_have_value("scout")
    pilot.back()
    expect(pilot.field("On the vehicle")).to_be_checked()
    pilot.back()
    expect(pilot.field("Serial port")).to_have_value("/dev/ttyNONE")
    pilot.tab.evaluate("history.forward()")
    pilot.sees("Where is this gateway?")
    pilot.open("/setup?step=test").sees("Pair the two gateways")
    assert not pilot.prompts


@in_full
def test_the_wizard_saves_again_after_its_trial_is_undone(live, rig, visit):
    pilot = visit(live).open("/setup")
    for attempt in range(2):
        expect(pilot.field("Baud")).to_have_value("115200")
        pilot.type("Baud", "9600")
        for _ in range(3):
            pilot.press("Next")
        pilot.press("Save and test")
        pilot.sees("Saved, on trial")
        assert load_config(rig.ground.config).radio[0].baud == 9600, attempt
        expect(pilot.tab.locator("#link-test .verdict")).to_have_count(1)
        pilot.press("Undo now")
        expect(pilot.tab.locator(".step:visible .result")).to_contain_text("were undone, and the old ones are back")
        for _ in range(4):
            pilot.back_a_step()
    assert len(load_config(rig.ground.config).endpoint) == 1


@in_full
def test_a_revocation_names_its_key_and_is_followed_up(page, tmp_path, fleet, visit):
    fleet.issue_pair()
    fleet.issue("scout", "air", ["ground"])
    keys.save_node(page.site.file.keys_folder(), fleet.issue("base", "ground", ["air", "scout"]))
    (master := tmp_path / "old.key").write_bytes(fleet.to_bytes())
    pilot = visit(page).open("/keys")
    pilot.attach("Master key", master)
    pilot.type("Its passphrase", "filled in by mistake")
    pilot.press("Open the fleet")
    pilot.unfold("Revoke a key")
    expect(pilot.field("Key")).to_have_value("")
    pilot.choose("Key", "base")
    pilot.press("Revoke")
    pilot.answer("It is this gateway's own key", "Cancel")
    pilot.pick("Key", "scout")
    pilot.press("Revoke")
    pilot.answer(f"Revoke scout ({fleet.roster.find('scout').certificate.fingerprint})?", "Revoke scout")
    pilot.sees("Still without the update: air, ground, base.")
    pilot.inspect("revoked")
    pilot.tab.set_viewport_size(SMALL_PHONE)
    mark = pilot.tab.locator("#members").get_by_text("Revoked").bounding_box()
    assert mark["x"] + mark["width"] <= SMALL_PHONE["width"]
    assert keys.Fleet.from_bytes(pilot.save_keys(tmp_path)[0].read_bytes()).epoch == fleet.epoch + 1

    pilot.open("/").press("Give it to them")
    pilot.press("Apply it on this gateway")
    pilot.sees("Still without the update: air, ground.")
    assert page.site.node().updated(pilot.download("Download the update", tmp_path).read_bytes()).epoch > fleet.epoch
    for name in ("air", "ground"):
        pilot.press(f"I have applied it on {name}")
        pilot.answer(f"cannot check that {name} has", "I have applied it")
    expect(pilot.tab.get_by_text("Still without the update")).to_be_hidden()


@in_full
def test_a_passphrase_is_never_removed_by_a_second_press(page, tmp_path, visit):
    pilot = visit(page).open("/keys")
    pilot.unfold("Make a new fleet")
    pilot.press("Make the fleet")
    pilot.answer("will have no passphrase", "Go on without one")
    pilot.unfold("Change the passphrase")
    pilot.type("New passphrase", PHRASE)
    pilot.type("The same again", PHRASE)
    pilot.press("Change it")
    pilot.sees("The master key has a passphrase")
    pilot.press("Change it")
    pilot.unfold("Add a node")
    pilot.type("Name of the node", "scout")
    pilot.type("May link with", "nobody")
    pilot.press("Issue the node")
    assert "not in this fleet" in pilot.error_beside("May link with")
    pilot.type("May link with", "")
    pilot.press("Issue the node")
    pilot.sees("Made scout")
    master, _ = pilot.save_keys(tmp_path)
    with pytest.raises(keys.PassphraseError):
        keys.Fleet.from_bytes(master.read_bytes())
    assert keys.Fleet.from_bytes(master.read_bytes(), passphrase=PHRASE).roster.find("scout")
