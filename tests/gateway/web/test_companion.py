"""A surveyor's flight, through two real gateways and their pages, with an autopilot that signs."""

import hashlib
import io
import stat
import subprocess
import sys
import time
import zipfile

import pytest

from mavsec.autopilot_log.notes import Notes
from mavsec.config.secrets import Secrets, secrets_path
from mavsec.mavlink.voice import LOG_STREAMS
from rfbench.demo import Host, Rig
from rfbench.frames import mavlink, message_id
from rfbench.logs import read as read_tlog
from rfbench.vehicle import Station, Vehicle
from tests.gateway.autopilot_log.reading import read
from tests.gateway.rtk.casters import PASSWORD, USER, caster
from tests.gateway.web.support import served, until

RECORDING = {"tlog": {"folder": "logs", "autopilot": "armed"}}


def mavsec(*words, typed=""):
    command = [sys.executable, "-m", "mavsec", *map(str, words)]
    return subprocess.run(command, input=typed, capture_output=True, text=True).stdout


def test_corrections_reach_the_vehicle_and_its_log_reaches_the_page(tmp_path):
    vehicle = Vehicle(rate=800, key=hashlib.sha256(b"survey").digest(), streams_log=True, port_baud=921_600)
    with (
        caster(period=0.5) as server,
        Rig(folder=tmp_path, air=RECORDING) as rig,
        served(rig.ground.config) as ground,
        served(rig.air.config) as air,
        Host(vehicle, rig.air.address),
    ):
        search = {"caster": server.url}
        until(lambda: ground.ok("POST", "/api/rtk/mounts", **search)[0]["kilometres"])
        ground.ok("PUT", "/api/rtk", source=f"{server.url}/VRS", user=USER, password=PASSWORD, send_position=True)
        until(lambda: "MAVLink signing, under Tools" in ground.get("/").text)
        assert not vehicle.rover.messages

        ground.ok("PUT", "/api/signing-key", passphrase="survey")
        assert "stored" in mavsec("signing-key", "--config", rig.air.config, typed="survey\r\n")
        until(lambda: "RTK fixed</dd>" in (page := ground.get("/").text) and "s old</dd>" in page)
        assert {message for _, message in vehicle.rover.messages} <= set(server.sent)
        for command in (["status"], ["preflight", "--seconds", 1]):
            assert "RTK fixed, 1" in (text := mavsec(*command, "--config", rig.ground.config)) and " s old" in text

        shared = [zipfile.ZipFile(io.BytesIO(ground.get(f"/api/{name}").content)) for name in ("backup", "support")]
        texts = [archive.read(name).decode() for archive in shared for name in archive.namelist()]
        texts += [rig.ground.log.read_text(), *(ground.get(path).text for path in ("/tools", "/api/config"))]
        key = Secrets.load(rig.ground.config).signing_key
        assert not any("s3cret" in text or key in text for text in texts)
        assert stat.S_IMODE(secrets_path(rig.ground.config).stat().st_mode) == 0o600

        until(lambda: [log for log in air.ok("GET", "/api/autopilot-logs") if log["size"] > 10_000])
        rig.air.kill()
        until(lambda: "ends in flight" in air.get("/tools").text)
        (log,) = air.ok("GET", "/api/autopilot-logs")
        (tmp_path / "flight.bin").write_bytes(air.get(f"/api/autopilot-logs/{log['name']}").content)
    assert not read(tmp_path / "flight.bin").holes


def test_px4s_log_stays_off_the_radio_and_looks_like_no_loss(tmp_path):
    vehicle, heard = Vehicle("px4", rate=300, streams_log=True, port_baud=921_600), []
    with Rig(folder=tmp_path, air=RECORDING) as rig, Host(vehicle, rig.air.address):
        with Host(Station(), rig.ground.address, on_receive=lambda frame, now: heard.append(frame)):
            until(lambda: rig.air.status()["autopilot_log"]["bytes"] > 20_000)
        numbers = sorted((frame[4] - heard[0][4] + 20) % 256 for frame in heard if frame[5:7] == b"\1\1")
        assert numbers[-1] - numbers[0] < 1.3 * len(numbers)

        rig.air.kill()  # and PX4 goes on sending, to a gateway that no longer wants it
        del rig.air.settings["tlog"]["autopilot"]
        rig.air.start()
        rig.wait_until_up()
        time.sleep(1)
        report = rig.air.status()
    assert report["endpoints"][0]["frames_in"] > 30
    sent = [cost["message_id"] for cost in report["radios"][0]["link"]["costs"]]
    recorded = [frame for path in tmp_path.glob("logs/*.tlog") for _, frame in read_tlog(path)]
    seen = {*sent, *map(message_id, heard + recorded)}
    assert mavlink.MAVLINK_MSG_ID_ATTITUDE in seen and not seen & LOG_STREAMS
    assert read(*tmp_path.glob("logs/*.ulg")).parameters == 40


def test_a_download_is_resumed_even_if_the_log_has_grown(config, page):
    config.write_text('[tlog]\nfolder = "logs"\n')
    log = config.with_name("logs") / "000001-20270102-030405-system1.ulg"
    log.parent.mkdir()
    log.write_bytes(content := bytes(range(256)) * 1000)
    Notes(gaps=2, skipped=3).save(log)
    log.with_name("000002-20270102-030405.bin").symlink_to(config)
    assert [(each["name"], each["gaps"]) for each in page.ok("GET", "/api/autopilot-logs")] == [(log.name, 2)]
    assert "2 gaps" in page.get("/tools").text

    address = f"/api/autopilot-logs/{log.name}"
    tag = page.get(address).headers["etag"]
    with log.open("ab") as file:
        file.write(b"more")
    rest = page.get(address, headers={"Range": "bytes=70000-", "If-Range": tag})
    assert (rest.status_code, rest.content) == (206, content[70_000:] + b"more")
    assert page.get(address, headers={"Range": "bytes=1-2"}).content == b"\1\2"
    assert page.get(address, headers={"Range": "bytes=5-", "If-Range": '"other"'}).content == content + b"more"
    assert page.get(address, headers={"Range": "bytes=999999-"}).status_code == 416
    assert page.get("/api/autopilot-logs/000002-20270102-030405.bin").status_code == 404


def test_a_password_goes_only_to_the_caster_that_it_was_given_for(config):
    config.write_text('# mine\n[[endpoint]]\nurl = "udpin:127.0.0.1:14550"\n')
    use = "rtk", "use", "--config", config, "--user", USER
    assert "Saved" in mavsec(*use, "ntrips://127.0.0.1:9/A", typed=f"{PASSWORD}\n")
    assert "Saved" in mavsec(*use, "ntrip://127.0.0.1:9/A")
    assert Secrets.load(config).passwords == {f"ntrips://{USER}@127.0.0.1:9": PASSWORD}
    mavsec("rtk", "off", "--config", config)
    assert "# mine" in config.read_text() and "127.0.0.1:9" not in config.read_text()


@pytest.mark.parametrize("near", ["47.2, 8.5", " 47.2° 8.5° ", "47.2;8.5"])
def test_the_page_lists_mount_points_near_a_place(page, near):
    with caster(version=1) as server:
        assert page.ok("POST", "/api/rtk/mounts", caster=server.url, near=near)[0]["source"] == f"{server.url}/NEAR"
        assert "latitude" in page.refused("POST", "/api/rtk/mounts", caster=server.url, near="47,2 8,5")["message"]
