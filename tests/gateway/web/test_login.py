import asyncio
import hashlib
import ssl
import stat
import subprocess
import sys

import pytest

from mavsec.errors import MavsecError
from mavsec.operations.access import password_hash
from mavsec.web import access, site, tls
from mavsec.web.refusals import Refusal
from mavsec.web.sessions import LIFETIME, Sessions
from mavsec.web.throttle import MAX_ADDRESSES, Throttle
from tests.gateway.web.support import PASSWORD, Visitor, answers, served


def claim(visitor, code, password=PASSWORD, again=None):
    return visitor.post("/login", data={"code": code, "password": password, "again": again or password})


def test_only_the_holder_of_the_code_can_claim_a_new_device(config):
    with served(config, password=None) as page:
        folder = page.site.folder
        code = access.stored_code(folder)
        assert stat.S_IMODE((folder / "code.json").stat().st_mode) == 0o600
        assert code not in page.get("/login").text
        for wrong in ("", "-", "AAAA-AAAA-AAAA"):
            assert claim(page, wrong).status_code == 401
        assert "differ" in claim(page, code, again="something else").text
        assert "10 to 256" in claim(page, code, "short").text
        assert not access.has_password(folder)
        assert claim(page, f" {code.lower().replace('-', ' ')}\n").headers["location"] == "/setup"
        assert page.get("/api/status").status_code == 200
        assert claim(page, code, "a second owner's").status_code == 401
        assert access.stored_code(folder) is None


def test_an_appliance_with_no_code_lets_nobody_in(config):
    with served(config, password=None, appliance=True) as page:
        assert "mavsec-result.txt" in page.get("/login").text
        assert claim(page, "").status_code == 401
        assert access.stored_code(page.site.folder) is None


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"version": 1}', b'{"version": 2, "hash": ""}'])
def test_a_damaged_password_file_is_not_an_open_door(page, damage):
    code = access.new_code(page.site.folder)
    (page.site.folder / "password.json").write_bytes(damage)
    assert "password.json" in claim(page, code).text
    assert page.get("/api/status").status_code != 200


def test_the_cookie_is_guarded_and_ends_at_logout(page):
    cookie = page.post("/login", data={"password": PASSWORD}).headers["set-cookie"].lower()
    assert all(part in cookie for part in ("httponly", "samesite=strict", "max-age=43200"))
    page.log_in()
    with Visitor(page.url, cookies=dict(page.cookies)) as copy:
        assert copy.get("/api/status").status_code == 200
        page.ok("DELETE", "/api/session")
        assert copy.get("/api/status").status_code == 401


def test_a_login_expires_on_the_server(tmp_path):
    access.set_password(tmp_path, PASSWORD)
    now = [0.0]
    sessions = Sessions(tmp_path, lambda: now[0])
    cookie = asyncio.run(sessions.log_in("a", PASSWORD))
    now[0] = LIFETIME - 1
    assert sessions.find(cookie)
    now[0] = LIFETIME
    assert not sessions.find(cookie)


def test_a_login_outlives_a_restart_and_gains_no_time_by_it(tmp_path):
    access.set_password(tmp_path, PASSWORD)
    now = [0.0]
    first = Sessions(tmp_path, lambda: now[0])
    kept, closed = (asyncio.run(first.log_in("a", PASSWORD)) for _ in range(2))
    first.close(closed)
    now[0] = LIFETIME - 1000
    first.age()
    now[0] = 0
    second = Sessions(tmp_path, lambda: now[0])
    assert second.find(kept).csrf == first.find(kept).csrf and not second.find(closed)
    assert kept not in (tmp_path / "logins.json").read_text()
    now[0] = 1000
    assert not second.find(kept)
    now[0] = 0
    access.set_password(tmp_path, PASSWORD)
    assert not Sessions(tmp_path, lambda: now[0]).find(kept)


def test_changing_the_password_ends_the_other_logins(page):
    with Visitor(page.url) as other:
        other.log_in()
        assert (
            page.refused("PUT", "/api/password", password="wrong", new="x" * 10)["problems"][0]["field"] == "password"
        )
        assert page.refused("PUT", "/api/password", password=PASSWORD, new="short")["problems"][0]["field"] == "new"
        page.ok("PUT", "/api/password", password=PASSWORD, new="caf\u00e9 au lait")
        assert (page.get("/api/status").status_code, other.get("/api/status").status_code) == (200, 401)
        other.log_in("cafe\u0301 au lait ")
    assert password_hash(page.site.folder).startswith("$argon2id$v=19$m=7168,t=5,p=1$")


def test_guessing_is_throttled_even_with_the_right_password(page):
    page.site.sessions._throttle._clock = lambda: 1e9
    with Visitor(page.url) as guesser:
        assert [guesser.post("/login", data={"password": "no"}).status_code for _ in range(6)] == [401] * 5 + [429]
        response = guesser.post("/login", data={"password": PASSWORD}, headers={"X-Forwarded-For": "192.0.2.9"})
        assert (response.status_code, response.headers["retry-after"]) == (429, "2")
    assert page.get("/api/status").status_code == 200


def admitted(throttle, address):
    try:
        throttle.admit(address)
    except Refusal:
        return False
    return True


def test_one_address_gets_few_guesses_an_hour_and_locks_out_no_other():
    now = [0.0]
    throttle, guesses = Throttle(lambda: now[0]), 0
    for now[0] in range(3600):
        guesses += admitted(throttle, "a")
    assert guesses == 23
    assert admitted(throttle, "b")


def test_many_addresses_share_one_pace_and_bounded_memory():
    now = [0.0]
    throttle = Throttle(lambda: now[0])
    guesses = 0
    for step in range(60_000):
        now[0] = step / 100
        guesses += admitted(throttle, str(step))
    assert 2400 <= guesses <= 2417
    assert len(throttle._tries) == MAX_ADDRESSES


def test_beyond_loopback_the_page_has_its_own_certificate(config, monkeypatch):
    monkeypatch.setattr(site, "is_loopback", lambda host: False)
    with served(config) as page:
        pem = page.site.folder / "tls.pem"
        host, port = page.site.listen.split(":")
        presented = ssl.get_server_certificate((host, int(port)))
        assert answers(page.url, verify=ssl.create_default_context(cadata=presented))
        assert not answers(f"http://{page.site.listen}")
        assert "; secure" in page.post("/login", data={"password": PASSWORD}).headers["set-cookie"].lower()
        assert hashlib.sha256(ssl.PEM_cert_to_DER_cert(presented)).digest().hex(" ").upper() in page.get("/system").text
        assert stat.S_IMODE(pem.stat().st_mode) == 0o600
    assert tls.certificate(pem.parent).read_text().endswith(presented)
    assert tls.fingerprint(pem.parent) != tls.fingerprint(pem.parent / "another")


@pytest.mark.parametrize(
    ("listen", "secure"),
    [
        ("127.0.0.1:80", False),
        ("[::1]:80", False),
        ("localhost:80", False),
        ("0.0.0.0:80", True),
        ("pi.local:80", True),
    ],
)
def test_which_addresses_need_https(config, listen, secure):
    assert site.Site(config, listen=listen).secure == secure


def passwd(config, typed):
    command = [sys.executable, "-m", "mavsec", "passwd", "--config", config]
    return subprocess.run(command, input=typed, capture_output=True, check=False)


def test_passwd_takes_a_line_as_notepad_saves_it_and_ends_logins(page, config):
    config.touch()
    assert passwd(config, "\ufeffgr\u00fcne Wiese am See\r\n".encode()).returncode == 0
    assert page.get("/api/status").status_code == 401
    page.log_in("gr\u00fcne Wiese am See")


@pytest.mark.parametrize(("typed", "cause"), [(b"", b"10 to 256"), ("x".encode("utf-16") * 20, b"UTF-8")])
def test_passwd_refuses_with_the_cause(config, typed, cause):
    assert b"no such file" in passwd(config, PASSWORD.encode()).stderr
    config.touch()
    result = passwd(config, typed)
    assert result.returncode and cause in result.stderr
    assert not access.has_password(access.default_folder(config))


@pytest.mark.parametrize("password", ["x" * 9, " " * 20, "x" * 257, "long enough\tbut", "long enough \ud800"])
def test_unusable_passwords(password):
    with pytest.raises(MavsecError, match="password"):
        access.validate_password(password)
