import base64
import errno
import json
import os

import pytest

from mavsec import keys
from mavsec.keys import Fleet, Key, Node
from tests.gateway.keys.support import links
from tests.gateway.web.support import contents, files_of, until, upload

PASSPHRASE = "a few unrelated words"


def test_pairing_stores_this_node_alone(page, tmp_path):
    files = files_of(page.ok("POST", "/api/node/pair", role="ground", peer_name="Scout 1", passphrase=PASSPHRASE))
    assert list(files) == ["fleet.key", "Scout 1.bundle"]
    fleet, peer = Fleet.from_bytes(files["fleet.key"], passphrase=PASSPHRASE), Node.from_bytes(files["Scout 1.bundle"])
    own = page.site.node()
    assert (own.peers, peer.peers) == ({peer.certificate.node_id}, {own.certificate.node_id})
    assert own.fleet_fingerprint == fleet.fingerprint == page.ok("GET", "/api/node")["node"]["fleet"]
    stored = b"".join(contents(tmp_path).values())
    assert own.private_key.hex().encode() in stored
    for secret in (fleet.secret, fleet.authority_seed, peer.private_key, peer.update_secret):
        assert secret.hex().encode() not in stored
    assert own.private_key.hex().encode() not in b"".join(files.values())


def test_a_bundle_from_another_fleet_replaces_nothing_unasked(page, tmp_path):
    air, ground = keys.make_pair()
    page.ok("POST", "/api/node/bundle", bundle=upload(b"\xef\xbb\xbf" + air.to_bytes().replace(b"\n", b"\r\n")))
    before, foreign = contents(tmp_path), keys.make_pair()[0]
    refusal = page.refused("POST", "/api/node/bundle", bundle=upload(foreign.to_bytes()))
    assert refusal["code"] == "replace" and "another fleet" in refusal["message"]
    assert "another node" in page.refused("POST", "/api/node/bundle", bundle=upload(ground.to_bytes()))["message"]
    assert page.refused("POST", "/api/node/pair", role="air")["code"] == "replace"
    assert contents(tmp_path) == before
    page.ok("POST", "/api/node/bundle", bundle=upload(foreign.to_bytes()), replace=True)
    assert page.site.node() == foreign


def test_bad_uploads_are_refused_with_their_cause(page, tmp_path, fleet):
    air, _ = fleet.issue_pair()
    page.ok("POST", "/api/node/bundle", bundle=upload(air.to_bytes()))
    before, other = contents(tmp_path), Fleet.create()
    for route, field, data, more, cause in [
        ("bundle", "bundle", air.to_bytes()[:-40], {}, "damaged"),
        ("bundle", "bundle", air.to_bytes().replace(b'"air"', b'"aix"'), {}, "damaged"),
        ("bundle", "bundle", fleet.to_bytes(), {}, "master key"),
        ("bundle", "bundle", air.to_bytes(), {"role": "ground"}, "for the air end"),
        ("update", "update", other.update(), {}, f"from fleet {other.fingerprint}"),
    ]:
        (problem,) = page.refused("POST", f"/api/node/{route}", **{field: upload(data, "../x.key")}, **more)["problems"]
        assert problem["field"] == field and cause in problem["message"] and "../x.key" in problem["message"]
    assert contents(tmp_path) == before


def test_the_laptops_page_takes_no_keys_for_a_vehicle(page):
    page.site.only_role, bundle = "ground", upload(keys.make_pair()[0].to_bytes())
    for route in ("pair", "propose", "request", "bundle"):
        values = {"bundle": bundle} if route == "bundle" else {"role": "air", "name": "owl"}
        assert "air end" in page.refused("POST", f"/api/node/{route}", **values)["message"]
    assert page.ok("GET", "/api/node") == {"node": None, "problem": None, "request": None}


def test_a_refusal_does_not_repeat_the_secret_that_was_sent(page):
    response = page.post("/api/fleet/open", json={"master": "TOP-SECRET", "passphrase": ["TOP-SECRET"]})
    assert response.status_code == 422 and "TOP-SECRET" not in response.text


def test_joining_a_fleet_by_request_and_answer(page):
    created = page.ok("POST", "/api/fleet/create")
    master = upload(files_of(created)["fleet.key"])
    request = upload(files_of(page.ok("POST", "/api/node/request", name="scout", role="air"))["scout.request"])
    assert page.refused("POST", "/api/node/request", name="again", role="air")["code"] == "replace"
    fingerprint = page.ok("GET", "/api/node")["request"]
    wrong = page.refused("POST", "/api/fleet/answer", master=master, request=request, fingerprint="0000")
    assert wrong["problems"][0]["field"] == "fingerprint"
    answered = page.ok("POST", "/api/fleet/answer", master=master, request=request, fingerprint=fingerprint.upper())
    answer = upload(files_of(answered)["scout.answer"])
    assert (
        "another fleet" in page.refused("POST", "/api/node/answer", answer=answer, fingerprint=fingerprint)["message"]
    )
    page.ok("POST", "/api/node/answer", answer=answer, fingerprint=created["fingerprint"])
    state = page.ok("GET", "/api/node")
    assert (state["node"]["name"], state["node"]["fleet"], state["request"]) == ("scout", created["fingerprint"], None)


def test_a_fleet_is_run_from_an_uploaded_master_key_that_is_never_stored(page, tmp_path, fleet):
    air, ground = fleet.issue_pair()
    before, files = contents(tmp_path), {"fleet.key": fleet.to_bytes()}

    def do(action, **values):
        outcome = page.ok("POST", f"/api/fleet/{action}", master=upload(files["fleet.key"]), **values)
        files.update(files_of(outcome))
        return {member["name"]: member for member in outcome["members"]}

    assert do("issue", name="scout", role="air", peers=["ground"])["ground"]["peers"] == ["air", "scout"]
    assert Node.from_bytes(files["scout.bundle"]).peers == {ground.certificate.node_id}
    assert do("peer", air="scout", ground="ground", remove=True)["scout"]["peers"] == []
    assert do("key", name="owner", use="seal")["owner"]["kind"] == "seal"
    public = files.pop("owner.seal.pub")
    do("open")
    assert files["owner.seal.pub"] == public == Key.from_bytes(files["owner.seal.key"]).recipient.to_bytes()
    assert do("revoke", name="air")["air"]["revoked"]
    do("epoch")
    updated = ground.updated(files["fleet.update"])
    assert (updated.epoch, updated.revoked) == (3, {air.certificate.node_id})
    do("passphrase", new_passphrase=PASSPHRASE)
    locked = page.refused("POST", "/api/fleet/open", master=upload(files["fleet.key"]))
    assert locked["problems"][0]["field"] == "passphrase"
    stored = b"".join(data for path, data in contents(tmp_path).items() if before.get(path) != data)
    scout, owner = Node.from_bytes(files["scout.bundle"]), Key.from_bytes(files["owner.seal.key"])
    for secret in (fleet.secret, fleet.authority_seed, updated.psk, scout.private_key, owner.private_key):
        assert secret.hex().encode() not in stored
    (rollout,) = page.ok("GET", "/api/rollouts")
    assert ground.updated(base64.b64decode(rollout["update"])).epoch == 3


def test_a_proposed_fleet_changes_nothing_until_its_master_key_comes_back(page, tmp_path):
    page.ok("POST", "/api/node/bundle", bundle=upload((old := keys.make_pair()[1]).to_bytes()))
    dropped, files = (files_of(page.ok("POST", "/api/node/propose", role="ground")) for _ in range(2))
    assert page.site.node() == old and not page.ok("GET", "/api/fleet")["unsaved"]
    for wrong in (dropped["fleet.key"], files["fleet.key"][:-40], files["air.bundle"]):
        assert page.refused("POST", "/api/node/proven", master=upload(wrong), replace=True)["code"] == "invalid"
    master = upload(files["fleet.key"].replace(b"\n", b"\r\n"))
    assert page.refused("POST", "/api/node/proven", master=master)["code"] == "replace" and page.site.node() == old
    for _ in range(2):
        page.ok("POST", "/api/node/proven", master=master, replace=True)
    assert links(Node.from_bytes(files["air.bundle"]), page.site.node()) and not page.site.node().delivers
    assert [each["file"] for each in page.ok("GET", "/api/fleet")["unsaved"]] == ["air.bundle"]
    assert files_of(page.ok("POST", "/api/fleet/again", master=master, name="air"))["air.bundle"] == files["air.bundle"]
    page.ok("POST", "/api/fleet/saved", file=upload(files["air.bundle"]))
    assert "no copy is kept" in page.refused("POST", "/api/fleet/again", master=master, name="air")["message"]
    assert not list(tmp_path.rglob("unsaved.json")) + list(tmp_path.rglob("proposal.json"))


@pytest.mark.parametrize("role", ["air", "ground"])
def test_the_first_copy_of_the_master_key_serves_for_good_at_either_end(page, role):
    master = files_of(page.ok("POST", "/api/node/pair", role=role))["fleet.key"]
    other = "air" if role == "ground" else "ground"
    for name in ("owl", "kite"):
        answer = page.ok("POST", "/api/fleet/issue", master=upload(master), name=name, role=other, peers=[role])
        assert base64.b64decode(answer["files"][0]["content"]) == master
    assert (
        "already has"
        in page.refused("POST", "/api/fleet/issue", master=upload(master), name="owl", role=other)["message"]
    )
    page.ok("POST", "/api/fleet/revoke", master=upload(master), name="owl")
    assert (sorted(page.site.node().peer_names.values()), page.site.node().epoch) == ([other, "kite"], 2)
    again = page.ok("POST", "/api/fleet/revoke", master=upload(master), name="owl")
    assert (again["epoch"], again["notes"]) == (2, ["owl was already revoked"])


def test_a_disk_that_fails_at_any_write_leaves_a_revocation_whole_or_undone(page, fleet, monkeypatch):
    fleet.issue("ground", "ground")
    names = [fleet.issue(f"lost {number}", "air", ["ground"]).name for number in range(6)]
    keys.save_node(page.site.file.keys_folder(), fleet.issue("base", "ground", names))
    master, real, outcomes = upload(fleet.to_bytes()), os.replace, set()
    for allowed, name in enumerate(names):
        before, writes = page.site.node(), iter(range(allowed))

        def failing(*paths, writes=writes):
            if next(writes, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            real(*paths)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing)
            done = page.post("/api/fleet/revoke", json={"master": master, "name": name}).is_success
        after, (shown,) = page.site.node(), page.ok("GET", "/api/fleet")["fleets"]
        listed = next(member["revoked"] for member in shown["members"] if member["name"] == name)
        assert {done} == {listed, name not in after.peer_names.values(), after.epoch > before.epoch}
        outcomes.add(done)
    assert outcomes == {False, True}


def test_in_flight_a_vehicle_can_be_added_and_a_new_epoch_needs_forcing(armed, fleet, tmp_path):
    master = upload(fleet.to_bytes())
    added = armed.ok("POST", "/api/fleet/issue", master=master, name="owl", role="air", peers=["ground"])
    assert not added["notes"] and "owl" in armed.site.node().peer_names.values()
    assert armed.refused("POST", "/api/fleet/revoke", master=master, name="owl")["code"] == "armed"
    assert not [member for member in armed.ok("POST", "/api/fleet/open", master=master)["members"] if member["revoked"]]
    armed.ok("POST", "/api/fleet/revoke", master=master, name="owl", keep_epoch=True)
    assert (armed.link()["state"], armed.link()["handshakes"], len(armed.site.node().revoked)) == ("up", 1, 1)


def test_a_revocation_reaches_the_running_gateway_but_not_unforced_in_flight(armed, rig, fleet):
    fleet.revoke("air")
    assert armed.refused("POST", "/api/node/update", update=upload(fleet.update()))["code"] == "armed"
    assert armed.refused("POST", "/api/node/pair", role="ground", replace=True)["code"] == "armed"
    assert not armed.site.node().revoked
    armed.ok("POST", "/api/node/update", update=upload(fleet.update()), force=True)
    until(lambda: armed.link()["state"] != "up")


def b64(data):
    return base64.b64encode(data).decode()


def work(page, action, data, key, name="a.tlog", signature=None, **query):
    headers = {"Mavsec-Key": b64(key)} | ({"Mavsec-Signature": b64(signature)} if signature else {})
    return page.post(f"/api/files/{action}", params={"name": name, **query}, content=data, headers=headers)


def test_signing_and_verifying(page, fleet):
    key = fleet.issue_key("recorder", "log")
    signature = work(page, "sign", b"flight", key.to_bytes(), purpose="log").content
    assert "by recorder" in work(page, "verify", b"flight", fleet.public(), signature=signature, purpose="log").text
    changed = work(page, "verify", b"fright", fleet.public(), signature=signature, purpose="log")
    assert changed.status_code == 422 and "changed" in changed.text
    assert work(page, "sign", b"flight", key.to_bytes(), purpose="mission").status_code == 422


def test_sealing_opening_and_recovering(page, fleet):
    key, data = fleet.issue_key("owner", "seal"), bytes(range(256)) * 1000
    sealed = work(page, "seal", data, key.recipient.to_bytes()).content
    assert work(page, "open", sealed, key.to_bytes()).content == data
    cut = work(page, "open", sealed[:-1000], key.to_bytes())
    assert (cut.status_code, json.loads(cut.text)["problems"][0]["field"]) == (422, "recover")
    part = work(page, "open", sealed[:-1000], key.to_bytes(), recover=True)
    assert part.content and data.startswith(part.content) and "recovered" in part.headers["content-disposition"]


@pytest.mark.parametrize("name", ['a"\r\nSet-Cookie: x=1', "../../\u00e9; filename=x.html"])
def test_a_files_name_stays_text_in_the_header(page, fleet, name):
    response = work(page, "seal", b"", fleet.issue_key("owner", "seal").recipient.to_bytes(), name)
    assert response.status_code == 200 and "set-cookie" not in response.headers
    assert not set(response.headers["content-disposition"].partition("''")[2]) & set('"\r\n;/ ')
