"""A form shows what is stored, loses no typing, and writes only what was changed."""

import re
import socket

from playwright.sync_api import expect

from mavsec.config import load_config
from mavsec.web import access, site
from tests.gateway.appliance.support import Appliance
from tests.gateway.web.browser.pilot import in_full
from tests.gateway.web.support import PASSWORD, served, until

TWO = """\
[[endpoint]]
url = "udpin:127.0.0.1:14550"  # the laptop

[[endpoint]]
url = "udpin:127.0.0.1:14551"
"""


def entry(pilot, number):
    return pilot.tab.locator("#table-endpoint .entry").nth(number)


def test_the_browsers_back_brings_no_old_value(page, config, visit):
    config.write_text(TWO)
    pilot = visit(page).open("/settings")
    pilot.tick("Read only", entry(pilot, 1))
    pilot.press("Remove this endpoint", entry(pilot, 0))
    pilot.press("Save")
    pilot.sees("Saved.")
    pilot.press("Keys")
    pilot.sees("This gateway has no keys yet")
    pilot.back()
    expect(pilot.field("Read only")).to_be_checked()
    pilot.type("Name", "viewer")
    pilot.press("Save")
    pilot.sees("Saved.")
    assert [(e.url[-5:], e.read_only, e.name) for e in load_config(config).endpoint] == [("14551", True, "viewer")]
    assert not pilot.prompts


def test_typing_outlives_a_question_and_the_end_of_the_login(page, config, visit):
    config.write_text(TWO)
    pilot = visit(page).open("/settings")
    pilot.type("Name", "laptop")
    pilot.press("Keys")
    pilot.answer("What you typed on this page is not saved", "Cancel")
    access.set_password(page.site.folder, PASSWORD)
    pilot.sees("Your login has ended")
    expect(pilot.tab.locator("#offline")).to_be_hidden()
    pilot.press("Not now")
    pilot.press("Save")
    pilot.type("Password", "wrong")
    pilot.press("Log in")
    assert pilot.error_beside("Password") == "Wrong password."
    pilot.inspect("login-ended", whole=False)
    pilot.type("Password", PASSWORD)
    pilot.press("Log in")
    pilot.sees("Saved.")
    assert load_config(config).endpoint[0].name == "laptop"
    pilot.type("Name", "another")
    pilot.tab.reload()
    assert pilot.prompts == ["beforeunload"]


def test_the_second_of_two_tabs_sees_the_change_and_adds_its_own(page, config, visit):
    config.write_text(TWO)
    pilot = visit(page).open("/settings")
    pilot.tick("Read only", entry(pilot, 1))
    config.write_text('# by hand\n[[endpoint]]\nurl = "udpin:127.0.0.1:14551"\nname = "theirs"\n')
    pilot.press("Save")
    for text in ("14550: removed", 'name from its default to "theirs"', "14551: read_only from its default to true"):
        pilot.sees(text)
    pilot.inspect("conflict", whole=False)
    pilot.press("Save mine on top")
    pilot.sees("Saved.")
    assert [(each.read_only, each.name) for each in load_config(config).endpoint] == [(True, "theirs")]
    assert config.read_text().startswith("# by hand")
    expect(pilot.field("Name")).to_have_value("theirs")


def test_a_merge_knows_an_endpoint_under_its_new_port(page, config, visit):
    config.write_text(TWO)
    pilot = visit(page).open("/settings")
    pilot.type("Address", "udpin:127.0.0.1:14560", entry(pilot, 1))
    pilot.press("Remove this endpoint", entry(pilot, 0))
    pilot.press("Add an endpoint")
    pilot.type("Address", "udpin:127.0.0.1:14552", entry(pilot, 1))
    config.write_text(TWO + "read_only = true\n")
    pilot.press("Save")
    pilot.press("Save mine on top")
    pilot.sees("Saved.")
    assert [(e.url[-5:], e.read_only) for e in load_config(config).endpoint] == [("14560", True), ("14552", False)]


@in_full
def test_a_double_tap_has_one_effect_which_is_named(page, config, visit):
    config.write_text(TWO)
    pilot = visit(page).open("/settings")
    pilot.double_tap(pilot.control("Remove this endpoint", entry(pilot, 1)))
    pilot.sees("The endpoint udpin:127.0.0.1:14551 is removed when you save")
    expect(pilot.tab.locator("#table-endpoint .entry")).to_have_count(1)
    pilot.inspect("removed", whole=False)
    pilot.press("Put it back")
    pilot.double_tap(pilot.control("Add an endpoint"))
    expect(pilot.tab.locator("#table-endpoint .entry")).to_have_count(3)

    for name in ("first", "second"):
        page.site.tokens.create(name, "read")
    pilot.open("/system").double_tap(pilot.control("Revoke first"))
    pilot.answer("the token first", "Revoke")
    pilot.sees("The token first is revoked")
    assert [token.name for token in page.site.tokens.all()] == ["second"]


@in_full
def test_a_save_brings_the_gateways_own_warning_which_goes_with_its_cause(live, rig, visit):
    pilot = visit(live).open("/settings")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        pilot.press("Add an endpoint")
        pilot.type("Address", f"tcpin:127.0.0.1:{taken.getsockname()[1]}", entry(pilot, 1))
        pilot.press("Save")
        expect(pilot.tab.locator(".savebar .warning")).to_contain_text(re.compile("Saved, but.*in use"))
        expect(pilot.tab.locator("#notices")).to_contain_text("in use")
    expect(pilot.tab.get_by_text("in use", exact=False).and_(pilot.tab.locator("li, p"))).to_have_count(0)
    pilot.unfold("Flight logs")
    pilot.type("Folder", f"{rig.ground.config}/logs")
    pilot.press("Save")
    expect(pilot.tab.locator(".savebar .warning")).to_contain_text(re.compile("Saved, but.*Cannot write to"))


@in_full
def test_typing_during_a_save_stays_and_is_saved_next(page, config, visit):
    config.write_text(TWO)
    pilot, held = visit(page).open("/settings"), []
    pilot.tab.route("**/api/config", lambda route: held.append(route), times=1)
    pilot.type("Name", "first")
    pilot.press("Save")
    pilot.type("Name", "second", entry(pilot, 1))
    held[0].continue_()
    pilot.sees("Saved.")
    expect(pilot.field("Name", entry(pilot, 1))).to_have_value("second")
    pilot.press("Save")
    until(lambda: [each.name for each in load_config(config).endpoint] == ["first", "second"])


@in_full
def test_keeping_a_dead_link_needs_an_answer_and_a_trial_has_an_outcome(live, rig, visit):
    pilot = visit(live).open("/settings")
    pilot.choose("Cipher", "aes-256-g")
    pilot.press("Save")
    pilot.press("Keep")
    pilot.answer("The link is down with the new settings", "Cancel")
    assert live.ok("GET", "/api/config")["trial"]
    pilot.press("Keep")
    pilot.answer("The link is down", "Keep them anyway")
    pilot.sees("The new settings are kept")
    expect(pilot.tab.get_by_text("on trial")).to_have_count(0)
    pilot.inspect("kept", whole=False)
    pilot.pick("Cipher", "chacha20-poly1305")
    pilot.press("Save")
    pilot.sees("Saved, on trial")
    live.site.settings.trial.deadline = 0
    pilot.sees("The last change was rolled back")
    expect(pilot.tab.get_by_text("on trial")).to_have_count(0)
    expect(pilot.field("Cipher")).to_have_value("aes-256-gcm")


@in_full
def test_a_refusal_goes_when_it_stops_being_true(live, rig, visit):
    pilot = visit(live).open("/settings")
    pilot.choose("Cipher", "aes-256-g")
    pilot.press("Save")
    pilot.press("Keep")
    pilot.answer("The link is down with the new settings", "Cancel")
    pilot.type("Name", "other")
    pilot.press("Save")
    pilot.sees("still on trial")
    live.site.settings.trial.deadline = 0
    pilot.sees("The last change was rolled back")
    expect(pilot.tab.locator("#state")).to_contain_text("Link up")
    expect(pilot.tab.locator("main").get_by_text(re.compile("link is down|on trial"))).to_have_count(0)


@in_full
def test_every_fields_error_is_beside_it_and_has_the_focus(live, visit):
    pilot = visit(live).open("/settings")
    pilot.tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    fields = pilot.tab.locator("#settings input[type=text]").all()
    assert len(fields) > 40
    for field in fields:
        old = field.input_value()
        field.fill("-\x01")
        pilot.control("Check only").dispatch_event("click")
        expect(field, field.get_attribute("name")).to_have_attribute("aria-invalid", "true")
        expect(field).to_be_focused()
        field.fill(old)
    pilot.field("Folder of the keys").fill("nowhere")
    pilot.control("Save").dispatch_event("click")
    assert "nowhere" in pilot.error_beside("Folder of the keys")
    pilot.type("Settings, in TOML", "version = 1\nnonsense = 2\n")
    pilot.press("Check the text")
    assert pilot.error_beside("Settings, in TOML").startswith("Line 2")
    assert pilot.tab.evaluate("(e => e.value.slice(e.selectionStart, e.selectionEnd))(document.activeElement)") == (
        "nonsense = 2"
    )


@in_full
def test_the_wifi_form_follows_what_is_stored(page, appliance, visit):
    pilot = visit(page).open("/system")
    pilot.type("Country", "nl")
    pilot.press("Try these settings")
    pilot.press("Undo now")
    pilot.sees("The new Wi-Fi settings were undone")
    expect(pilot.field("Country")).to_have_value("DE")
    expect(pilot.tab.get_by_text("Wi-Fi is changing")).to_be_hidden()


@in_full
def test_a_form_that_is_sent_before_its_scripts_have_come(page, visit):
    pilot, late = visit(page).open(), []
    pilot.tab.route("**/system.js", lambda route: late.append(route))
    pilot.tab.goto(f"{page.url}/system", wait_until="commit")
    pilot.field("Name of the token").fill("early")
    pilot.tab.keyboard.press("Enter")
    until(lambda: pilot.tab.evaluate("true") and late)[0].continue_()
    pilot.sees("The token for early")
    assert pilot.tab.url == f"{page.url}/system"


def test_a_token_stays_until_it_is_dismissed(page, visit):
    pilot = visit(page).open("/system")
    for name in ("first", "second"):
        pilot.type("Name of the token", name)
        pilot.press("Make a token")
        pilot.sees(f"The token for {name}")
    pilot.tab.reload()
    pilot.press("Copy")
    pilot.sees("Copied.")
    pilot.reach(pilot.field("Name of the token"))
    pilot.tab.keyboard.press("Control+v")
    expect(pilot.field("Name of the token")).to_have_value(re.compile("^mavsec_"))
    assert page.site.tokens.find(pilot.field("Name of the token").input_value()).name == "first"
    pilot.press("Dismiss")
    expect(pilot.tab.locator("#new-tokens code")).to_have_count(1)


def test_an_appliances_first_login_over_https(tmp_path, monkeypatch, visit):
    monkeypatch.setattr(site, "is_loopback", lambda host: False)
    device = Appliance(tmp_path)
    code = re.search(r"one-time code: (\S+)", device.boot())[1]
    with served(device.layout.config, None, folder=device.layout.web, appliance=True) as page:
        pilot = visit(page)
        pilot.tab.goto(page.url)
        pilot.sees("mavsec-result.txt")
        pilot.type("One-time code", code.lower())
        pilot.type("New password, 10 characters or more", PASSWORD)
        pilot.type("The same again", PASSWORD)
        pilot.press("Set password")
        pilot.sees("Find the radio")
        assert pilot.tab.url.startswith("https://") and device.accepts(PASSWORD)
        assert [cookie["secure"] for cookie in pilot.tab.context.cookies()] == [True]
