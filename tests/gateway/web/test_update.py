"""The page and the command line, over the real helper. tests/gateway/appliance has what follows a request."""

import shutil
import threading
from types import SimpleNamespace

import pytest

from mavsec.appliance.layout import Layout
from mavsec.appliance.update.records import Job, Record
from mavsec.cli import main
from tests.gateway.appliance.support import OLD
from tests.gateway.web.support import HOSTILE, served, until

PATH = "/api/system/update"
FILE = b"hsqs" + bytes(range(256)) * 20_000


@pytest.fixture
def layout(appliance):
    (appliance.layout.top / "etc/rauc/keyring.pem").touch()
    return appliance.layout


@pytest.fixture
def page(layout):
    with served(layout.config) as visitor:
        yield visitor


def command(layout, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["update", *map(str, arguments), "--config", str(layout.config)])
    return ended.value.code


def test_a_file_reaches_the_updater_and_the_page_follows_it(page, appliance, layout):
    assert OLD in page.get("/system").text and "Go back" not in page.get("/system").text
    page.ok("GET", f"{PATH}/possible?size={len(FILE)}")
    assert page.put(f"{PATH}?allow_older=true", content=FILE).status_code == 200
    assert layout.update_upload.read_bytes() == FILE and Job.load(layout.update_job) == Job("upload", True)
    assert appliance.host.commands == [("start", "mavsec-update.service")]
    Job("upload", True, 61).save(layout.update_job)
    assert 'value="61"' in page.get("/system").text and page.ok("GET", PATH)["percent"] == 61
    assert "being installed" in page.put(PATH, content=b"hsqs").json()["message"]

    Record(roots={"b": "0.8.0+1"}, outcome=HOSTILE, failed=True).save(layout.update_record)
    layout.update_job.unlink()
    assert "&lt;img" in (text := page.get("/system").text) and "<img src=x" not in text and "Go back" in text
    page.ok("DELETE", f"{PATH}/outcome")
    assert "&lt;img" not in page.get("/system").text
    page.ok("POST", f"{PATH}/back")
    assert Job.load(layout.update_job).source == "spare"


def test_what_cannot_work_is_refused_before_the_upload(page, layout, monkeypatch):
    for size in (0, 2 << 30):
        assert "no mavsec update" in page.refused("GET", f"{PATH}/possible?size={size}")["message"]
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=50_000_000))
    assert "67 MB more room" in page.refused("GET", f"{PATH}/possible?size=100000000")["message"]
    (layout.top / "etc/rauc/keyring.pem").unlink()
    assert "takes no updates" in page.put(PATH, content=b"hsqs").json()["message"]
    assert "takes no updates" in page.get("/system").text and not layout.update_upload.exists()


def test_nothing_forces_it_while_armed(armed, rig, layout, appliance, monkeypatch):
    monkeypatch.setattr(Layout, "config", rig.ground.config)
    monkeypatch.setattr(Layout, "of_config", lambda config: layout)
    Record(roots={"b": "0.8.0+1"}).save(layout.update_record)
    for refusal in (armed.put(f"{PATH}?force=true", content=b"hsqs").json(), armed.refused("POST", f"{PATH}/back")):
        assert refusal["code"] == "busy" and "armed" in refusal["message"]
    assert command(layout, "--back") == 1 and appliance.host.commands == []


def test_no_command_calls_an_appliance_fit_during_an_update(layout, capsys):
    for record, named in ((Record(stage="trial"), True), (Record(), False)):
        record.save(layout.update_record)
        for name in ("doctor", "preflight"):
            with pytest.raises(SystemExit):
                main([name, "--config", str(layout.config)])
            assert ("[updating]" in capsys.readouterr().out) == named


def test_an_ordinary_computer_is_not_updated(config, capsys):
    with served(config) as page:
        assert page.put(PATH, content=b"hsqs").json()["code"] == "not_appliance"
    assert command(SimpleNamespace(config=config)) == 1 and "only a mavsec appliance" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("record", "status", "said"),
    [(Record(stage="restarting"), 0, "is restarting"), (Record(outcome="It is damaged.", failed=True), 1, "damaged")],
)
def test_the_command_waits_for_the_updater(layout, tmp_path, capsys, record, status, said):
    def updater():
        until(layout.update_job.exists)
        record.save(layout.update_record)
        layout.update_job.unlink()

    (path := tmp_path / "new.raucb").write_bytes(FILE)
    threading.Thread(target=updater, daemon=True).start()
    assert command(layout, path) == status and said in "".join(capsys.readouterr())
    assert layout.update_upload.read_bytes() == FILE
    assert command(layout) == 0 and f"Version {OLD} is running" in capsys.readouterr().out
