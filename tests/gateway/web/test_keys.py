import base64
import json

import pytest

from mavsec import keys
from mavsec.keys import Fleet, Key, Node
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
    assert [path.name for path, data in contents(tmp_path).items() if before.get(path) != data] == ["rollouts.json"]
    (rollout,) = page.ok("GET", "/api/rollouts")
    assert ground.updated(base64.b64decode(rollout["update"])).epoch == 3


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
