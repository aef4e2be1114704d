"""The dashboard shows what the link has learned of its radio and its peer."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from mavsec.radios import MODELS
from rfbench.demo import Host, Rig
from rfbench.sim import RadioPair
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.browser.pilot import in_full
from tests.gateway.web.support import served

pytestmark = in_full


@contextmanager
def flight(radios, folder, visit, **options):
    with (
        Rig(radios, folder, **options) as rig,
        Host(Vehicle(rate=300), rig.air.address),
        Host(Station(), rig.ground.address),
        served(rig.ground.config) as page,
    ):
        yield rig, visit(page).open()


def test_a_link_that_works_one_way_still_shows_the_vehicle(tmp_path, visit):
    with flight(None, tmp_path, visit) as (rig, pilot):
        expect(pilot.tab.locator(".chain")).to_contain_text(re.compile(r"Encrypted link, \d+% arrives"))
        pilot.sees("Packets that arrive")
        with rig.ptys.control() as radios:
            radios.ground.outage(1000)
        pilot.sees("nothing from this end reaches it")
        pilot.verdict_is("Not fit to fly")
        expect(pilot.tab.locator("#state")).to_contain_text("One way only")
        expect(pilot.tab.locator(".chain li").first).to_have_class("ok")
        pilot.inspect("one-way")


def test_a_radios_own_report_gives_the_signal_and_tells_a_dead_gateway_from_a_dead_radio(tmp_path, visit):
    with flight(RadioPair("sik"), tmp_path, visit) as (rig, pilot):
        expect(pilot.tab.locator(".chain")).to_contain_text(re.compile(r"Encrypted link, .\d+\sdBm"))
        pilot.sees("Signal above noise")
        pilot.verdict_is("Link fit to fly")
        pilot.inspect("signal")
        rig.air.kill()
        pilot.sees("though the two radios hear each other")
        expect(pilot.tab.locator(".chain li.broken strong")).to_have_text(["Air gateway"])
        with rig.ptys.control() as radios:
            radios.outage(1000)
        expect(pilot.tab.locator(".chain li.broken strong")).to_have_text(["The air radio"])


def test_a_radio_that_is_slower_than_its_settings(tmp_path, visit):
    radios = RadioPair("sik", MODELS["sik"].profile(air_rate=16_000))
    told = {"radio": {"air_rate": 128_000}}
    with flight(radios, tmp_path, visit, air=told, ground=told) as (_, pilot):
        pilot.sees("and its settings promise")
        pilot.inspect("slow-radio")
