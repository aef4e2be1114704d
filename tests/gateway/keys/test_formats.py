"""The files in samples/ are version 1 of each format, or what their folder is named after.

Never make them again: what users stored must open.
"""

import json
import random

import pytest

from mavsec.errors import MavsecError
from mavsec.keys import (
    MAX_FILE_SIZE,
    Fleet,
    Key,
    Node,
    PassphraseError,
    Pending,
    PublicFleet,
    Recipient,
    Request,
    document,
)
from tests.gateway.keys.support import SAMPLES, can_handshake, edited

PASSPHRASE = "grüne Möwe fliegt"


def sample(name):
    return (SAMPLES / name).read_bytes()


READERS = {
    "air.key": (document.NODE, Node.from_bytes),
    "2/ground.key": (document.NODE, Node.from_bytes),
    "2/fleet.key": (document.MASTER, Fleet.from_bytes),
    "2/fleet.update": (document.UPDATE, lambda data: Node.from_bytes(sample("2/air.key")).updated(data)),
    "fleet.key": (document.MASTER, Fleet.from_bytes),
    "fleet.pub": (document.PUBLIC, PublicFleet.from_bytes),
    "fleet.update": (document.UPDATE, lambda data: Node.from_bytes(sample("air.key")).updated(data)),
    "request.key": (document.PENDING, Pending.from_bytes),
    "scout.request": (document.REQUEST, Request.from_bytes),
    "scout.answer": (document.ANSWER, lambda data: Pending.from_bytes(sample("request.key")).accept(data)),
    "owner.key": (document.KEY, Key.from_bytes),
    "owner.pub": (document.RECIPIENT, Recipient.from_bytes),
}
each_format = pytest.mark.parametrize("name", READERS)


def read(name, data=None):
    return READERS[name][1](sample(name) if data is None else data)


def test_the_stored_fleet_works():
    fleet, air, scout = read("fleet.key"), read("fleet.update"), read("scout.answer")
    assert fleet.fingerprint == read("fleet.pub").fingerprint == air.fleet_fingerprint == "d357-e092-bf9f-2bc4-12d5"
    assert air.certificate.fingerprint == "976f-e965-93ab-00d7-528d"
    assert read("scout.request").fingerprint == "2759-2237-7a10-8080-6ced"
    assert [(member.name, member.revoked) for member in fleet.roster if member.certificate.use == "link"] == [
        ("air", False),
        ("ground", True),
        ("scout", False),
    ]
    assert (air.epoch, air.psk, list(air.peer_names.values())) == (2, fleet.psk, ["scout"])
    assert can_handshake(air, scout.updated(sample("fleet.update")))
    assert read("owner.key").recipient == read("owner.pub")
    assert sorted(read("fleet.pub").signers.values()) == ["planner", "recorder"]


@pytest.mark.parametrize(
    "name", ["air.key", "2/ground.key", "2/fleet.key", "request.key", "scout.request", "owner.key", "owner.pub"]
)
def test_writing_gives_the_stored_file(name):
    assert json.loads(read(name).to_bytes()) == json.loads(sample(name))


@each_format
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"\n{text.replace('  ', chr(9))}  \n\n".encode(),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
    ],
    ids=["notepad", "powershell", "pasted", "reformatted"],
)
def test_an_editor_changes_nothing(name, save):
    assert read(name, save(sample(name).decode())) == read(name)


@each_format
def test_damage_is_found(name):
    data, rng = sample(name).rstrip(), random.Random(name)
    places = [place for place, byte in enumerate(data) if byte not in b" \r\n"]
    for place in rng.sample(places, 200):
        flipped = data[:place] + bytes([data[place] ^ 1 << rng.randrange(8)]) + data[place + 1 :]
        for damaged in (flipped, data[:place], data[:place] + data[place + 1 :]):
            with pytest.raises(MavsecError, match=r"^[^\n]+; [^\n]+$"):
                read(name, damaged)


@each_format
def test_no_value_of_any_field_gives_a_traceback(name):
    odd = [None, True, -1, 2**70, 1.5, "", "zz", "00" * 32, "ff" * 32, "00" * 44, "\ud800", [], [{}], [None], {}]
    refused = 0
    for key in json.loads(sample(name)).keys() - {"checksum"}:
        for value in odd:
            try:
                read(name, edited(READERS[name][0], sample(name), **{key: value}))
            except MavsecError:
                refused += 1
    assert refused > 4 * len(odd)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty; copy the node's bundle again"),
        (bytes(700), "cut short, damaged or not a node's key"),
        (b"[" * 100_000, "cut short, damaged or not a node's key"),
        (b'{"name": "air"}', "not a node's key"),
        (b" " * (MAX_FILE_SIZE + 1), "too large"),
        (b'{"format": "mavsec node", "version": 2}', "version 2, and this mavsec reads 1; update mavsec"),
        (b'{"format": "mavsec master key"}', "is a fleet's master key, not a node's key"),
    ],
    ids=["empty", "zeros", "nested", "other JSON", "large", "newer", "master key"],
)
def test_a_wrong_file_is_named(data, message):
    with pytest.raises(MavsecError, match=message):
        Node.from_bytes(data)


def test_a_key_must_match_its_certificate_and_its_use():
    owner = read("owner.key")
    with pytest.raises(MavsecError, match="does not match its certificate"):
        read("air.key", edited(document.NODE, sample("air.key"), private_key=owner.private_key))
    as_node = edited(document.NODE, sample("air.key"), private_key=owner.private_key, certificate=owner.certificate)
    with pytest.raises(MavsecError, match="not for a link"):
        read("air.key", as_node)
    with pytest.raises(MavsecError, match="not for sealing"):
        read("owner.pub", edited(document.RECIPIENT, sample("owner.pub"), certificate=read("air.key").certificate))


def test_a_revocation_cannot_be_taken_out_of_the_public_file():
    with pytest.raises(MavsecError, match="changed after the fleet signed it"):
        read("fleet.pub", edited(document.PUBLIC, sample("fleet.pub"), revoked=[]))


def test_the_stored_locked_key_opens_however_accents_and_spaces_are_typed():
    decomposed = PASSPHRASE.replace("ü", "u\u0308") + " "
    assert Fleet.from_bytes(sample("locked.key"), passphrase=decomposed) == read("fleet.key")


def test_a_passphrase_hides_the_master_key():
    fleet = read("fleet.key")
    locked = fleet.to_bytes(PASSPHRASE)
    assert json.loads(locked).keys() == {"format", "version", "fleet", "locked", "checksum"}
    assert fleet.secret.hex().encode() not in locked
    assert Fleet.from_bytes(locked, passphrase=PASSPHRASE) == fleet
    with pytest.raises(PassphraseError, match="has a passphrase"):
        Fleet.from_bytes(locked)
    with pytest.raises(PassphraseError, match="wrong passphrase"):
        Fleet.from_bytes(locked, passphrase=PASSPHRASE.lower())
    for weak in ("", "short"):
        with pytest.raises(MavsecError, match="8 to 1024 characters"):
            fleet.to_bytes(weak)


@pytest.mark.parametrize("cost", [{"memory_mib": 1 << 20}, {"passes": 1 << 30}, {"passes": 0}, {"sealed": ""}])
def test_a_locked_key_cannot_ask_for_any_cost(cost):
    data = sample("locked.key")
    with pytest.raises(MavsecError, match="is damaged"):
        Fleet.from_bytes(edited(document.MASTER, data, locked=json.loads(data)["locked"] | cost), passphrase=PASSPHRASE)
