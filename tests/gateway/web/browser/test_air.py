"""The air end from the ground's page, between two real gateways."""

import random
import re
import socket

import pytest
from playwright.sync_api import expect

from mavsec import keys
from mavsec.config import load_config
from mavsec.control import Client
from rfbench.demo import Host, Rig, free_port
from rfbench.sim import RadioPair
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.browser.pilot import SMALL_PHONE, in_full
from tests.gateway.web.support import HOSTILE, served, until

pytestmark = in_full
LOG = "000001-20260101-000000.tlog"


@pytest.fixture
def rig(tmp_path, fleet):
    radio = {"radio": {"name": "radio", "probe": True}}
    air = radio | {"tlog": {"folder": "logs", "when": "armed"}}
    with Rig(folder=tmp_path, nodes=fleet.issue_pair(), air=air, ground=radio) as rig:
        yield rig


def edit_air_end(rig, old, new):
    rig.air.config.write_text(rig.air.config.read_text().replace(old, new))
    with Client(rig.air.config) as gateway:
        gateway.reload(False)


def test_its_state_and_a_restart_but_only_reading_while_armed(live, rig, visit):
    pilot = visit(live).open()
    pilot.press("Air end")
    for text in ("Version", "Temperature", "Supply", "no autopilot's heartbeat", "link up with"):
        expect(pilot.tab.locator("#air")).to_contain_text(text)
    pilot.inspect("air")
    handshakes = live.link()["handshakes"]
    pilot.press("Restart its gateway")
    pilot.answer("The link with air is down", "Restart its gateway")
    until(lambda: live.link()["handshakes"] > handshakes and live.link()["state"] == "up")

    with Host(Vehicle(rate=200), rig.air.address):
        expect(pilot.tab.locator("#state")).to_contain_text("Armed")
        for name in ("Restart its gateway", "Change both ends"):
            expect(pilot.control(name)).to_be_disabled()
        pilot.inspect("air-armed")
        pilot.press("Restart its gateway")
        expect(pilot.tab.locator("#air .result")).to_contain_text("can only be read")
        expect(pilot.tab.locator("#question")).to_be_hidden()
        pilot.press("Ask again")
        expect(pilot.tab.locator("#air-status")).not_to_contain_text("no autopilot's heartbeat")
        pilot.tab.set_viewport_size(SMALL_PHONE)
        pilot.open("/").sees("Not fit to fly")
        expect(pilot.tab.locator(".figures div", has_text="Battery")).to_be_in_viewport(ratio=1)


def test_with_the_link_down_a_button_says_so_until_it_is_back(live, rig, visit):
    pilot = visit(live).open("/air")
    pilot.sees("Version")
    rig.air.stop()
    expect(pilot.control("List its logs")).to_be_disabled()
    for name, section in (
        ("Restart its gateway", "air"),
        ("List its logs", "air-logs"),
        ("Load its settings", "air-settings"),
    ):
        pilot.press(name)
        expect(pilot.tab.locator(f"#{section} .result")).to_have_text("The link is down.")
    expect(pilot.tab.locator("#question")).to_be_hidden()
    rig.air.start()
    expect(pilot.tab.get_by_text("The link is down")).to_have_count(0)


def test_a_save_brings_its_warning_and_a_fresh_status_and_keeps_typing(live, rig, visit):
    pilot = visit(live).open("/air")
    pilot.press("Load its settings")
    pilot.press("Add an endpoint")
    new = pilot.tab.locator("#table-endpoint .entry").last
    with socket.create_server(("127.0.0.1", 0)) as taken:
        pilot.type("Address", f"tcpin:127.0.0.1:{taken.getsockname()[1]}", new)
        pilot.press("Save")
        pilot.type("Name", "typed meanwhile", new)
        expect(pilot.tab.locator(".savebar .warning")).to_contain_text(re.compile("Saved on the air end, but.*in use"))
        expect(pilot.tab.locator("#air-status .findings")).to_contain_text("in use")
        expect(pilot.tab.locator("#banners .ok")).to_have_count(0)
    expect(pilot.field("Name", new)).to_have_value("typed meanwhile")
    pilot.press("Save")
    until(lambda: load_config(rig.air.config).endpoint[1].name == "typed meanwhile")


def test_a_path_is_added_at_both_ends(live, rig, visit):
    pilot = visit(live).open("/air")
    pilot.unfold("Add a path")
    pilot.type("Where the vehicle reaches this gateway", "127.0.0.1")
    pilot.press("Add the path at both ends")
    assert "HOST:PORT" in pilot.error_beside("Where the vehicle reaches this gateway")
    pilot.type("Where the vehicle reaches this gateway", f"127.0.0.1:{free_port()}")
    pilot.press("Add the path at both ends")
    pilot.sees("The path is added at both ends")
    expect(pilot.open().tab.locator("#links tbody tr")).to_contain_text(["radio: Up", "lte: Up"])


def test_the_dashboard_judges_both_ends(live, rig, visit):
    with Host(Vehicle(rate=200, flying=False), rig.air.address), Host(Station(), rig.ground.address):
        pilot = visit(live).open()
        pilot.sees("Not checked: the autopilot's own preflight checks")
        edit_air_end(rig, "[[endpoint]]", '[[endpoint]]\nurl = "serial:/dev/ttyNONE:57600"\n[[endpoint]]')
        expect(pilot.tab.locator(".findings")).to_contain_text("air (air end), serial:/dev/ttyNONE")
        pilot.verdict_is("Not fit to fly")
        assert not live.ok("GET", "/api/preflight")["fit"]
        edit_air_end(rig, '[[endpoint]]\nurl = "serial:/dev/ttyNONE:57600"\n', "")
        pilot.verdict_is("Link fit to fly")
        edit_air_end(rig, "[node]", "[node]\nmanaged = false")
        pilot.sees("Not checked: the air gateway's own state")
        pilot.sees("it was not checked")


def test_its_settings_are_checked_merged_kept_and_undone(live, rig, visit):
    pilot = visit(live).open("/air")
    pilot.press("Load its settings")
    endpoint = pilot.tab.locator("#table-endpoint")
    pilot.type("Baud", "fast")
    pilot.press("Save")
    assert "whole number" in pilot.error_beside("Baud")
    pilot.inspect("air-settings")
    pilot.type("Baud", "115200")
    pilot.type("Name", HOSTILE, endpoint)
    edit_air_end(rig, '"armed"', '"armed"\nbudget_mb = 321')
    pilot.press("Save")
    pilot.sees("budget_mb from its default to 321")
    pilot.press("Save mine on top")
    pilot.sees("Saved on the air end")
    stored = load_config(rig.air.config)
    assert (stored.endpoint[0].name, stored.tlog.budget_mb) == (HOSTILE, 321)
    expect(pilot.field("Name", endpoint)).to_have_value(HOSTILE)

    before = rig.air.config.read_bytes()
    pilot.type("Baud", "9600")
    pilot.press("Save")
    pilot.sees("is on trial. Do not fly yet")
    dashboard = visit(live).open()
    dashboard.verdict_is("Not fit to fly")
    dashboard.sees("The change of the settings of air failed")
    pilot.tab.bring_to_front()
    expect(pilot.tab.locator(".savebar")).to_contain_text("the change is undone")
    expect(pilot.field("Baud")).to_have_value("9600")
    until(lambda: rig.air.config.read_bytes() == before and live.link()["state"] == "up")


def test_both_ends_show_their_values_refuse_at_once_and_change_in_one_action(tmp_path, visit):
    radio = {"radio": {"probe": True}}
    with Rig(RadioPair("sik"), tmp_path, air=radio, ground=radio) as rig, served(rig.ground.config) as page:
        until(lambda: page.link()["state"] == "up")
        pilot, asked = visit(page).open("/air"), len(rig.radios.ground.commands)
        expect(pilot.field("Air rate, bit/s")).to_have_value("64000")
        expect(pilot.field("Cipher of the link")).to_have_value("chacha20-poly1305")
        lowest, highest = (pilot.field(f"{end} frequency, kHz").input_value() for end in ("Lowest", "Highest"))
        pilot.type("Air rate, bit/s", "4000")
        pilot.type("Lowest frequency, kHz", "433050")
        pilot.press("Change both ends")
        assert "carries no command" in pilot.error_beside("Air rate, bit/s")
        assert "the band of this radio" in pilot.error_beside("Lowest frequency, kHz")
        pilot.inspect("both-refused")
        pilot.type("Air rate, bit/s", "128000")
        pilot.type("Lowest frequency, kHz", highest)
        pilot.press("Change both ends")
        assert "must be below" in pilot.error_beside("Lowest frequency, kHz").lower()
        assert len(rig.radios.ground.commands) == asked
        pilot.type("Lowest frequency, kHz", lowest)
        pilot.pick("Cipher of the link", "aes-256-gcm")
        pilot.press("Change both ends")
        pilot.answer("The link is down for a moment", "Change both ends")
        pilot.sees("Both ends are changed")
        assert [end.status()["radios"][0]["link"]["cipher"] for end in (rig.air, rig.ground)] == ["aes-256-gcm"] * 2
        expect(pilot.open("/air").field("Air rate, bit/s")).to_have_value("128000")


def test_a_fetch_goes_on_through_loss_an_outage_and_restarts(rig, tmp_path, visit):
    (tmp_path / "logs").mkdir(exist_ok=True)
    (tmp_path / "logs" / LOG).write_bytes(content := random.Random(1).randbytes(250_000))

    def moves(page):
        done = page.ok("GET", "/api/air/work")["done"]
        until(lambda: page.ok("GET", "/api/air/work")["done"] > done)

    with served(rig.ground.config) as page:
        until(lambda: page.link()["state"] == "up")
        with rig.ptys.control() as radios:
            radios.faults.loss = 0.15
        pilot = visit(page).open("/air")
        pilot.press("List its logs")
        pilot.press(f"Fetch {LOG}")
        pilot.sees(re.compile(r"at [\d.]+\sk?B/s, with \d.* left"))
        with rig.ptys.control() as radios:
            radios.faults.loss = 0
            radios.outage(45)
        pilot.sees("The link is down. It goes on by itself")
        pilot.inspect("fetch-waiting", whole=False)
        moves(page)
        rig.air.kill()
        rig.air.start()
        pilot.sees("It goes on by itself")
        moves(page)
        pilot.tab.close()
    rig.ground.stop()
    with served(rig.ground.config) as page:
        pilot = visit(page).open("/air")
        pilot.sees("This gateway is not running. It goes on by itself")
        rig.ground.start()
        pilot.sees(f"{LOG} is fetched")
        assert page.site.air_logs.path(page.link()["peer"]["id"], LOG).read_bytes() == content


def test_a_log_is_fetched_in_two_goes_and_outlives_the_link(live, rig, tmp_path, visit):
    (tmp_path / "logs").mkdir(exist_ok=True)
    (tmp_path / "logs" / LOG).write_bytes(content := random.Random(1).randbytes(80_000))
    pilot = visit(live).open("/air")
    pilot.press("List its logs")
    pilot.press(f"Fetch {LOG}")
    expect(pilot.tab.get_by_role("progressbar", name="The fetch")).not_to_have_attribute("value", "0")
    pilot.press("Stop")
    pilot.sees("What has come is kept")
    pilot.sees("only a part")
    pilot.inspect("air-logs")
    pilot.press(f"Fetch the rest of {LOG}")
    pilot.sees(f"{LOG} is fetched")
    rig.air.stop()
    pilot.open("/air").sees("The link is down")
    assert pilot.download(LOG, tmp_path).read_bytes() == content
    pilot.press(f"Delete {LOG}")
    pilot.answer("this gateway's copy", "Delete")
    expect(pilot.control(LOG)).to_have_count(0)
    assert (tmp_path / "logs" / LOG).exists()


def test_the_notice_of_a_revocation_goes_once_the_link_has_carried_the_update(live, rig, fleet, tmp_path, visit):
    fleet.issue("lost", "air", ["ground"])
    (master := tmp_path / "old.key").write_bytes(fleet.to_bytes())
    pilot = visit(live).open("/keys")
    pilot.attach("Master key", master)
    pilot.press("Open the fleet")
    pilot.unfold("Revoke a key")
    pilot.pick("Key", "lost")
    pilot.press("Revoke")
    pilot.answer("Revoke lost", "Revoke lost")
    pilot.sees("Revoked lost")
    until(lambda: keys.load_node(rig.air.state).epoch == fleet.epoch + 1 and not live.ok("GET", "/api/rollouts"))
    expect(pilot.tab.get_by_text("Still without the update")).to_be_hidden()


def test_an_air_ends_page_cannot_run_its_ground(rig, visit):
    with served(rig.air.config) as page:
        peer = until(lambda: page.link().get("peer"))
        assert page.refused("POST", f"/api/air/{peer['id']}/restart")["code"] == "no_link"
        pilot = visit(page).open()
        pilot.sees("Linked with ground")
        expect(pilot.control("Air end")).to_have_count(0)
