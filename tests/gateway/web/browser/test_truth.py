"""The dashboard and the tools say only what is so."""

import re
import signal
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from mavsec import keys, sealing
from mavsec.web import access
from rfbench.demo import Host, Rig
from rfbench.frames import Talker
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.browser.pilot import SMALL_PHONE, in_full
from tests.gateway.web.support import PASSWORD, answers, free_address, served, until


class Craft:
    """An armed autopilot that says only its heartbeat and, unless `battery` is None, its battery's charge."""

    def __init__(self, system, battery=80):
        self.talker, self.battery, self.deadline = Talker(system, 1), battery, 0

    def receive(self, frame, now):
        pass

    def poll(self, now):
        if now >= self.deadline:
            self.deadline = now + 0.5
            self.talker.say.heartbeat_send(2, 3, 129, 3, 4)
            if self.battery is not None:
                self.talker.say.sys_status_send(0, 0, 0, 0, 15_000, 100, self.battery, 0, 0, 0, 0, 0, 0)
        return self.talker.take()


@pytest.fixture
def flying(rig, live):
    with Host(Vehicle(rate=600), rig.air.address), Host(Station(), rig.ground.address):
        yield live


def set_loss(rig, loss):
    with rig.ptys.control() as radios:
        radios.faults.loss = loss


@in_full
def test_the_doctor_follows_the_link_and_the_vehicle_stays_in_view(flying, rig, visit):
    tools = visit(flying).open("/tools")
    tools.sees("Nothing is wrong")
    examined = tools.tab.locator("#findings time")
    expect(examined).to_have_text(re.compile(r"\d+:\d\d:\d\d"))
    expect(examined).not_to_have_text(examined.inner_text())
    set_loss(rig, 1)
    tools.sees("Link down")
    assert "Nothing is wrong" not in tools.tab.locator("#findings").inner_text()

    pilot = tools.open("/")
    pilot.tab.set_viewport_size(SMALL_PHONE)
    pilot.verdict_is("Not fit to fly")
    pilot.sees("air (system 1) is lost")
    pilot.picture("small-phone")
    for figure in ("Mode", "Battery"):
        expect(pilot.tab.locator(".figures div", has_text=figure)).to_be_in_viewport(ratio=1)
    set_loss(rig, 0)
    pilot.verdict_is("The link is settling")
    pilot.picture("small-phone-settling")
    expect(pilot.tab.locator(".figures div", has_text="Battery")).to_be_in_viewport(ratio=1)
    pilot.verdict_is("Link fit to fly")


@in_full
def test_heavy_loss_has_a_cause_and_a_cure_everywhere(flying, rig, visit):
    pilot = visit(flying).open()
    pilot.verdict_is("Link fit to fly")
    set_loss(rig, 0.4)
    for path in ("/", "/tools"):
        expect(pilot.open(path).tab.locator(".findings")).to_contain_text("antennas")
    until(lambda: any(each["level"] == "fault" for each in flying.ok("GET", "/api/doctor")))


@in_full
def test_the_headline_claims_only_what_it_checked(live, rig, visit):
    first, second = Craft(1), Craft(2)
    with Host(Station(), rig.ground.address), Host(first, rig.air.address), Host(second, rig.air.address) as host:
        until(lambda: live.status()["armed"])  # or the page asks the air end, whose answer holds for a while
        pilot = visit(live).open()
        pilot.verdict_is("Link fit to fly")
        pilot.sees("Not checked: the air gateway's own state and the autopilot's own preflight checks")
        first.battery = 2
        pilot.verdict_is("Not fit to fly")
        pilot.sees("its battery is at 2%")
        first.battery = 60
        pilot.sees("60%")
        first.battery = None
        pilot.verdict_is("Check the vehicle")
        expect(pilot.tab.locator(".figures .old dt")).to_have_text(re.compile(r"Battery, \d+\ss ago"))
        host.muted = True
        pilot.verdict_is("Not fit to fly")
        pilot.sees("air (system 2) is lost")
        pilot.inspect("vehicle-lost")


@in_full
def test_the_login_outlives_the_gateway_that_serves_the_page(tmp_path, visit):
    listen = free_address()
    with Rig(folder=tmp_path, ground={"web": {"enabled": True, "listen": listen}}) as rig:
        access.set_password(access.default_folder(rig.ground.config), PASSWORD)
        until(lambda: answers(f"http://{listen}"))
        pilot = visit(SimpleNamespace(url=f"http://{listen}")).open()
        pilot.sees("Linked with air")
        rig.ground.stop()
        pilot.sees("No contact with this page's server")
        rig.ground.start()
        pilot.sees("Linked with air")
        expect(pilot.tab.locator("#login")).to_be_hidden()


@in_full
def test_a_dead_far_end_and_then_one_of_another_fleet(live, rig, visit):
    pilot = visit(live).open()
    rig.air.kill()
    expect(pilot.tab.locator(".chain li.broken").first).to_contain_text("The air gateway or its radio")
    keys.save_node(rig.air.state, keys.make_pair()[0], overwrite=True)
    rig.air.start()
    seen = set()
    until(lambda: seen.update(each["code"] for each in live.ok("GET", "/api/doctor")) or "foreign_fleet" in seen)
    assert "wrong_baud" not in seen
    pilot.sees("Its keys or settings do not fit")
    findings = pilot.tab.locator(".findings")
    assert "`" not in findings.inner_text() and findings.get_by_role("link").count()
    pilot.inspect("foreign-fleet")
    pilot.press("foreign_fleet", findings)
    expect(pilot.tab.locator("#foreign_fleet")).to_be_in_viewport()


@in_full
def test_a_frozen_gateway_and_a_broken_file(live, rig, visit):
    pilot = visit(live).open("/tools")
    findings = pilot.tab.locator("#findings")
    rig.ground.process.send_signal(signal.SIGSTOP)
    try:
        expect(findings).to_contain_text(re.compile("it does not answer.*Restart it", re.DOTALL))
        assert [each["code"] for each in live.ok("GET", "/api/doctor")] == ["not_answering"]
    finally:
        rig.ground.process.send_signal(signal.SIGCONT)
    rig.ground.config.write_text("version = 1\n\n[[radio\n")
    expect(findings).to_contain_text("line 3")
    pilot.inspect("broken-file")
    pilot.press("Settings", findings)
    expect(pilot.field("Settings, in TOML")).to_have_value(re.compile(r"\[\[radio"))


@in_full
def test_a_bench_run_that_ends_is_stopped_and_loses_its_link(flying, rig, visit):
    pilot = visit(flying).open("/tools")
    pilot.sees("Nothing is wrong")
    bench = pilot.tab.locator("#bench")
    pilot.type("Seconds", "8")
    pilot.press("Start a bench run")
    pilot.answer("A vehicle is armed", "Force it")
    pilot.sees("of telemetry")
    expect(bench.locator("progress")).to_be_hidden()
    most = re.search(r"At most ([\d,]+) B/s", bench.inner_text())[1].replace(",", "")
    rows = [int(cell.replace(",", "")) for cell in bench.locator("td:nth-child(2)").all_inner_texts()]
    assert max(rows) == int(most) and bench.locator("svg.plot").count() == 2
    pilot.inspect("bench")
    pilot.type("Seconds", "200")
    for purpose in ("to stop", "to cut"):
        pilot.press("Start a bench run")
        pilot.answer("A vehicle is armed", "Force it")
        if purpose == "to stop":
            pilot.press("Stop")
            expect(bench).to_contain_text("Stopped.")
    until(lambda: flying.ok("GET", "/api/bench")["results"])
    set_loss(rig, 1)
    expect(bench).to_contain_text("This run is invalid. The link dropped")
    assert "At most" not in bench.inner_text()


@in_full
def test_the_flight_logs_are_live(tmp_path, visit):
    logs = {"tlog": {"folder": "logs", "when": "armed"}}
    with Rig(folder=tmp_path, ground=logs) as rig, served(rig.ground.config) as page:
        pilot = visit(page).open("/tools")
        pilot.sees("None yet")
        with Host(Vehicle(rate=200), rig.air.address):
            pilot.sees("still recording")
            rig.ground.stop()
        expect(pilot.tab.locator("#tlogs li")).not_to_contain_text("still recording")


def test_a_verdict_goes_with_its_file_and_a_form_leads_to_its_key(page, tmp_path, fleet, visit):
    key = fleet.issue_key("recorder", "log")
    keys.save_node(page.site.file.keys_folder(), fleet.issue_pair()[1])
    for name, content in {"flight": b"flight", "other": b"other", "fleet.pub": b"", "m": fleet.to_bytes()}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "signer").write_bytes(key.to_bytes())
    with (tmp_path / "flight").open("rb") as file:
        (tmp_path / "sig").write_bytes(sealing.sign(file, key, "log"))
    pilot = visit(page).open("/tools")
    pilot.unfold("Verify a signature")
    pilot.attach("File", tmp_path / "flight")
    pilot.attach("Signature", tmp_path / "sig")
    pilot.press("Verify")
    pilot.sees("Good:")
    pilot.attach("File", tmp_path / "other")
    expect(pilot.tab.get_by_text("Good:")).to_be_hidden()
    pilot.press("Verify")
    pilot.sees("Not good: do not trust other")
    pilot.attach("fleet.pub", tmp_path / "fleet.pub")
    expect(pilot.tab.get_by_text("Not good")).to_be_hidden()
    pilot.press("Verify")
    assert "empty" in pilot.error_beside("fleet.pub")

    pilot.tab.set_viewport_size(SMALL_PHONE)
    pilot.unfold("Sign a log")
    pilot.attach("File", tmp_path / "flight")
    pilot.attach("Signing key", tmp_path / "signer")
    pilot.press("Sign")
    expect(pilot.control("Download flight.sig")).to_be_in_viewport(ratio=1)
    pilot.press("Make one under Keys")
    pilot.sees("To make a key for files, first open the fleet")
    pilot.attach("Master key", tmp_path / "m")
    pilot.press("Open the fleet")
    expect(pilot.field("Name of the key")).to_be_visible()
