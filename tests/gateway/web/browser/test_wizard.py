"""The wizard assumes nothing, shows what is stored, and loses nothing."""

import re
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

from playwright.sync_api import expect

from mavsec import keys
from mavsec.config import load_config
from mavsec.ground import settings
from mavsec.ground.routine import Routine
from mavsec.radios import MODELS
from rfbench.sim import PtyRadios, RadioPair
from tests.gateway.web.browser.pilot import in_full
from tests.gateway.web.support import PASSWORD, free_address, until


@in_full
def test_no_model_is_assumed(page, tmp_path, visit):
    with PtyRadios(RadioPair("sik", MODELS["sik"].profile(9600)), tmp_path) as ptys:
        pilot = visit(page).open("/setup")
        pilot.type("Serial port", str(ptys.ground))
        pilot.press("Next")
        pilot.sees("Where is this gateway?")
        pilot.back_a_step()
        expect(pilot.field("Model")).to_have_value("sik")
        pilot.type("Serial port", "/dev/ttyNONE")
        expect(pilot.field("Model")).to_have_value("")
        pilot.press("Next")
        assert "no serial port" in pilot.error_beside("Serial port")


def test_it_shows_what_is_stored_and_forward_drops_no_edit(page, config, fleet, visit):
    keys.save_node(page.site.file.keys_folder(), fleet.issue_pair()[1])
    pilot = visit(page).open("/setup")
    pilot.type("Serial port", "/dev/ttyNONE")
    pilot.choose("Model", "SiK")
    for _ in range(3):
        pilot.press("Next")
    pilot.tick("Keep flight logs")
    pilot.press("Save and test")
    pilot.sees("Test the link")
    pilot.back()
    expect(pilot.field("Keep flight logs")).not_to_be_checked()
    pilot.tab.reload()
    expect(pilot.field("Keep flight logs")).not_to_be_checked()
    assert load_config(config).tlog.folder is None

    pilot.type("Another endpoint", "udpin:127.0.0.1:14551")
    pilot.tab.evaluate("history.forward()")
    pilot.sees("Your changes are not saved yet")
    expect(pilot.field("Another endpoint")).to_have_value("udpin:127.0.0.1:14551")
    pilot.press("Save and test")
    pilot.sees("Test the link")
    stored = load_config(config)
    assert (stored.endpoint[0].url, stored.tlog.folder) == ("udpin:127.0.0.1:14551", None)


@in_full
def test_the_link_of_mavsec_ground_brings_its_code_and_offers_no_vehicle(config, visit):
    config.write_text(f'[web]\nenabled = true\nlisten = "{free_address()}"\n')
    with closing(Routine(settings.begin(config), None, False)) as routine:
        link = until(lambda: routine.step().page)
        pilot = visit(SimpleNamespace(url=f"http://{urlsplit(link).netloc}"))
        pilot.tab.goto(link)
        expect(pilot.field("One-time code")).to_have_value(re.compile(r"\w{4}-\w{4}-\w{4}"))
        pilot.type("New password, 10 characters or more", PASSWORD)
        pilot.type("The same again", PASSWORD)
        pilot.press("Set password")
        pilot.type("Serial port", "/dev/ttyNONE")
        pilot.choose("Model", "SiK")
        pilot.press("Next")
        expect(pilot.field("On the ground")).to_be_checked()
        expect(pilot.tab.get_by_text("On the vehicle")).to_have_count(0)
        pilot.press("Next")
        pilot.sees("Pair the two gateways")
