import os
import re
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import pytest

from mavsec import keys
from mavsec.appliance import boot_files
from mavsec.appliance.boot import Boot
from mavsec.operations import access
from tests.gateway.appliance.support import SETUP, SSH_KEY, WEB_PASSWORD, WIFI_PASSWORD, Appliance, contents

# IEEE 802.11's own example for this name and password.
PSK = "0dc0d6eb90555ed6419756b9a15ec3e3209b63df707dd508d14581f8982721af"
CLEAN_CARD = ["mavsec-card.txt", "mavsec-result.txt", "mavsec-setup.txt"]


def assert_set_up(device, node):
    assert device.node == node
    assert device.host.name == "drone"
    assert device.accepts(WEB_PASSWORD)
    assert [(radio.model, radio.device, radio.baud) for radio in device.config.radio] == [
        ("srf", "/dev/ttyAMA0", 115200)
    ]
    assert [endpoint.url for endpoint in device.config.endpoint] == ["udpin:0.0.0.0:14550"]
    wifi = (device.layout.run / "wifi.conf").read_text().split()
    assert {"country=DE", f"ssid={b'ThisIsASSID'.hex()}", f"psk={PSK}", "mode=2"} <= set(wifi)
    assert (device.layout.run / "authorized_keys").read_text() == SSH_KEY + "\n"
    assert b"OPENSSH PRIVATE KEY" in device.layout.host_key.read_bytes()
    card = contents(device.card)
    assert sorted(card) == CLEAN_CARD
    assert card["mavsec-setup.txt"] == boot_files.template()


def test_a_blank_card_gets_a_code_and_nothing_else(blank):
    code = re.search(r"one-time code: (\S+)", blank.boot())[1]
    assert access.code_matches(blank.layout.web, code)
    assert not blank.config.radio and not blank.config.endpoint
    assert sorted(path.name for path in blank.layout.run.iterdir()) == ["boot", "notices"]
    assert code in blank.boot()
    access.set_password(access.default_folder(blank.layout.config), WEB_PASSWORD)
    assert "code" not in blank.boot()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (SETUP.encode(), "mavsec-setup.txt"),
        (SETUP.replace("\n", "\r\n").rstrip().encode("utf-8-sig"), "mavsec-setup.txt"),
        (SETUP.encode(), "mavsec-setup.txt.txt"),
        (
            SETUP.replace('"drone"', '" Drone.local "').replace("access-point", "Access Point").encode(),
            "MAVSEC-SETUP.TOML",
        ),
    ],
    ids=["clean", "notepad", "hidden ending", "as typed"],
)
def test_a_file_and_a_key_set_everything_up(blank, nodes, content, name):
    (blank.card / "._node.key").write_bytes(b"\0\5\26\7")
    result = blank.boot(content, nodes[0], name)
    (blank.card / "._node.key").unlink()
    assert_set_up(blank, nodes[0])
    assert result.startswith("OK") and nodes[0].certificate.fingerprint in result and "https://drone.local" in result
    everything = b"".join([*contents(blank.layout.data).values(), *contents(blank.card).values()])
    assert WEB_PASSWORD.encode() not in everything and WIFI_PASSWORD.encode() not in everything


def test_secrets_are_overwritten_where_they_lie(blank, nodes, tmp_path):
    (blank.card / "mavsec-setup.txt").write_text(SETUP)
    (blank.card / "node.key").write_bytes(nodes[0].to_bytes())
    sizes = {}
    for name in ("mavsec-setup.txt", "node.key"):
        os.link(blank.card / name, tmp_path / name)
        sizes[name] = (tmp_path / name).stat().st_size
    blank.boot()
    for name, size in sizes.items():
        assert (tmp_path / name).read_bytes() == boot_files.ERASED.ljust(size, b"\0")


def test_every_line_of_the_template_works_without_its_hash(blank, nodes):
    text = re.sub(r"(?m)^#(?=[a-z\[])(?!what)", "", boot_files.template().decode())
    text = text.replace('password = ""', f'password = "{WEB_PASSWORD}"').replace('ssid = ""', 'ssid = "Café "')
    text = text.replace('country = ""', 'country = "GB"').replace("ssh-ed25519 AAAA...", SSH_KEY)
    assert blank.boot(text, nodes[0]).startswith("OK")
    assert (blank.settings.wifi.mode, blank.settings.wifi.ssid, len(blank.config.endpoint)) == ("client", "Café ", 2)


def test_an_accent_gives_the_same_network_however_it_is_composed(blank):
    def wifi(letter):
        blank.boot(f'[wifi]\nssid = "Caf{letter}"\npassword = "caf{letter} au lait"\ncountry = "FR"')
        return blank.settings.wifi

    assert wifi("e\u0301") == wifi("\u00e9") and blank.settings.wifi.ssid == "Caf\u00e9"


def test_an_ordinary_boot_writes_nothing(device):
    def stamps():
        return {path: path.stat().st_mtime_ns for top in (device.card, device.layout.data) for path in top.rglob("*")}

    before = stamps()
    assert "were taken in" in device.boot()
    assert stamps() == before


def test_an_ordinary_boot_loads_no_validation():
    code = "import sys, mavsec.appliance.boot, mavsec.appliance.helper; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_what_a_file_leaves_out_stays(device, nodes):
    device.layout.config.write_text(f"# my note\n{device.layout.config.read_text()}\n[tlog]\nfolder = 'logs' # here\n")
    before = device.settings
    assert device.boot('[[endpoint]]\nurl = "tcpin:0.0.0.0:5760"').startswith("OK")
    assert [endpoint.url for endpoint in device.config.endpoint] == ["tcpin:0.0.0.0:5760"]
    assert (device.settings, device.node, len(device.config.radio)) == (before, nodes[0], 1)
    assert device.accepts(WEB_PASSWORD)
    assert "# my note" in device.layout.config.read_text() and "# here" in device.layout.config.read_text()


def test_things_can_be_turned_off(device):
    assert device.boot('endpoint = []\n[wifi]\nmode = "off"\n[ssh]\nkey = ""').startswith("OK")
    assert not device.config.endpoint
    assert sorted(path.name for path in device.layout.run.iterdir()) == ["boot", "notices"]


def line_of(text):
    return SETUP[: SETUP.index(text)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "reads version 1"),
        ('name = "drone"', 'name = "my drone"', "host name"),
        ('name = "drone"', "name = drone", "not valid TOML"),
        ('name = "drone"', "name = \u201cdrone\u201d", 'plain "quotes"'),
        ('name = "drone"', 'nmae = "drone"', "did you mean name"),
        (f'"{WEB_PASSWORD}"', '"hunter2"', "10 to 256"),
        (f'"{WEB_PASSWORD}"', "9876543210", '"quotes"'),
        (f'"{WEB_PASSWORD}"', '"hunter2\\there"', "backslash"),
        (f'"{WIFI_PASSWORD}"', '"hunter2"', "8 to 63"),
        (f'"{WIFI_PASSWORD}"', '""', "open network"),
        ('"access-point"', '"mesh"', "client, access-point or off"),
        ('"ThisIsASSID"', f'"{"x" * 33}"', "1 to 32 bytes"),
        ('"de"', '"UK"', "GB"),
        (SSH_KEY, SSH_KEY[:-4], "cut short"),
        (SSH_KEY, f"command='sh' {SSH_KEY}", "one line of an OpenSSH"),
        (SSH_KEY, "-----BEGIN OPENSSH PRIVATE KEY-----", "private key"),
        ('"srf"', '"slice"', "must be one of"),
        ('"/dev/ttyAMA0"', '"COM3"', "as the Pi sees it"),
        ("115200", '"fast"', "whole number"),
        ("udpin:0.0.0.0:14550", "serial:/dev/ttyAMA0:9600", "already used by radio 1"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_changes_nothing(blank, nodes, old, new, cause):
    blank.boot('[device]\nname = "before"')
    before, text = contents(blank.layout.data), SETUP.replace(old, new)
    result = blank.boot(text, nodes[0])
    assert result.startswith("FAILED")
    assert re.search(rf"mavsec-setup.txt:{line_of(old)}: .*{re.escape(cause)}", result)
    assert "hunter2" not in result and "9876543210" not in result
    assert contents(blank.layout.data) == before and blank.host.name == "before"
    assert (blank.card / "mavsec-setup.txt").read_text() == text and (blank.card / "node.key").exists()
    assert cause in blank.layout.notices.read_text()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("mavsec-setup.txt", SETUP.encode("utf-16"), "save it as UTF-8"),
        ("mavsec-setup.txt", SETUP.replace("ThisIsASSID", "Café").encode("cp1252"), ":11: is not UTF-8"),
        ("mavsec-setup.txt", b"#" * (3 << 20), "larger than"),
        ("mavsec-setup.txt", bytes(600), "not valid TOML"),
        ("mavsec-setup.rtf", b"{\\rtf1 name}", "rich text"),
        ("mavsec-setup.txt", b'[tlog]\nfolder = "../../etc"', "must be inside"),
        ("mavsec-setup.txt", b'[[endpoint]]\nurl = "serial:/dev/ttyAMA0:9600"', ":2: url in endpoint 1"),
        ("mavsec-setup.txt", b'[reset]\nwhat = "everything"\n[[radio]]\nmodel="srf"\ndevice="/dev/ttyS0"', "node.key"),
        ("node.key", b'{"format": "mavsec no', "cut short"),
        ("fleet.key", keys.Fleet.create().to_bytes(), "master key"),
        ("air/node.key", b"{}", "move that folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_keeps_the_last_good_settings(device, name, content, cause):
    before = contents(device.layout.data)
    (device.card / name).parent.mkdir(exist_ok=True)
    result = device.boot(content, name=name)
    assert result.startswith("FAILED") and cause in result
    assert contents(device.layout.data) == before and (device.card / name).read_bytes() == content
    assert (device.layout.run / "wifi.conf").exists()
    (device.card / name).unlink()
    assert device.boot().startswith("OK")


def test_two_keys_or_two_files_are_not_guessed_between(device, nodes):
    for node in nodes:
        (device.card / f"{node.name}.bundle").write_bytes(node.to_bytes())
    assert "air.bundle and ground.bundle: leave only" in device.boot()
    (device.card / "mavsec-setup.txt.txt").write_text(SETUP)
    assert "mavsec-setup.txt and mavsec-setup.txt.txt: leave only" in device.boot(SETUP)


def test_an_outdated_bundle_is_refused_before_anything_changes(blank):
    fleet = keys.Fleet.create()
    old, _ = fleet.issue_pair()
    fleet.revoke("ground")
    blank.boot(node=old.updated(fleet.update()))
    before = contents(blank.layout.data)
    assert "is older" in blank.boot(SETUP, old)
    assert contents(blank.layout.data) == before


def test_a_file_with_every_hash_left_in_says_so(blank):
    edited = boot_files.template().replace(b"drone", b"plane")
    assert blank.boot(edited).startswith("NOTHING TO DO")
    assert (blank.card / "mavsec-setup.txt").read_bytes() == edited


def test_a_lost_password_is_reset(device, nodes):
    result = device.boot('[reset]\nwhat = "password"')
    assert not device.accepts(WEB_PASSWORD) and device.node == nodes[0]
    assert access.code_matches(device.layout.web, re.search(r"one-time code: (\S+)", result)[1])


def test_everything_is_reset_once(device, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").touch()
    (device.layout.state / "link").symlink_to(tmp_path / "outside")
    assert "one-time code" in device.boot('[reset]\nwhat = "everything"')
    assert sorted(contents(device.layout.data)) == ["mavsec/mavsec.toml", "web/code.json"]
    assert device.host.name == "mavsec" and not device.config.radio and (tmp_path / "outside/file").exists()
    access.set_password(device.layout.web, WEB_PASSWORD)
    device.boot()
    assert device.accepts(WEB_PASSWORD)


class PowerCut(BaseException):
    pass


@pytest.mark.parametrize("reset", ["", '[reset]\nwhat = "everything"\n'], ids=["change", "reset"])
def test_a_power_cut_at_any_write_is_made_good_by_the_next_boot(tmp_path, nodes, monkeypatch, reset):
    for cut in count():
        device = Appliance(tmp_path / str(cut))
        device.boot('[device]\nname = "before"', nodes[1])
        syncs = count()

        def fsync(descriptor, syncs=syncs, cut=cut):
            if next(syncs) == cut:
                raise PowerCut

        monkeypatch.setattr(os, "fsync", fsync)
        try:
            device.boot(SETUP + reset, nodes[0])
        except PowerCut:
            assert device.boot().startswith("OK")
            assert_set_up(device, nodes[0])
        else:
            break
        finally:
            monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    assert cut > 15


def test_a_damaged_partition_is_reported_and_erased_only_on_request(blank, nodes):
    blank.disk.damaged = True
    assert "Nothing was erased" in " ".join(blank.boot(SETUP, nodes[0]).split())
    assert blank.disk.formatted == 0 and (blank.card / "node.key").exists()
    assert blank.boot(SETUP + '[reset]\nwhat = "everything"').startswith("OK")
    assert blank.disk.formatted == 1
    assert_set_up(blank, nodes[0])


def test_a_file_is_used_once_even_if_the_outcome_cannot_be_written(blank, nodes):
    (blank.card / "mavsec-result.txt").mkdir()
    (blank.card / "mavsec-setup.txt").write_text(SETUP)
    (blank.card / "node.key").write_bytes(nodes[0].to_bytes())
    Boot(blank.layout, blank.disk, blank.host).run()
    assert blank.node == nodes[0] and sorted(contents(blank.card)) == ["mavsec-card.txt", "mavsec-setup.txt"]
    assert "outcome cannot be written" in blank.layout.notices.read_text()


def test_the_same_file_again_changes_no_byte_of_the_configuration(device, nodes):
    before = device.layout.config.read_bytes()
    assert device.boot(SETUP, nodes[0]).startswith("OK")
    assert device.layout.config.read_bytes() == before


def test_a_full_partition_is_reported_and_nothing_is_erased(device, monkeypatch):
    before, space = contents(device.layout.data), list(os.statvfs(device.layout.data))
    monkeypatch.setattr(os, "statvfs", lambda path: os.statvfs_result([*space[:3], 0, 0, *space[5:]]))
    result = device.boot('[device]\nname = "other"')
    assert result.startswith("FAILED") and "The data partition is full" in result
    assert contents(device.layout.data) == before and device.host.name == "drone"


def test_a_device_starts_without_its_boot_partition(device):
    device.disk.boot_damaged, device.host.name = True, None
    device.boot()
    assert device.host.name == "drone" and "mount failed" in device.layout.notices.read_text()


@pytest.mark.parametrize("name", ["system/settings.json", "web/password.json"])
def test_damaged_settings_are_reported_and_can_be_replaced(device, name):
    (device.layout.data / name).write_text("{")
    result = device.boot()
    assert result.startswith("WARNING") and "damaged" in result and "one-time code" not in result
    assert device.boot(SETUP).startswith("OK")


def test_a_damaged_configuration_is_kept_beside_the_new_one(device):
    device.layout.config.write_text("[[radio")
    assert "mavsec.toml.damaged" in device.boot(SETUP)
    assert (device.layout.state / "mavsec.toml.damaged").read_text() == "[[radio" and device.config.radio


@pytest.mark.skipif(os.geteuid() != 0, reason="changes its user")
def test_root_does_not_follow_a_link_that_a_service_left(device, nodes):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        owned = Appliance(Path(folder), service_id=900)
        owned.boot(SETUP, nodes[0])
        assert_set_up(owned, nodes[0])
        assert {path.lstat().st_uid for path in (*owned.layout.state.iterdir(), *owned.layout.web.iterdir())} == {900}
        before = owned.layout.host_key.read_bytes()
        (owned.layout.web / "password.json").unlink()
        (owned.layout.web / "password.json").symlink_to(owned.layout.host_key)
        assert owned.boot(f'[web]\npassword = "{WEB_PASSWORD}"').startswith("FAILED")
        assert owned.layout.host_key.read_bytes() == before


def test_an_image_without_the_wifi_firmware_says_so_at_every_boot(blank, nodes):
    (blank.layout.top / "usr/lib/firmware/brcm").rmdir()
    assert "no Wi-Fi" not in blank.boot()
    first = blank.boot(SETUP, nodes[0])
    assert 'Wi-Fi: none in this image; stored "ThisIsASSID"' in first
    for result in (first, blank.boot()):
        assert result.startswith("WARNING: There is no Wi-Fi") and "10.42.0.1" not in result
    assert "no Wi-Fi" in blank.layout.notices.read_text() and blank.settings.wifi.mode == "ap"
