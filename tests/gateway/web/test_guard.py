import re
import select
import socket
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

import mavsec.web
from mavsec.web import access
from mavsec.web.app import ROUTERS, create_app
from mavsec.web.connections import MAX_CONNECTIONS
from tests.gateway.web.support import PASSWORD, Visitor, contents, routes_of, served, until

OPEN = {"/login", "/healthz", "/static/style.css", "/static/icon.svg"}
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
STRAYS = ["/docs", "/redoc", "/openapi.json", "/nothing", "/api", "/api/nothing", "/login/", "/static/", "/healthz/x"]


def every_path(site):
    routes = [*create_app(site).routes, *routes_of(ROUTERS)]
    paths = {re.sub(r"\{\w+\}", "x", route.path) for route in routes if hasattr(route, "path")}
    assets = {f"/static/{file.name}" for file in Path(mavsec.web.__file__).with_name("static").iterdir()}
    return sorted(paths | assets | set(STRAYS))


@pytest.mark.parametrize("password", [PASSWORD, None], ids=["claimed", "unclaimed"])
def test_no_route_answers_a_stranger(config, tmp_path, password):
    with served(config, password) as page, Visitor(page.url) as stranger:
        paths, before = every_path(page.site), contents(tmp_path)
        assert {"/", "/api/status", "/api/fleet/issue", "/metrics", "/api/openapi.json", "/static/api.js"} < set(paths)
        for path in set(paths) - OPEN:
            for method in METHODS:
                response = stranger.request(method, path)
                if path.startswith(("/api", "/metrics")):
                    assert response.status_code == 401, (method, path)
                else:
                    place = response.headers["location"].partition("?next=")[0]
                    assert (response.status_code, place) == (303, "/login"), (method, path)
        assert {stranger.get(path).status_code for path in OPEN} == {200}
        assert set(re.findall(r'(?:href|src)="([^"]+)"', stranger.get("/login").text)) <= OPEN
        assert stranger.get("/healthz").text == "ok\n"
        assert contents(tmp_path) == before


def test_made_up_credentials_open_nothing(page):
    for headers in (
        {"Authorization": "Bearer mavsec_00"},
        {"Authorization": "Bearer"},
        {"Authorization": "Basic YTpi"},
        {"Cookie": f"{page.site.cookie_name}=x"},
        {"Cookie": f"{page.site.cookie_name}=\xff".encode("latin-1")},
    ):
        with Visitor(page.url, headers=headers) as stranger:
            assert stranger.get("/api/status").status_code == 401


def test_every_write_needs_the_csrf_token(page):
    paths = [path for path in every_path(page.site) if path.startswith("/api/")]
    for token in ("", "wrong", b"\xe9"):
        for path in paths:
            assert page.post(path, json={}, headers={"X-CSRF-Token": token}).status_code == 403, path


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_write_nor_log_in(page, headers):
    assert page.post("/api/tokens", json={"name": "x"}, headers=headers).status_code == 403
    assert page.post("/login", data={"password": PASSWORD}, headers=headers).status_code == 403
    assert page.post("/api/tokens", json={"name": "x"}, headers={"Origin": page.url}).status_code == 200


def test_only_the_devices_own_names_are_served(page, config):
    def served_as(host):
        return page.get("/healthz", headers={"Host": host}).status_code == 200

    own = socket.gethostname()
    assert all(map(served_as, ["localhost:1", "192.0.2.1", "[::1]:80", own, f"{own.partition('.')[0].upper()}.local."]))
    assert not any(
        map(served_as, ["other.example", "localhost.example", "127.0.0.1.example", "a@localhost", "drone.lan"])
    )
    config.write_text('[web]\nhosts = "Drone.lan"')
    assert served_as("drone.lan:8080")


def test_every_answer_has_a_strict_policy(page):
    with Visitor(page.url) as stranger:
        responses = [
            page.get("/"),
            page.get("/api/status"),
            page.get("/nothing"),
            stranger.get("/"),
            stranger.get("/login"),
        ]
    for response in responses:
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert (response.headers["cache-control"], response.headers["x-content-type-options"]) == (
            "no-store",
            "nosniff",
        )


@pytest.mark.parametrize(
    ("path", "size"), [("/login", 20_000), ("/api/restore", 5 << 20), ("/api/files/seal", 1 << 40)]
)
def test_a_large_upload_is_refused_before_it_is_sent(page, path, size):
    host, port = page.site.listen.split(":")
    cookie, csrf = page.cookies[page.site.cookie_name], page.headers["X-CSRF-Token"]
    head = f"POST {path} HTTP/1.1\r\nHost: {host}\r\nCookie: {page.site.cookie_name}={cookie}\r\nX-CSRF-Token: {csrf}"
    with socket.create_connection((host, int(port)), 60) as connection:
        connection.sendall(f"{head}\r\nContent-Length: {size}\r\n\r\n".encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_an_upload_of_unknown_size_is_refused(page):
    assert page.post("/api/restore", content=iter([b"{}"])).status_code == 411


def test_idle_connections_do_not_shut_out_another_address(page):
    host, port = page.site.listen.split(":")
    with ExitStack() as stack:
        connect = partial(socket.create_connection, (host, int(port)), 60, ("127.0.0.2", 0))
        idle = [stack.enter_context(connect()) for _ in range(MAX_CONNECTIONS + 20)]
        with Visitor(page.url) as owner:
            assert owner.log_in().get("/api/status").status_code == 200
        until(lambda: len(select.select(idle, [], [], 0)[0]) >= 20)


def test_tokens_have_scopes_and_can_be_revoked(page, tmp_path):
    read, full = (page.ok("POST", "/api/tokens", name=scope, scope=scope) for scope in ("read", "full"))
    assert not any(read["token"].encode() in data for data in contents(tmp_path).values())
    assert read["token"] not in page.get("/api/tokens").text + page.get("/system").text
    with (
        Visitor(page.url, headers={"Authorization": f"Bearer {read['token']}"}) as reader,
        Visitor(page.url, headers={"Authorization": f"Bearer {full['token']}"}) as writer,
    ):
        assert [reader.get(path).status_code for path in ("/metrics", "/api/status", "/api/config")] == [200, 200, 403]
        assert reader.refused("POST", "/api/node/pair", role="air")["code"] == "forbidden"
        writer.ok("POST", "/api/node/pair", role="air")
        assert writer.refused("POST", "/api/tokens", name="more")["code"] == "forbidden"
        assert writer.get("/").status_code == 303
        page.ok("DELETE", f"/api/tokens/{full['id']}")
        assert (writer.get("/api/status").status_code, reader.get("/api/status").status_code) == (401, 200)
        access.set_password(page.site.folder, "another password")
        assert reader.get("/api/status").status_code == 401
