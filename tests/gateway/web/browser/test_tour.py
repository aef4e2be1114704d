"""Each page's main jobs, from start to end."""

from contextlib import ExitStack

from playwright.sync_api import expect

from mavsec import keys
from mavsec.config import load_config
from mavsec.radios import MODELS
from mavsec.web import access
from rfbench.demo import Host, free_port
from rfbench.sim import PtyRadios, RadioPair
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.support import HOSTILE, PASSWORD, gateway, served, until

COMMENTED = """\
# At the field
[[endpoint]]
url = "udpin:127.0.0.1:14550"  # the laptop
renumber = "no"
outgoing.block_messages = "ATTITUDE"
"""


def test_first_login(config, visit):
    with served(config, password=None) as page:
        pilot = visit(page)
        pilot.tab.goto(page.url)
        for code in ("AAAA-AAAA-AAAA", access.stored_code(page.site.folder)):
            pilot.type("One-time code", code)
            pilot.type("New password, 10 characters or more", PASSWORD)
            pilot.type("The same again", PASSWORD)
            pilot.press("Set password")
            if code.startswith("AAAA"):
                assert pilot.error_beside("One-time code") == "That is not the one-time code."
                pilot.inspect("first-login")
        pilot.sees("Find the radio")
        pilot.open("/system").press("Log out")
        pilot.type("Password", "not the password")
        pilot.press("Log in")
        assert pilot.error_beside("Password") == "Wrong password."
        pilot.tab.evaluate("document.querySelector('label span').remove()")
        assert any(rule == "label" for rule, _ in pilot.violations()), "axe would notice a fault"


def test_the_wizard_from_nothing_to_a_live_link(tmp_path, visit):
    with ExitStack() as stack:
        ptys = stack.enter_context(PtyRadios(RadioPair("srf", MODELS["srf"].profile(57_600)), tmp_path))
        pilots, ports = {}, {"air": free_port(), "ground": free_port()}
        for end in ports:
            (tmp_path / f"{end}.toml").write_text("version = 1\n")
            stack.enter_context(gateway(tmp_path / f"{end}.toml"))
            pilots[end] = visit(stack.enter_context(served(tmp_path / f"{end}.toml")))

        ground = pilots["ground"].open("/setup")
        ground.type("Serial port", str(ptys.ground))
        ground.choose("Model", "Digi")
        ground.press("Search for a radio")
        ground.sees("srf at 57600 baud")
        ground.inspect("wizard-radio")
        ground.press("Next")
        assert "choose eu868," in ground.error_beside("Region")
        ground.pick("Region", "unlimited")
        ground.press("Next")
        ground.reach(ground.field("On the vehicle"))
        ground.tab.keyboard.press("ArrowDown")
        ground.press("Next")
        ground.type("Name of the other", "scout")
        ground.press("Make keys")
        ground.answer("will have no passphrase", "Go on without one")
        ground.sees("Save these keys")
        ground.press("Next")
        ground.sees("First save fleet-")
        ground.inspect("wizard-pair")
        master, bundle = ground.save_keys(tmp_path)
        ground.sees("ground, at the ground end")
        ground.press("Next")
        ground.type("Another endpoint", "udp:127.0.0.1:1")
        ground.press("Save and test")
        assert "either way" in ground.error_beside("Another endpoint")
        ground.inspect("wizard-endpoints")
        ground.type("Another endpoint", f"udpin:127.0.0.1:{ports['ground']}")
        ground.press("Save and test")
        ground.sees("Waiting for the other gateway")

        air = pilots["air"].open("/setup")
        air.type("Serial port", str(ptys.air))
        air.choose("Model", "Ciseco")
        air.type("Baud", "57600")
        air.press("Next")
        air.tick("On the vehicle")
        air.press("Next")
        air.attach("Bundle", master)
        air.press("Upload bundle")
        assert "master key" in air.error_beside("Bundle")
        air.attach("Bundle", bundle)
        air.press("Upload bundle")
        air.sees("scout, at the air end")
        air.press("Next")
        air.type("Another endpoint", f"udpin:127.0.0.1:{ports['air']}")
        air.press("Save and test")
        air.sees("Linked with ground")

        stack.enter_context(Host(Vehicle(rate=300, flying=False), ("127.0.0.1", ports["air"])))
        stack.enter_context(Host(station := Station(), ("127.0.0.1", ports["ground"])))
        until(lambda: station.latest("ATTITUDE"))
        ground.tab.bring_to_front()
        ground.verdict_is("Link fit to fly")
        ground.sees(f"must show its own as {keys.Node.from_bytes(bundle.read_bytes()).certificate.fingerprint}")
        ground.inspect("wizard-test")


def test_a_refused_setting_and_then_a_good_one(page, config, visit):
    config.write_text(COMMENTED)
    pilot = visit(page).open("/settings")
    pilot.press("Add a radio")
    pilot.type("Device", "/dev/ttyUSB0")
    pilot.choose("Model", "Ciseco")
    pilot.type("Baud", "fast")
    pilot.unfold("Outgoing filter")
    pilot.type("Block messages", "vfr_hud, ATITUDE")
    pilot.type("Rate limits", "GPS_RAW_INT = 0.5")
    pilot.unfold("Outgoing filter")
    pilot.press("Save")
    assert pilot.error_beside("Baud") == 'Must be a whole number, not "fast".'
    assert "did you mean ATTITUDE?" in pilot.error_beside("Block messages")
    expect(pilot.field("Baud")).to_be_focused()
    assert config.read_text() == COMMENTED
    pilot.inspect("refused-setting")
    pilot.type("Baud", " 57600 ")
    pilot.type("Block messages", "vfr_hud 30")
    pilot.type("Name", HOSTILE)
    pilot.press("Save")
    pilot.sees("Saved.")
    assert config.read_text().startswith(COMMENTED) and "baud = 57600\n" in config.read_text()
    (radio,) = load_config(config).radio
    assert (radio.name, radio.outgoing.block_messages, radio.outgoing.max_hz) == (HOSTILE, (74, 30), {24: 0.5})
    expect(pilot.field("Name")).to_have_value(HOSTILE)


def test_a_forced_change_rolls_back(armed, rig, visit):
    pilot = visit(armed).open("/settings")
    pilot.choose("Cipher", "aes-256-g")
    pilot.press("Save")
    pilot.sees("A vehicle is armed")
    pilot.inspect("armed", whole=False)
    pilot.press("Force it")
    pilot.sees("Otherwise they roll back in")
    pilot.sees("Link down")
    armed.site.settings.trial.deadline += 600
    pilot.inspect("trial", whole=False)
    armed.site.settings.trial.deadline = 0
    pilot.sees("The last change was rolled back")
    pilot.sees("Link up")
    expect(pilot.field("Cipher")).to_have_value("")
    pilot.choose("Padding", "Off")
    pilot.press("Save")
    pilot.press("Force it")
    pilot.sees("Otherwise they roll back in")
    until(rig.ground.is_up)
    pilot.press("Keep")
    until(lambda: armed.ok("GET", "/api/config")["trial"] is None)
    assert load_config(rig.ground.config).radio[0].padding is False


def test_the_link_lost_and_back_then_the_gateway_and_the_page_stopped(rig, visit):
    with Host(Vehicle(rate=600), rig.air.address), Host(Station(), rig.ground.address):
        with served(rig.ground.config) as page:
            page.change(lambda settings: settings["endpoint"][0].update(name=HOSTILE))
            pilot = visit(page).open()
            pilot.verdict_is("Link fit to fly")
            for text in ("Linked with air", "Quadrotor", "AUTO", "Armed", "HEARTBEAT", HOSTILE):
                pilot.sees(text)
            pilot.inspect("dashboard")

            rig.ptys.unplug("air")
            pilot.verdict_is("Not fit to fly")
            expect(pilot.tab.locator(".chain li.broken")).to_contain_text(["The air gateway or its radio"])
            pilot.inspect("link-lost")
            rig.ptys.replug("air")
            pilot.verdict_is("Link fit to fly")

            rig.ground.stop()
            pilot.sees("no gateway is running")
            pilot.verdict_is("Not fit to fly")
            pilot.inspect("gateway-stopped")
            rig.ground.start()
            pilot.sees("Linked with air")
        pilot.sees("No contact with this page's server")
        expect(pilot.tab.locator(".verdict")).to_be_hidden()


def test_a_fleet_and_a_signature(page, tmp_path, fleet, visit):
    keys.save_node(page.site.file.keys_folder(), fleet.issue_pair()[1])
    (master := tmp_path / "old.key").write_bytes(fleet.to_bytes())
    (log := tmp_path / "<b>fl\u00fcg.tlog").write_bytes(b"flight")
    pilot = visit(page).open("/keys")
    pilot.attach("Master key", master)
    pilot.press("Open the fleet")
    pilot.unfold("Add a node")
    pilot.type("Name of the node", "scout")
    pilot.type("May link with", "ground")
    pilot.press("Issue the node")
    pilot.sees("Made scout")
    pilot.unfold("Make a key for files")
    pilot.type("Name of the key", "recorder")
    pilot.press("Issue the key")
    pilot.sees("Made recorder")
    pilot.sees("Links with air, scout")
    pilot.inspect("keys")
    _, key = pilot.save_keys(tmp_path)

    pilot.open("/tools").unfold("Sign a log")
    pilot.attach("File", log)
    pilot.attach("Signing key", key)
    pilot.press("Sign")
    signature = pilot.download(f"Download {log.name}.sig", tmp_path)
    pilot.unfold("Sign a log")
    pilot.unfold("Verify a signature")
    pilot.attach("File", log)
    pilot.attach("Signature", signature)
    pilot.press("Verify")
    pilot.sees(f"Good: {log.name} is a log")


def test_the_tools(live, tmp_path, visit):
    pilot = visit(live).open("/tools")
    pilot.type("Seconds", "5")
    pilot.press("Start a bench run")
    pilot.sees("A round trip takes")
    pilot.press("Read the radio")
    pilot.type("packet_timeout_ms", "60")
    pilot.press("Write to the radio")
    pilot.press("Write to the radio", pilot.tab.locator("#question"))
    pilot.sees("change that to 60 under Settings")
    backup = pilot.download("Download a backup", tmp_path)
    pilot.unfold("Restore a backup")
    pilot.attach("Backup", backup)
    pilot.press("Restore")
    pilot.press("Restore", pilot.tab.locator("#question"))
    pilot.sees("Saved.")
    pilot.inspect("tools")


def test_the_appliance_and_the_login(page, appliance, visit):
    pilot = visit(page).open("/system")
    pilot.type("Country", "XX")
    pilot.press("Try these settings")
    assert pilot.error_beside("Country")
    pilot.type("Country", "nl")
    pilot.press("Try these settings")
    pilot.press("Keep")
    until(lambda: appliance.stored().wifi.country == "NL")
    pilot.type("Present password", PASSWORD)
    pilot.type("New password", "another long one")
    pilot.type("The same again", "another long one")
    pilot.press("Change the password")
    pilot.sees("The password is changed")
    pilot.type("Name of the token", HOSTILE)
    pilot.press("Make a token")
    expect(pilot.tab.get_by_role("cell", name=HOSTILE, exact=True)).to_be_visible()
    pilot.inspect("system")
    pilot.press(f"Revoke {HOSTILE}")
    pilot.answer("are shut out", "Revoke")
    expect(pilot.tab.get_by_role("cell", name=HOSTILE, exact=True)).to_be_hidden()
    pilot.press("Shut down")
    pilot.sees("It starts again only when")
    pilot.tab.keyboard.press("Escape")
    expect(pilot.tab.locator("#question")).to_be_hidden()
    pilot.press("Reboot")
    pilot.press("Reboot", pilot.tab.locator("#question"))
    until(lambda: ("reboot",) in appliance.host.commands)
    assert ("poweroff",) not in appliance.host.commands
