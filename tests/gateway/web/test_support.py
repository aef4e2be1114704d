"""Damaged settings hide nothing that support needs, and give no secret away."""

import io
import json
import zipfile

import pytest

from mavsec.config.secrets import Secrets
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


TYPED = [
    '[rtk]\npassword = "hunter2"',
    '[rtk]\nuser = "me:hunter2"',
    '[rtk]\nuser = ["me", "hunter2"]',
    '[rtk]\nsource = "ntrip://me:hunter2/x@host/M"',
    '[rtk]\nsource = "ntrip://me:hunter2#x@host/M"',
    '[[endpoint]]\nurl = "ntrip://me:hunter2@host/M"',
    '[[endpoint]]\nurl = "tcp:me:hunter2@host:9"',
]


def archived(answer):
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode()


def test_a_password_typed_into_the_settings_reaches_no_backup_bundle_or_message(page, config):
    for lines in TYPED:
        config.write_text(lines)
        message = page.refused("GET", "/api/backup")["message"]
        assert f"{config.name}:2:" in message
        assert "hunter2" not in message + archived(page.get("/api/support")), lines
        config.write_text(lines.replace("\n", "\n# ").replace("[[endpoint]]", ""))
        if '["me"' not in lines:
            assert "hunter2" not in archived(page.get("/api/backup")), lines


def test_a_backup_changes_only_the_comments_that_hold_a_password(page, config):
    Secrets(passwords={"ntrip://me@host:2101": "hunter2"}).save(config)
    kept = '# mine\r\n[tlog]\r\nfolder = "#password"  '
    config.write_bytes(f"{kept}# the caster's is hunter2\r\n".encode())
    assert archived(page.get("/api/backup")).endswith(f"{kept}# (a comment that may hold a password was left out)\r\n")
