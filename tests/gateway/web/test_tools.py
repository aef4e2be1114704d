import base64
import io
import json
import random
import zipfile

import pytest
from prometheus_client.parser import text_string_to_metric_families

from mavsec import keys
from mavsec.config import load_config
from mavsec.web.app import ROUTERS
from rfbench.demo import Host
from rfbench.vehicle import Vehicle
from tests.gateway.web.support import HOSTILE, PASSWORD, contents, routes_of, until, upload

MANIFEST = json.dumps({"format": "mavsec backup", "version": 1, "fleet": None})
LOG = "000001-20260101-120000.tlog"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_nothing_that_can_be_fetched_holds_a_secret(live, rig):
    rig.ground.config.write_text(rig.ground.config.read_text() + "# Wi-Fi: hunter2\n")
    token, node = live.ok("POST", "/api/tokens", name="t")["token"], live.site.node()
    paths = {r.path for r in routes_of(ROUTERS) if "GET" in r.methods and "{" not in r.path}
    fetched = {path: live.get(path).content for path in paths}
    support = unzipped(fetched["/api/support"])
    everything = b"".join([*fetched.values(), *support.values(), *unzipped(fetched["/api/backup"]).values()])
    assert node.certificate.fingerprint.encode() in everything
    for secret in (node.private_key, node.psk, node.update_secret):
        for form in (secret, secret.hex().encode(), base64.b64encode(secret)[:40]):
            assert form not in everything
    for text in (PASSWORD, token, "$argon2", live.cookies[live.site.cookie_name]):
        assert text.encode() not in everything
    assert b"hunter2" not in b"".join(support.values())
    assert b"link up" in support["gateway.log"] and support["gateway.log"].count(b": open") == 1
    assert json.loads(support["status.json"])["radios"][0]["link"]["state"] == "up"


def test_a_backup_restores_the_settings_and_leaves_this_machines_own(page, config):
    config.write_text('# mine\n[node]\nstate = "old"\n[web]\nlisten = "127.0.0.1:1"\n[routing]\nsniffer_system = 7\n')
    backup = page.get("/api/backup").content
    config.write_text('[node]\nstate = "new"\n')
    repacked = zipped({f"mavsec-backup/{name}": data for name, data in unzipped(backup).items()})
    for archive in (backup, repacked):
        page.ok("POST", "/api/restore", backup=upload(archive))
        restored = load_config(config)
        assert (restored.routing.sniffer_system, restored.node.state.name, restored.web.listen) == (
            7,
            "new",
            "127.0.0.1:8080",
        )
        assert config.read_text().startswith("# mine\n")


BAD_BACKUPS = {
    "damaged": zipped({"backup.json": MANIFEST, "mavsec.toml": ""})[:-30],
    "outside its folder: '../x'": zipped({"backup.json": MANIFEST, "mavsec.toml": "", "../x": ""}),
    "outside its folder: '/x'": zipped({"backup.json": MANIFEST, "mavsec.toml": "", "/x": ""}),
    "outside its folder: 'C:": zipped({"backup.json": MANIFEST, "mavsec.toml": "", "C:\\x": ""}),
    "tlog.folder at": zipped({"backup.json": MANIFEST, "mavsec.toml": '[tlog]\nfolder = "../logs"'}),
    "too large": zipped({"backup.json": MANIFEST, "mavsec.toml": " " * 10_000_000}),
    "another fleet": zipped({"backup.json": MANIFEST.replace("null", '"1234"'), "mavsec.toml": ""}),
    "newer mavsec": zipped({"backup.json": MANIFEST.replace("1", "2"), "mavsec.toml": ""}),
    "must hold one mavsec.toml": zipped({"backup.json": MANIFEST}),
    "unknown key": zipped({"backup.json": MANIFEST, "mavsec.toml": "colour = 1"}),
}


def test_a_bad_backup_is_refused_with_its_cause_and_changes_nothing(page, config, tmp_path):
    config.write_text('# mine\n[node]\nstate = "mavsec.keys"\n')
    page.ok("POST", "/api/node/pair", role="air")
    before = contents(tmp_path)
    for cause, archive in BAD_BACKUPS.items():
        assert cause in page.refused("POST", "/api/restore", backup=upload(archive))["message"]
    good, rng = page.get("/api/backup").content, random.Random(5)
    for _ in range(150):
        damaged = bytearray(good)
        damaged[rng.randrange(len(good))] = rng.randrange(256)
        assert page.post("/api/restore", json={"backup": upload(damaged)}).status_code in (200, 422)
    assert contents(tmp_path) == before


def test_only_the_gateways_own_logs_can_be_downloaded(page, config, tmp_path):
    page.ok("POST", "/api/node/pair", role="air")
    config.write_text('[tlog]\nfolder = "mavsec.keys"\n')
    folder = tmp_path / "mavsec.keys"
    (folder / LOG).write_bytes(flight := random.randbytes(200_000))
    (folder / LOG.replace("1-", "2-", 1)).symlink_to(folder / "node.key")
    assert page.ok("GET", "/api/tlogs") == [{"name": LOG, "size": 200_000, "recording": False}]
    assert page.get(f"/api/tlogs/{LOG}").content == flight
    for name in ("node.key", LOG.replace("1-", "2-", 1), "..%2Fmavsec.toml", "%00"):
        assert page.get(f"/api/tlogs/{name}").status_code == 404
    assert page.get("/static/..%2Faccess.py").status_code == 404


def test_logs_are_sealed_only_for_the_nodes_own_fleet(page, config, fleet):
    page.ok("POST", "/api/node/bundle", bundle=upload(fleet.issue_pair()[0].to_bytes()))
    foreign, own = (each.issue_key("owner", "seal").recipient.to_bytes() for each in (keys.Fleet.create(), fleet))
    assert "another fleet" in page.refused("POST", "/api/tlog-key", key=upload(foreign))["message"]
    sealed = page.post("/api/files/seal", content=b"plan", headers={"Mavsec-Key": upload(foreign)["content"]})
    assert sealed.status_code == 422 and "another fleet" in sealed.text
    page.ok("POST", "/api/tlog-key", key=upload(own))
    assert load_config(config).tlog.seal_to.read_bytes() == own


def samples(page):
    families = text_string_to_metric_families(page.get("/metrics").text)
    found = (each for family in families for each in family.samples)
    return {(each.name, *sorted(each.labels.values())): each.value for each in found}


def test_with_the_gateway_stopped_status_and_metrics_say_so(page):
    assert page.status() == {"running": False, "fit": False}
    assert samples(page) == {("mavsec_up",): 0, ("mavsec_fit_to_fly",): 0}
    assert page.ok("GET", "/api/doctor")[-1]["code"] == "not_running"
    assert page.ok("GET", "/api/preflight")["fit"] is False
    assert page.refused("POST", "/api/reload")["code"] == page.refused("POST", "/api/bench")["code"] == "not_running"


def test_metrics_follow_the_link_and_names_stay_text(live, rig):
    live.change(lambda settings: settings["radio"][0].update(name=HOSTILE))
    with Host(Vehicle(rate=200), rig.air.address):
        until(lambda: samples(live).get(("mavsec_link_frames_total", HOSTILE, "received"), 0) > 20)
        until(lambda: samples(live).get(("mavsec_vehicle_armed", "1", "1")) == 1)
    assert samples(live)["mavsec_link_up", HOSTILE] == 1
    for path in ("/", "/live?page=dashboard", "/settings", "/tools"):
        text = live.get(path).text
        assert "&lt;img src=x" in text and "<img src=x" not in text


def test_the_radio_is_borrowed_read_changed_and_given_back(live, rig):
    device = str(rig.ptys.ground)
    assert live.ok("GET", "/api/radios/ports") == [device]
    report = live.ok("POST", "/api/radios/change", device=device, changes={"packet_timeout_ms": 50})
    assert (report["model"], report["settings"]["packet_timeout_ms"]) == ("srf", 50)
    assert any("packet_timeout_ms = 100" in line for line in report["advice"])
    assert 'name="changes.network_id"' in live.get("/tools").text
    until(lambda: rig.ground.status()["radios"][0]["state"] == "open")
    rig.wait_until_up()


def test_only_serial_ports_are_opened(page, config):
    for device in (str(config), "/dev/null", "/dev/ttyNOTHING", "a\0b"):
        for route in ("/api/radios/read", "/api/coprocessor/test"):
            assert "no serial port" in page.refused("POST", route, device=device)["message"]


def test_whatever_would_cut_a_flight_needs_forcing(armed, rig, appliance):
    for method, path, body in [
        ("POST", "/api/radios/read", {"device": str(rig.ptys.ground)}),
        ("POST", "/api/radios/scan", {}),
        ("POST", "/api/bench", {}),
        ("PUT", "/api/system/wifi", {"mode": "off"}),
        ("PUT", "/api/system/name", {"name": "other"}),
        *(("POST", f"/api/system/power/{action}", {}) for action in ("restart-gateway", "reboot", "shutdown")),
    ]:
        assert armed.refused(method, path, **body)["code"] == "armed", path
    assert not appliance.host.commands
    armed.ok("POST", "/api/system/power/reboot", force=True)
    until(lambda: appliance.host.commands == [("reboot",)])


def test_a_bench_run_over_the_live_link(live):
    assert live.refused("POST", "/api/bench", seconds=5.5)["problems"][0]["field"] == "seconds"
    live.ok("POST", "/api/bench", seconds=5)
    assert live.refused("POST", "/api/bench")["code"] == "busy"
    until(lambda: not live.ok("GET", "/api/bench")["running"])
    state = live.ok("GET", "/api/bench")
    assert state["error"] is None and state["results"]["complete"]
    assert state["results"]["tables"][0]["rows"][0]["goodput"] > 0
    assert "A round trip takes" in live.get("/live?page=tools").text
    report = live.get("/api/bench/report.html")
    assert b"rf-bench live" in report.content and report.headers["content-disposition"].startswith("attachment")


def test_wifi_and_name_through_the_helper(page, appliance):
    wifi = {"mode": "client", "ssid": "Field", "password": "long enough"}
    assert page.refused("PUT", "/api/system/wifi", **wifi, country="XX")["problems"][0]["field"] == "country"
    page.ok("PUT", "/api/system/wifi", **wifi, country="de")
    assert "Wi-Fi settings are on trial" in page.get("/system").text
    page.ok("POST", "/api/system/wifi/rollback")
    assert page.ok("GET", "/api/system")["wifi"]["mode"] == "ap"
    page.ok("PUT", "/api/system/wifi", **wifi, country="de")
    page.ok("POST", "/api/system/wifi/confirm")
    assert appliance.stored().wifi.ssid == "Field"
    assert "long enough" not in page.get("/system").text + page.get("/api/system").text
    assert page.refused("PUT", "/api/system/name", name="a;b")["problems"][0]["field"] == "name"
    page.ok("PUT", "/api/system/name", name="scout")
    assert appliance.host.name == "scout"


@pytest.mark.parametrize("action", ["reboot", "shutdown"])
def test_an_ordinary_computer_has_no_power_buttons(page, action):
    assert page.refused("POST", f"/api/system/power/{action}")["code"] == "not_appliance"
    assert "Shut down" not in page.get("/system").text
