"""Damaged settings hide nothing that support needs, and give no secret away."""

import io
import json
import zipfile

import pytest

from tests.gateway.web.support import served

LOG = "000001-20260101-000000.tlog"
GOOD = '[tlog]\nfolder = "flights"  # hunter2\n\n[[endpoint]]\nurl = "udpin:127.0.0.1:14550"\n'


@pytest.mark.parametrize(
    "mistake",
    ["read_only = maybe", "pasword = 'hunter2'", "hunter2", 'password = "hunter2', 'name = ["x://me:hunter2@host"]'],
)
def test_a_bundle_and_the_logs_with_damaged_settings(config, mistake):
    config.write_text(f"{GOOD}{mistake}\n")
    (config.parent / "flights").mkdir()
    (config.parent / "flights" / LOG).write_bytes(b"flight")
    with served(config) as page:
        with zipfile.ZipFile(io.BytesIO(page.get("/api/support").content)) as bundle:
            members = {name: bundle.read(name).decode() for name in bundle.namelist()}
        assert page.get(f"/api/tlogs/{LOG}").content == b"flight" and "are kept" not in page.get("/tools").text
    findings = json.loads(members["doctor.json"])
    assert [each["code"] for each in findings] == ["bad_settings", "not_running"] and "line 6" in findings[0]["cause"]
    assert members["mavsec.toml"].splitlines()[4] == 'url = "udpin:127.0.0.1:14550"'
    assert not [name for name, text in members.items() if "hunter2" in text]
