"""`mavsec board`, and the file that it writes."""

import stat
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest

from mavsec import MavsecError, keys
from mavsec.board import provision, uf2
from mavsec.operations.board import make_file
from tests.board.rig import NO_KEYS, Bench


def mavsec(*words):
    return subprocess.run([sys.executable, "-m", "mavsec", *map(str, words)], capture_output=True, text=True)


def test_the_file_is_private_says_so_and_links(tmp_path):
    nodes, target = keys.pair(tmp_path / "keys"), tmp_path / "air.uf2"
    done = mavsec("board", target, "--node", tmp_path / "keys/air")
    assert done.returncode == 0 and "secret" in done.stdout and stat.S_IMODE(target.stat().st_mode) == 0o600
    first = target.read_bytes()
    again = mavsec("board", target, "--node", tmp_path / "keys/air")
    assert again.returncode and "--force" in again.stderr and target.read_bytes() == first
    with ExitStack() as stack:
        b = Bench(stack, tmp_path, "host", "pi", nodes=nodes)
        b.air.board.drop(first)
        assert b.links()


def test_it_can_be_written_straight_to_the_boards_drive(tmp_path):
    keys.pair(tmp_path / "keys")
    (drive := tmp_path / "RP2350").mkdir()
    (drive / "INFO_UF2.TXT").touch()
    words = "--model", "XIAO", "--radio", "srf", "--set", "baud=115200", "--set", "region=unlimited"
    assert (
        "Flashed ground" in mavsec("board", drive / "g.uf2", "--node", tmp_path / "keys/ground/node.key", *words).stdout
    )
    assert uf2.unpack((drive / "g.uf2").read_bytes()) and len(list(drive.iterdir())) == 2


def test_each_file_has_the_same_firmware_and_a_fresh_seed():
    node = keys.make_pair()[0]
    first, second = (uf2.unpack(make_file(node, "pico2", "sik", {})) for _ in range(2))
    assert uf2.image_of(first) == uf2.image_of(second) and first[uf2.PROVISION_AT] != second[uf2.PROVISION_AT]


@pytest.mark.parametrize(
    ("change", "radio", "settings", "words"),
    [
        ({"private_key": None}, "sik", {}, "coprocessor"),
        ({"revoked": frozenset(range(1, 402))}, "sik", {}, "400 revocations"),
        ({}, "sick", {}, "model"),
        ({}, "sik", {"cipher": "aes-256-gcm"}, "no setting cipher"),
        ({}, "sik", {"baud": "fast"}, "baud"),
        ({}, "serial", {"baud": 921_600}, "too little memory"),
    ],
)
def test_what_a_board_cannot_do_is_refused(change, radio, settings, words):
    with pytest.raises(MavsecError, match=words):
        make_file(replace(keys.make_pair()[0], **change), "pico2", radio, settings)


def test_an_install_without_the_firmware_names_the_command(monkeypatch, tmp_path):
    whole = provision.FIRMWARE.read_bytes()
    monkeypatch.setattr(provision, "FIRMWARE", tmp_path / "firmware.uf2")
    with pytest.raises(MavsecError, match="make board"):
        make_file(keys.make_pair()[0], "pico2", "sik", {})
    provision.FIRMWARE.write_bytes(whole[:-512])
    with pytest.raises(MavsecError, match="damaged"):
        make_file(keys.make_pair()[0], "pico2", "sik", {})


def test_a_board_holds_as_many_revocations_and_peers_as_the_command_allows(bench):
    b = bench("host", "pi")
    node = b.nodes["air"]
    pairings = dict.fromkeys(range(1000, 1000 + provision.MOST_PAIRINGS - 1), 1) | dict(node.pairings)
    b.nodes["air"] = replace(node, pairings=pairings, revoked=frozenset(range(1, 1 + provision.MOST_REVOKED)))
    b.air.board.drop(b.file("air"))
    assert b.links()


def test_damaged_keys_are_no_keys(bench):
    b = bench("host", "pi")
    flash = bytearray(b.air.board.flash.read_bytes())
    flash[uf2.PROVISION_AT + 150] ^= 1
    b.air.board.flash.write_bytes(flash)
    b.air.board.reset()
    assert not b.links(3) and b.light() == NO_KEYS
