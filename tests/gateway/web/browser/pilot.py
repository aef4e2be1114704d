"""Someone at a browser who has no mouse, and a look at each state in all four ways of showing it."""

import os
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.gateway.web.support import PASSWORD, PATIENCE, until

BROWSER = os.environ.get("MAVSEC_BROWSER", "chromium")
SCREENSHOTS = Path(__file__).resolve().parents[4] / "build" / "screenshots" / BROWSER
SCHEMES = ("light",) if BROWSER == "firefox" else ("dark", "light")  # Debian's Firefox cannot be told to change
SMALL_PHONE = {"width": 375, "height": 553}
SCREENS = {"phone": {"width": 360, "height": 740}, "laptop": {"width": 1280, "height": 800}}
MOST_TABS = 250
# When the focused control has gone. A person's Tab key wraps around, but a driven Firefox's sticks in its toolbar.
FROM_THE_TOP = """() => {
    const at = document.activeElement;
    if (at === document.body || !at.checkVisibility()) document.querySelector("main").focus();
}"""
# The enhanced rule asks for a contrast of 7 to 1, which is the margin for sunlight.
AXE = "axe.run({resultTypes: ['violations'], preload: false, rules: {'color-contrast-enhanced': {enabled: true}}})"
# The second is the hash of an empty style that Playwright adds for a screenshot, and the page's policy refuses.
NO_FAULTS = ("Failed to load resource", "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA=")

in_full = pytest.mark.skipif("MAVSEC_BROWSER" not in os.environ, reason="`make test-browsers` runs it")
expect.set_options(timeout=PATIENCE * 1000)


class Pilot:
    def __init__(self, context, url, downloads):
        self.downloads = downloads
        self.url, self.tab, self.faults = url, context.new_page(), []
        self.tab.set_default_timeout(PATIENCE * 1000)
        self.tab.on("pageerror", lambda error: self._complained(str(error)))
        self.prompts = []
        self.tab.on("dialog", lambda prompt: (self.prompts.append(prompt.type), prompt.accept()))
        self.tab.on("console", lambda message: message.type == "error" and self._complained(message.text))
        self.tab.on("request", lambda sent: sent.url.startswith((url, "blob:")) or self.faults.append(sent.url))

    def _complained(self, text):
        if not any(each in text for each in NO_FAULTS):
            self.faults.append(text)

    def open(self, path="/"):
        self.tab.goto(self.url + path)
        if self.tab.url.startswith(f"{self.url}/login"):
            self.type("Password", PASSWORD)
            self.press("Log in")
            self.tab.wait_for_selector("nav")
            self.tab.wait_for_load_state()
            if self.tab.url != self.url + path:
                self.tab.goto(self.url + path)
        return self

    def reach(self, target):
        """By the Tab key alone."""
        self.tab.bring_to_front()
        expect(target).to_be_visible()
        self.tab.wait_for_load_state()
        handle = target.element_handle()
        self.tab.evaluate(FROM_THE_TOP)
        follows = "e => e.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING"
        key = "Shift+Tab" if handle.evaluate(follows) else "Tab"
        for _ in range(MOST_TABS):
            if handle.evaluate("e => e === document.activeElement || !e.isConnected"):
                return target if handle.evaluate("e => e.isConnected") else self.reach(target)
            self.tab.keyboard.press(key)
        raise AssertionError(f"the keyboard cannot reach {target}")

    def control(self, name, within=None):
        root = within or self.tab
        return root.get_by_role("button", name=name, exact=True).or_(root.get_by_role("link", name=name, exact=True))

    def field(self, label, within=None):
        labels = (within or self.tab).locator("label", has=self.tab.get_by_text(label, exact=True))
        return labels.locator("input, select, textarea").filter(visible=True).first

    def press(self, name, within=None):
        self.reach(self.control(name, within).filter(visible=True).first)
        self.tab.keyboard.press("Enter")

    def double_tap(self, target):
        """Twice on one spot, whatever has come to lie there."""
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        for _ in range(2):
            self.tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            self.tab.wait_for_timeout(100)

    def unfold(self, name, within=None):
        self.reach((within or self.tab).locator("summary", has_text=name).first)
        self.tab.keyboard.press("Enter")

    def type(self, label, text, within=None):
        field, keyboard = self.reach(self.field(label, within)), self.tab.keyboard
        keyboard.press("Control+a")
        keyboard.press("Delete")
        keyboard.type(text) if field.get_attribute("type") == "number" else keyboard.insert_text(text)

    def choose(self, label, start):
        self.reach(self.field(label))
        self.tab.keyboard.type(start)

    def pick(self, label, text):
        """With the arrow keys, where typing would add to an earlier choice."""
        field = self.reach(self.field(label))
        self.tab.keyboard.press("Home")
        for _ in range(field.locator("option").all_inner_texts().index(text)):
            self.tab.keyboard.press("ArrowDown")

    def answer(self, question, button):
        dialog = self.tab.locator("#question")
        expect(dialog).to_contain_text(question)
        self.press(button, dialog)

    def back(self):
        """The browser's own."""
        before = self.tab.url
        self.tab.evaluate("history.back()")
        expect(self.tab).not_to_have_url(before)

    def back_a_step(self):
        before = self.tab.locator(".steps [aria-current]").inner_text()
        self.press("Back")
        expect(self.tab.locator(".steps [aria-current]")).not_to_have_text(before)

    def tick(self, label, within=None):
        self.reach(self.field(label, within))
        self.tab.keyboard.press("Space")

    def attach(self, label, path):
        self.reach(self.field(label)).set_input_files(path)

    def download(self, name, folder):
        if BROWSER == "firefox":  # which does not announce every download
            self.press(name)
            (arrived,) = until(self._arrived)
            return arrived.replace(folder / arrived.name)
        with self.tab.expect_download() as started:
            self.press(name)
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def _arrived(self):
        paths = list(self.downloads.iterdir())
        return all(path.suffix != ".part" and path.stat().st_size for path in paths) and paths

    def download_key(self, ending, folder):
        return self.download(self.tab.locator(f"#vault a[download$='{ending}']").inner_text(), folder)

    def save_keys(self, folder):
        """Downloads all that is unsaved, and proves it. The master key comes first."""
        self.sees("Save these keys")
        paths = [self.download(name, folder) for name in self.tab.locator("#vault a").all_inner_texts()]
        self.attach("The saved files", paths)
        self.sees("These keys are saved")
        return sorted(paths, key=lambda path: not path.name.startswith("fleet-"))

    def sees(self, text):
        expect(self.tab.get_by_text(text).filter(visible=True).first).to_be_visible()

    def verdict_is(self, text):
        expect(self.tab.locator(".verdict h2")).to_have_text(text)

    def error_beside(self, label, within=None):
        field = self.field(label, within)
        expect(field).to_have_attribute("aria-invalid", "true")
        return self.tab.locator(f"#{field.get_attribute('aria-describedby').split()[0]}").inner_text()

    def picture(self, name, whole=False):
        self.tab.screenshot(path=SCREENSHOTS / f"{name}.png", full_page=whole, caret="initial")

    def inspect(self, name, whole=True):
        for screen, size in SCREENS.items():
            self.tab.set_viewport_size(size)
            for scheme in SCHEMES:
                self.tab.emulate_media(color_scheme=scheme)
                self.picture(f"{name}-{screen}-{scheme}", whole)
                violations = self.violations()
                assert not violations, (name, screen, scheme, violations)
                assert self.tab.evaluate("document.documentElement.scrollWidth") <= size["width"], (name, screen)

    def violations(self):
        if not self.tab.evaluate("'axe' in window"):
            self.tab.evaluate(AXE_SCRIPT)
        violations = self.tab.evaluate(f"async () => (await {AXE}).violations")
        return [
            (each["id"], [(node["html"], node["failureSummary"]) for node in each["nodes"][:3]]) for each in violations
        ]
