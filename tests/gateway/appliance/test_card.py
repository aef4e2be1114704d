import io
import struct
import subprocess
import tomllib

import pytest

from mavsec import keys
from mavsec.appliance.card import Card
from mavsec.cli import main
from tests.gateway.appliance.support import SETUP, SSH_KEY, WEB_PASSWORD, contents


@pytest.fixture
def card(capsys, monkeypatch):
    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as exit:
            main(["card", *map(str, arguments)])
        return exit.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def air(tmp_path, nodes):
    keys.save_node(tmp_path / "keys/air", nodes[0])
    return tmp_path / "keys/air"


def make_image(path, files, fat=32):
    header = bytearray(512)
    header[450], header[454:458], header[510:] = 0x0C, struct.pack("<I", 2048), b"\x55\xaa"
    plain = path.with_name("fat")
    subprocess.run(["/sbin/mkfs.vfat", "-C", "-F", str(fat), plain, "34000"], check=True, capture_output=True)
    subprocess.run(["mcopy", "-i", plain, *files, "::"], check=True)
    path.write_bytes(header.ljust(1 << 20, b"\0") + plain.read_bytes())
    return path


def test_what_it_writes_the_device_takes_in(card, blank, air, nodes, tmp_path):
    assert card(blank.card) == (0, "This card has not been started yet.\n")
    (tmp_path / "id.pub").write_bytes(f"{SSH_KEY} pilot\r\n".encode("utf-8-sig"))
    ssid, password = 'My "net" \\ é', "x\" \\' #{}[] y"
    options = ["--node", air, "--name", "Drone", "--radio", "srf", "--endpoint", "tcpin:0.0.0.0:5760", "--password"]
    options += ["--access-point", ssid, "--country", "de", "--ssh-key", tmp_path / "id.pub"]
    assert card(blank.card, *options, typed=f"{password}\r\nwifi password\n")[0] == 0
    assert "Waiting for the next start: 'mavsec-setup.txt', 'node.key'" in card(blank.card)[1]
    result = blank.boot()
    settings = blank.settings
    assert (settings.name, settings.wifi.mode, settings.wifi.ssid, settings.ssh_keys) == (
        "drone",
        "ap",
        ssid,
        (SSH_KEY,),
    )
    assert blank.node == nodes[0] and blank.accepts(password) and blank.config.radio[0].device == "/dev/ttyAMA0"
    assert card(blank.card) == (0, result)


@pytest.mark.parametrize("fat", [16, 32])
def test_an_image_file_is_written_and_a_replaced_secret_is_gone(card, blank, air, nodes, tmp_path, fat):
    image = make_image(tmp_path / "my card@@1.img", blank.card.iterdir(), fat)
    (tmp_path / "mine.txt").write_text("#" * 5000 + "\n" + SETUP)
    assert card(image, "--node", air, "--setup", tmp_path / "mine.txt")[0] == 0
    assert keys.Node.from_bytes(Card(image).read("node.key")) == nodes[0]
    assert WEB_PASSWORD.encode() in image.read_bytes()
    assert "--force" in card(image, "--name", "plane")[1]
    assert card(image, "--name", "plane", "--force")[0] == 0
    assert tomllib.loads(Card(image).read("mavsec-setup.txt").decode()) == {"version": 1, "device": {"name": "plane"}}
    assert WEB_PASSWORD.encode() not in image.read_bytes()
    assert keys.Node.from_bytes(Card(image).read("node.key")) == nodes[0]
    (tmp_path / "fat").write_bytes(image.read_bytes()[1 << 20 :])
    assert subprocess.run(["/sbin/fsck.vfat", "-n", tmp_path / "fat"], capture_output=True).returncode == 0


def test_only_a_mavsec_card_is_written_to(card, air, tmp_path):
    other = tmp_path / "other"
    for name, content in {"pi/config.txt": b"x", "new/mavsec-card.txt": b"mavsec card, format 2"}.items():
        (other / name).parent.mkdir(parents=True)
        (other / name).write_bytes(content)
    make_image(other / "pi.img", [other / "pi/config.txt"])
    (other / "cut.img").write_bytes((other / "pi.img").read_bytes()[:4096])
    (other / "card.img.zst").write_bytes(b"\x28\xb5\x2f\xfd" + bytes(600))
    (other / "empty.img").touch()
    before = contents(other)
    for name, cause in {
        "pi": "no mavsec card",
        "pi.img": "no mavsec card",
        "empty.img": "no mavsec card",
        "cut.img": "as a mavsec card",
        "new": "newer mavsec",
        "card.img.zst": "unpack it",
        "missing": "is the card in",
        "/dev/null": "is a device",
    }.items():
        status, said = card(other / name, "--node", air)
        assert status == 1 and cause in said, name
    assert contents(other) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--radio", "slice"], "model in radio 1: must be one of"),
        (["--device", "/dev/ttyUSB0"], "model in radio 1: is required"),
        (["--name", ""], "device.name"),
        (["--password"], "web.password"),
        (["--wifi", "Field"], "wifi.country"),
        (["--country", "DE"], "wifi.ssid"),
        (["--wifi", "a", "--access-point", "b"], "not both"),
        (["--reset", "all"], "password, everything"),
        (["--setup", "mine.txt", "--name", "a"], "whole file"),
        (["--setup", "mine.txt"], "mine.txt:2: device.name"),
        (["--ssh-key", "mine.txt"], "ssh.key"),
        (["--ssh-key", "/dev/null"], "is empty"),
        (["--node", "pair"], "holds a pair"),
        (["--node", "pair/fleet/fleet.key"], "master key"),
    ],
)
def test_a_mistake_writes_nothing(card, blank, air, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    keys.pair("pair")
    (tmp_path / "mine.txt").write_text('[device]\nname = "a b"')
    before = contents(blank.card)
    status, said = card(blank.card, "--node", air, *options, typed="short\n")
    assert status == 1 and cause in said
    assert contents(blank.card) == before
