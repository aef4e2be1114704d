"""The wizard and the Keys page lose no key."""

import re

import pytest
from playwright.sync_api import expect

from mavsec import keys
from mavsec.config import load_config
from tests.gateway.keys.support import links
from tests.gateway.web.browser.pilot import SMALL_PHONE, in_full
from tests.gateway.web.support import until

PHRASE = "seven unrelated words"


def to_pairing(pilot):
    pilot.open("/setup").type("Serial port", "/dev/ttyNONE")
    pilot.choose("Model", "SiK")
    pilot.press("Next")
    pilot.tick("On the vehicle")
    pilot.press("Next")
    return pilot


def make_keys(pilot):
    pilot.type("Passphrase for the master key", PHRASE)
    pilot.type("The same again", PHRASE)
    pilot.press("Make keys")
    pilot.sees("Save these keys")


def with_fleet(page, fleet, folder, *vehicles):
    """This gateway is `base`. Gives the vehicles, and the master key as it was saved before any node."""
    (master := folder / "first copy.key").write_bytes(fleet.to_bytes())
    nodes = [fleet.issue(name, "air") for name in vehicles]
    keys.save_node(page.site.file.keys_folder(), fleet.issue("base", "ground", vehicles))
    return master, *(node.updated(fleet.update()) for node in nodes)


def open_fleet(pilot, master):
    pilot.attach("Master key", master)
    pilot.press("Open the fleet")
    pilot.sees("The master key that is open")
    return pilot


def add(pilot, name):
    if not pilot.field("Name of the node").is_visible():
        pilot.unfold("Add a node")
    pilot.type("Name of the node", name)
    pilot.type("May link with", "base")
    pilot.press("Issue the node")


def revoke(pilot, name, question="It is shut out for good"):
    pilot.unfold("Revoke a key")
    pilot.pick("Key", name)
    pilot.press("Revoke")
    pilot.answer(question, f"Revoke {name.split(' (')[0]}")


def lose_the_answer(pilot, route):
    """The gateway does the work, and the tab never hears of it. Playwright cannot replay a POST of Firefox's."""
    script = """route => {
      const real = window.fetch;
      window.fetch = async (path, options) => {
        const answer = await real(path, options);
        if (path !== route) return answer;
        window.fetch = real;
        throw new TypeError("the connection broke");
      };
    }"""
    pilot.tab.evaluate(script, route)


def saved_bundle(pilot, folder):
    (bundle,) = pilot.save_keys(folder)
    return keys.Node.from_bytes(bundle.read_bytes())


def close_by_way_of_the_guide(pilot):
    pilot.press("Guide")
    pilot.tab.wait_for_url("**/manual/**")
    pilot.tab.close()


def state_of(pilot, name):
    return pilot.tab.locator("#members tr", has=pilot.tab.locator("th", has_text=re.compile(f"^{name}"))).locator("td")


def test_new_keys_take_effect_only_once_the_master_key_is_shown_saved(page, tmp_path, visit):
    (stranger := tmp_path / "other.bundle").write_bytes(keys.make_pair()[0].to_bytes())
    make_keys(pilot := to_pairing(visit(page)))
    close_by_way_of_the_guide(pilot)
    assert page.site.node() is None

    pilot = to_pairing(visit(page))
    pilot.type("Passphrase for the master key", PHRASE)
    pilot.press("Make keys")
    assert "differ" in pilot.error_beside("The same again")
    make_keys(pilot)
    pilot.attach("Bundle", stranger)
    pilot.press("Upload bundle")
    pilot.answer(".key and ground.bundle are not saved yet. The new keys then never take effect", "Cancel")
    first = pilot.download_key(".key", tmp_path).read_bytes()
    pilot.tab.reload()
    assert pilot.prompts == ["beforeunload"]
    pilot.press("Next")
    pilot.sees("First save fleet-")
    master = pilot.download_key(".key", tmp_path)
    assert master.read_bytes() == first and page.site.node() is None
    pilot.attach("The saved files", [stranger, master])
    assert "(other.bundle) is no copy" in pilot.error_beside("The saved files")
    pilot.sees("air, at the air end")
    with pytest.raises(keys.PassphraseError):
        keys.Fleet.from_bytes(first)
    assert keys.Fleet.from_bytes(first, passphrase=PHRASE).fingerprint == page.site.node().fleet_fingerprint
    close_by_way_of_the_guide(pilot)

    pilot = visit(page).open("/keys")
    pilot.sees("ground.bundle was issued, and has not been saved. To get it again, open the master key.")
    pilot.type("Its passphrase", PHRASE)
    open_fleet(pilot, master).press("Issue it again: ground.bundle")
    assert links(page.site.node(), saved_bundle(pilot, tmp_path))
    expect(pilot.tab.locator("#waiting")).to_be_empty()
    assert "content" not in pilot.tab.evaluate("JSON.stringify(sessionStorage)")


@in_full
def test_a_node_that_was_added_outlasts_its_tab_and_its_answer(page, fleet, tmp_path, visit):
    (master,) = with_fleet(page, fleet, tmp_path)
    add(pilot := open_fleet(visit(page).open("/keys"), master), "owl")
    pilot.sees("Made owl. This gateway knows that already.")
    assert pilot.tab.locator("#vault a").all_inner_texts() == ["Download owl.bundle"]
    close_by_way_of_the_guide(pilot)

    lose_the_answer(pilot := open_fleet(visit(page).open("/keys"), master), "/api/fleet/issue")
    add(pilot, "kite")
    pilot.sees("may or may not have been done")
    pilot.tab.reload()
    expect(state_of(pilot, "base")).to_have_text("Links with kite, owl")
    open_fleet(pilot, master)
    for name in ("owl", "kite"):
        pilot.press(f"Issue it again: {name}.bundle")
        pilot.sees(f"Download {name}.bundle")
    for bundle in pilot.save_keys(tmp_path):
        assert links(keys.Node.from_bytes(bundle.read_bytes()), page.site.node())
    assert len(page.site.node().peers) == 2


def test_a_revocation_whose_answer_is_lost_has_happened_and_outdates_no_key(page, fleet, tmp_path, visit):
    master, hawk, _ = with_fleet(page, fleet, tmp_path, "hawk", "lark")
    lose_the_answer(pilot := open_fleet(visit(page).open("/keys"), master), "/api/fleet/revoke")
    revoke(pilot, "hawk")
    pilot.sees("may or may not have been done")
    pilot.tab.reload()
    expect(state_of(pilot, "hawk")).to_have_text("Revoked")
    pilot.sees("Still without the update: lark.")
    pilot.unfold("Apply the fleet's update")
    pilot.attach("The update", pilot.download("Download the update", tmp_path))
    pilot.press("Apply")
    pilot.sees("This gateway is base, in epoch 2")
    add(open_fleet(pilot, master), "owl")
    assert links(saved_bundle(pilot, tmp_path), page.site.node()) and not links(hawk, page.site.node())


def test_a_replacement_is_never_refused_for_an_older_update(page, fleet, tmp_path, visit):
    master, _, lark = with_fleet(page, fleet, tmp_path, "hawk", "lark")
    revoke(pilot := open_fleet(visit(page).open("/keys"), master), "hawk")
    pilot.sees("This gateway refuses it from now on")
    older = pilot.download("Download the update", tmp_path)
    add(pilot, "hawk")
    replacement = saved_bundle(pilot, tmp_path)
    expect(pilot.tab.locator("#fleet").get_by_role("button", name="Apply")).to_have_count(0)
    offered = pilot.download("Download the update", tmp_path)
    assert offered.name > older.name and replacement.updated(offered.read_bytes()) == replacement
    pilot.unfold("Apply the fleet's update")
    pilot.attach("The update", older)
    pilot.press("Apply")
    assert "is older" in pilot.error_beside("The update")
    assert links(replacement, page.site.node()) and links(lark.updated(offered.read_bytes()), page.site.node())


@in_full
def test_the_saved_key_goes_on_from_where_the_last_visit_stopped(page, fleet, tmp_path, visit):
    master, *_ = with_fleet(page, fleet, tmp_path, "hawk", "lark")
    revoke(pilot := open_fleet(visit(page).open("/keys"), master), "hawk")
    nodes, updates = [], []
    for name in ("owl", "kite"):
        add(pilot, name)
        nodes.append(saved_bundle(pilot, tmp_path))
        updates.append(pilot.tab.locator("#fleet .downloads a[download$='.update']").inner_text())
        pilot.tab.reload()
        open_fleet(pilot, master)
    assert updates[0] < updates[1] and all(links(node, page.site.node()) for node in nodes)
    pilot.sees("Still without the update: lark.")
    pilot.press("I have applied it on lark")
    pilot.answer("cannot check that lark has", "I have applied it")
    expect(pilot.tab.get_by_text("Still without the update")).to_be_hidden()


@in_full
def test_another_grounds_changes_are_in_force_at_once_and_merged_by_any_copy(page, fleet, tmp_path, visit):
    master, hawk, lark = with_fleet(page, fleet, tmp_path, "hawk", "lark")
    add(pilot := open_fleet(visit(page).open("/keys"), master), "owl")
    owl = saved_bundle(pilot, tmp_path)
    fleet.revoke("hawk")
    fleet.new_epoch()
    (elsewhere := tmp_path / "elsewhere.update").write_bytes(fleet.update())
    pilot.open("/keys").unfold("Apply the fleet's update")
    pilot.attach("The update", elsewhere)
    pilot.press("Apply")
    pilot.sees("This fleet was changed in two places")
    assert [links(air, page.site.node()) for air in (hawk, lark, owl)] == [False, True, True]
    open_fleet(pilot, master)
    expect(pilot.tab.locator("#unmerged")).to_be_hidden()
    base = page.site.node()
    assert base.epoch == 2 and all(
        links(air.updated(base.parts_for(air.certificate.node_id)), base) for air in (lark, owl)
    )


def test_revoking_this_gateways_own_key_ends_its_link_as_the_page_says(live, fleet, tmp_path, visit):
    (master := tmp_path / "master.key").write_bytes(fleet.to_bytes())
    revoke(pilot := open_fleet(visit(live).open("/keys"), master), "ground (this gateway)", "its links end now")
    pilot.sees("This gateway links with nobody until it gets a new bundle. Other nodes accept it until")
    until(lambda: live.link()["state"] == "searching")
    pilot.tab.reload()
    pilot.sees("This gateway's key is revoked")

    open_fleet(pilot, master).unfold("Add a node")
    pilot.type("Name of the node", "van")
    pilot.pick("End of the link", "Ground")
    pilot.type("May link with", "air")
    pilot.press("Issue the node")
    pilot.unfold("Install a bundle")
    pilot.attach("Bundle or node.key", pilot.save_keys(tmp_path)[0])
    pilot.press("Install")
    pilot.answer("those of another node, van", "Go ahead")
    until(lambda: live.link()["state"] == "up")


@in_full
def test_making_keys_again_keeps_the_passphrase_and_logging_out_asks(page, tmp_path, visit):
    make_keys(pilot := to_pairing(visit(page)))
    old = pilot.tab.locator("#vault a").first.inner_text()
    pilot.press("Make keys")
    pilot.answer("The new keys then never take effect", "Discard")
    expect(pilot.tab.locator("#vault")).not_to_contain_text(old)
    expect(pilot.tab.locator(".unsaved")).to_have_count(2)
    with pytest.raises(keys.PassphraseError):
        keys.Fleet.from_bytes(pilot.download_key(".key", tmp_path).read_bytes())
    pilot.press("System")
    pilot.press("Log out")
    pilot.answer("are not saved yet", "Discard")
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
def test_a_revocation_names_its_key_and_fits_a_phone(page, tmp_path, fleet, visit):
    master, _, scout = with_fleet(page, fleet, tmp_path, "air", "scout")
    pilot = visit(page).open("/keys")
    pilot.type("Its passphrase", "filled in by mistake")
    open_fleet(pilot, master)
    expect(pilot.tab.locator("[data-api$=revoke] select")).to_have_value("")
    revoke(pilot, "scout", f"Revoke scout ({scout.certificate.fingerprint})?")
    pilot.sees("Still without the update: air.")
    pilot.inspect("revoked")
    pilot.tab.set_viewport_size(SMALL_PHONE)
    mark = pilot.tab.locator("#members").get_by_text("Revoked").bounding_box()
    assert mark["x"] + mark["width"] <= SMALL_PHONE["width"]


@in_full
def test_an_empty_fleet_is_used_only_through_its_saved_key_and_keeps_a_new_passphrase(page, tmp_path, visit):
    pilot = visit(page).open("/keys")
    pilot.unfold("Make a new fleet")
    pilot.press("Make the fleet")
    pilot.answer("will have no passphrase", "Go on without one")
    pilot.sees("open the saved file here")
    expect(pilot.tab.locator("#fleet-open")).to_be_hidden()
    open_fleet(pilot, pilot.download_key(".key", tmp_path))
    expect(pilot.tab.locator("#vault")).to_be_hidden()
    pilot.unfold("Change the passphrase")
    pilot.type("New passphrase", PHRASE)
    pilot.type("The same again", PHRASE)
    pilot.press("Change it")
    pilot.sees("has the new passphrase")
    pilot.press("Change it")
    add(pilot, "scout")
    assert "not in this fleet" in pilot.error_beside("May link with")
    (master,) = pilot.save_keys(tmp_path)
    with pytest.raises(keys.PassphraseError):
        keys.Fleet.from_bytes(master.read_bytes())
    assert keys.Fleet.from_bytes(master.read_bytes(), passphrase=PHRASE)
