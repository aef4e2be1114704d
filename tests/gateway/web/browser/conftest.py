"""In Debian's browsers, by keyboard. The screenshots are left in build/screenshots.

MAVSEC_BROWSER is chromium or firefox, and turns on the tests that are marked `in_full`. With MAVSEC_HTTPS, every page
speaks HTTPS. `make test-browsers` sets both.
"""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from mavsec.web import site
from tests.gateway.web.browser.pilot import BROWSER, Pilot


@pytest.fixture(autouse=True)
def scheme(monkeypatch):
    if os.environ.get("MAVSEC_HTTPS"):
        monkeypatch.setattr(site, "is_loopback", lambda host: False)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    # Not for the session: while Playwright runs, this thread can start no other event loop.
    with sync_playwright() as playwright:
        if BROWSER == "firefox":  # over WebDriver BiDi, which needs no build of Playwright's own
            path = shutil.which("firefox-esr") or shutil.which("firefox")
            yield playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=path,
                downloads_path=downloads,
                firefox_user_prefs={"browser.download.alwaysOpenPanel": False},  # which would take the keyboard
            )
        else:
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, downloads):
    pilots = []
    with browser.new_context(ignore_https_errors=True) as context:

        def visit(page):
            pilots.append(Pilot(context, page.url, downloads))
            return pilots[-1]

        yield visit
    assert not [fault for pilot in pilots for fault in pilot.faults]
