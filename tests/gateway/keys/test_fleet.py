import json
import random
import time
from dataclasses import replace

import pytest

from mavsec import crypto
from mavsec.errors import MavsecError
from mavsec.keys import (
    MAX_FILE_SIZE,
    Certificate,
    Fleet,
    Pending,
    Request,
    answering_fleet,
    authority,
    document,
    make_pair,
)
from mavsec.keys.certificate import DAY
from mavsec.keys.roster import MAX_MEMBERS, MAX_PEERINGS
from mavsec.keys.update import Update
from tests.gateway.keys.support import can_handshake, edited


@pytest.fixture
def fleet():
    return Fleet.create(random.Random(1).randbytes)


def test_a_pair_names_each_other_and_shakes_hands():
    air, ground = make_pair()
    assert (air.certificate.role, ground.certificate.role) == ("air", "ground")
    assert (air.peers, ground.peers) == ({ground.certificate.node_id}, {air.certificate.node_id})
    assert air.peer_names == {ground.certificate.node_id: "ground"}
    assert can_handshake(air, ground)
    assert not can_handshake(air, replace(make_pair()[1], psk=air.psk))


def test_a_seed_decides_the_pair():
    first, again, other = (make_pair(random.Random(seed).randbytes) for seed in (1, 1, 2))
    assert first == again != other


def test_no_secret_shows_in_a_repr(fleet):
    air, _ = fleet.issue_pair()
    key, pending = fleet.issue_key("owner", "seal"), Pending.create("new", "air")
    secrets = [fleet.secret, fleet.authority_seed, air.psk, air.private_key, air.update_secret, key.private_key]
    text = repr((fleet, air, key, pending))
    assert not [secret for secret in [*secrets, pending.secret, pending.update_secret] if repr(secret) in text]


def test_certificate_layout():
    data = bytes.fromhex("04030201 02 04 0605 0a090807") + bytes(range(32))
    certificate = Certificate.from_bytes(data)
    assert certificate == Certificate(0x01020304, "ground", "seal", 0x0506, 0x0708090A, bytes(range(32)))
    assert bytes(certificate) == data
    for bad in (data[:-1], data + b"\0", data[:4] + b"\0" + data[5:], data[:5] + b"\5" + data[6:]):
        with pytest.raises(ValueError):
            Certificate.from_bytes(bad)


def test_expiry_warns_and_stops_nothing(fleet, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 100 * DAY)
    air, ground = fleet.issue_pair(days=100)
    monkeypatch.undo()
    assert air.certificate.expiry_warning(170 * DAY - 1) is None
    assert "expires on 1970-07-20" in air.certificate.expiry_warning(170 * DAY)
    assert "expired on 1970-07-20" in air.certificate.expiry_warning(200 * DAY)
    assert can_handshake(air, ground)
    assert fleet.issue("lasting", "air").certificate.expiry_warning(2**33) is None


def test_a_lost_vehicle_is_shut_out_and_the_others_keep_their_keys(fleet):
    lost, ground = fleet.issue_pair("lost", "ground")
    kept = fleet.issue("kept", "air", ["ground"])
    fleet.revoke("lost")
    fleet.new_epoch()
    update = fleet.update()
    new_kept, new_ground = kept.updated(update), ground.updated(update)

    assert (new_ground.peers, new_ground.revoked) == ({kept.certificate.node_id}, {lost.certificate.node_id})
    assert (new_kept.private_key, new_kept.certificate) == (kept.private_key, kept.certificate)
    assert new_kept.epoch == 2 and can_handshake(new_kept, new_ground)
    assert not can_handshake(lost, new_ground)
    with pytest.raises(MavsecError, match="revokes lost"):
        lost.updated(update)
    assert fleet.psk.hex().encode() not in update
    parsed = Update.from_bytes(update)
    assert parsed.boxes.keys() == {kept.certificate.node_id, ground.certificate.node_id}
    for node_id in parsed.boxes:
        with pytest.raises(MavsecError, match="not from this node's fleet"):
            lost.updated(parsed.part_for(node_id))


def test_a_node_can_skip_updates_and_repeat_one_but_not_go_back(fleet):
    air, _ = fleet.issue_pair()
    fleet.new_epoch()
    old = fleet.update()
    fleet.new_epoch()
    air = air.updated(fleet.update())
    assert (air.epoch, air.psk) == (3, fleet.psk)
    assert air.updated(fleet.update()) == air
    with pytest.raises(MavsecError, match="is older"):
        air.updated(old)


def test_only_the_fleet_can_write_an_update(fleet):
    captured, ground = fleet.issue_pair()
    with pytest.raises(MavsecError, match="changed after the fleet signed it"):
        ground.updated(edited(document.UPDATE, fleet.update(), serial=99))
    values = {key: json.loads(fleet.update())[key] for key in (*fleet.roster.to_fields(), "nodes", "sealed")}
    with pytest.raises(MavsecError, match="is from fleet"):
        ground.updated(authority.write_signed(document.UPDATE, values, captured.fleet_key, captured.update_secret))
    with pytest.raises(MavsecError, match="changed after the fleet signed it"):
        ground.updated(edited(document.UPDATE, fleet.public(), format=document.UPDATE.format))


def test_peers_are_named_and_removed_at_both_ends(fleet):
    air, ground = fleet.issue("Möwe 1", "air"), fleet.issue("van", "ground")
    assert not air.peers
    fleet.set_peers(" MO\u0308WE  1", ground.certificate.fingerprint.upper().replace("-", " "))
    assert list(ground.updated(fleet.update()).peer_names.values()) == ["Möwe 1"]
    assert air.updated(fleet.update()).peers == {ground.certificate.node_id}
    fleet.set_peers("van", "möwe 1", allowed=False)
    assert not air.updated(fleet.update()).peers


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda fleet: fleet.issue("AIR", "air"), "already has a key named"),
        (lambda fleet: fleet.issue("two", "air", ["air"]), "also has the role air"),
        (lambda fleet: fleet.issue("two", "air", ["ground", "nobody"]), "not in this fleet"),
        (lambda fleet: fleet.issue("two", "air", ["owner"]), "cannot link"),
        (lambda fleet: fleet.issue("two", "plane"), "use air or ground"),
        (lambda fleet: fleet.issue("two", "air", days=0), "1 to 18250 days"),
        (lambda fleet: fleet.issue("../two", "air"), "cannot be a name"),
        (lambda fleet: fleet.issue("=1+1", "air"), "cannot be a name"),
        (lambda fleet: fleet.issue("a\x1b[2J", "air"), "cannot be a name"),
        (lambda fleet: fleet.issue("", "air"), "cannot be a name"),
        (lambda fleet: fleet.issue_key("x" * 33, "log"), "cannot be a name"),
        (lambda fleet: fleet.issue_key("two", "link"), "use log, mission or seal"),
        (lambda fleet: fleet.issue_pair("two", "ground"), "already has a key named"),
        (lambda fleet: fleet.revoke("gone"), "already revoked"),
        (lambda fleet: fleet.answer(Request("two", "air", b"\xff" * 32, bytes(range(32)))), "invalid key"),
        (lambda fleet: fleet.answer(Request("two", "air", fleet.fleet_key, bytes(32))), "invalid key"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(fleet, mistake, message):
    fleet.issue_pair()
    fleet.issue_key("owner", "seal")
    fleet.revoke(fleet.issue("gone", "air").name)
    before = fleet.to_bytes()
    with pytest.raises(MavsecError, match=message):
        mistake(fleet)
    assert fleet.to_bytes() == before


def test_a_revoked_name_can_be_used_again_for_a_new_key(fleet):
    old, ground = fleet.issue_pair()
    fleet.revoke("air")
    new = fleet.issue("air", "air", ["ground"])
    ground = ground.updated(fleet.update())
    assert (ground.peers, ground.revoked) == ({new.certificate.node_id}, {old.certificate.node_id})


def test_request_and_answer_show_no_secret(fleet):
    ground = fleet.issue("ground", "ground")
    pending = Pending.from_bytes(Pending.create("scout", "air").to_bytes())
    request = pending.request.to_bytes()
    answer = fleet.answer(Request.from_bytes(request), ["ground"])
    air = pending.accept(answer)
    assert answering_fleet(answer) == air.fleet_fingerprint == fleet.fingerprint
    assert can_handshake(air, ground.updated(fleet.update()))
    for secret in (pending.secret, pending.update_secret, air.private_key):
        assert secret.hex().encode() not in request + answer + fleet.to_bytes()
    assert air.psk.hex().encode() not in answer
    with pytest.raises(MavsecError, match="not for this node's request"):
        Pending.create("scout", "air").accept(answer)


def test_a_requests_fingerprint_covers_all_of_it():
    request = Pending.create("scout", "air").request
    changes = ({}, {"name": "other"}, {"role": "ground"}, {"point": bytes(32)}, {"update_key": bytes(32)})
    assert len({replace(request, **change).fingerprint for change in changes}) == 5


def test_a_coprocessor_keeps_its_key_through_enrolment_and_a_new_epoch(fleet):
    ground = fleet.issue("ground", "ground")
    secret, point = crypto.generate_key(bytes(range(32)))
    on_chip = []
    pending = Pending.from_bytes(Pending.create("scout", "air", point=point).to_bytes())
    answer = fleet.answer(pending.request, ["ground"])
    with pytest.raises(MavsecError, match="mavsec mcu enroll"):
        pending.accept(answer)
    air = pending.accept(answer, enrol=lambda key, cert, r: on_chip.append(crypto.accept(key, cert, secret, r)))
    fleet.new_epoch()
    air = air.from_bytes(air.updated(fleet.update()).to_bytes())

    assert air.private_key is None
    with pytest.raises(MavsecError, match="on a coprocessor"):
        air.handshaker()
    assert can_handshake(replace(air, private_key=on_chip[0]), ground.updated(fleet.update()))


def test_the_largest_fleet_fits_its_files(fleet):
    def name(number):
        return "\U00020000" * 29 + f"{number:03}"

    request, ground = Pending.create("any", "air").request, fleet.issue(name(0), "ground")
    for number in range(1, MAX_MEMBERS - 1):
        peers = [name(ground) for ground in range(10)] if 10 <= number < 10 + MAX_PEERINGS // 10 else []
        fleet.answer(replace(request, name=name(number), role="ground" if number < 10 else "air"), peers)
    with pytest.raises(MavsecError, match="pairs of peers"):
        fleet.issue("last", "air", [name(0)])
    last = fleet.issue("last", "air")
    with pytest.raises(MavsecError, match="can issue 500 keys"):
        fleet.issue("beyond", "air")
    assert len(fleet.to_bytes("a long passphrase")) < MAX_FILE_SIZE
    assert last.updated(fleet.update()) == last
    fleet.revoke("last")
    assert max(len(fleet.update()), len(ground.updated(fleet.update()).to_bytes())) < MAX_FILE_SIZE
