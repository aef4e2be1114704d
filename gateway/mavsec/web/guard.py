"""Stands before every route, and lets nobody past who has not logged in. A new route is closed without asking."""

import hmac
import ipaddress
import re
import socket
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mavsec.appliance.update import bundle
from mavsec.errors import MavsecError
from mavsec.web.refusals import Refusal
from mavsec.web.site import Site

OPEN = frozenset({"/login", "/healthz", "/static/style.css", "/static/icon.svg"})
PAGES = frozenset({"/air", "/setup", "/settings", "/keys", "/tools", "/system"})
"""Those that a login returns to."""
FOR_READ_TOKENS = frozenset({"/api/status", "/api/doctor", "/api/preflight", "/api/openapi.json", "/metrics"})
NOT_FOR_TOKENS = ("/api/tokens", "/api/session", "/api/password")

MAX_OPEN_BODY = 16 << 10
MAX_BODY = 4 << 20
MAX_FILE = 64 << 20
_STREAMED = {"/api/files/": MAX_FILE, "/api/system/update": bundle.MAX_SIZE}
"""The limits of the routes that do not hold their body in memory."""

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_READING = ("GET", "HEAD")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", re.ASCII)


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update({name: value for name, value in HEADERS.items() if name not in headers})
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        await (self._refuse(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refuse(self, request: Request) -> Response | None:
        path = request.scope["path"]
        try:
            self._check_host(request.headers.get("host", ""))
            if path not in OPEN:
                self._check_login(request, path)
            if request.method not in _READING:
                _check_origin(request)
            _check_size(request, path)
        except MavsecError as error:
            refusal = Refusal.of(error)
            if refusal.code == "login" and not _for_programs(path):
                place = f"{path}?{request.url.query}".removesuffix("?")
                return RedirectResponse(f"/login?{urlencode({'next': place})}" if path in PAGES else "/login", 303)
            return refusal.response()
        return None

    def _check_host(self, header: str) -> None:
        """Another site can point its own name at this device, but it cannot make a browser send one of ours."""
        match = _HOST.fullmatch(header.lower())
        host, own = (match[1] or match[2]) if match else "", socket.gethostname().lower()
        if host in ("localhost", own, f"{own.partition('.')[0]}.local") or _is_address(host):
            return
        if host not in self._site.host_names():
            raise Refusal("wrong_host", "this page has no such name; use its IP address, or add the name to web.hosts")

    def _check_login(self, request: Request, path: str) -> None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            token = self._site.tokens.find(secret.strip()) if _for_programs(path) else None
            if token is None:
                raise Refusal("login", "this token is unknown or revoked")
            if path.startswith(NOT_FOR_TOKENS):
                raise Refusal("forbidden", "no token can do this; log in with the password")
            if token.scope == "read" and not (path in FOR_READ_TOKENS and request.method in _READING):
                raise Refusal("forbidden", "this token can only read the status")
            return
        session = self._site.sessions.find(request.cookies.get(self._site.cookie_name, ""))
        if session is None:
            raise Refusal("login", "log in, or send a token as `Authorization: Bearer TOKEN`")
        sent = request.headers.get("x-csrf-token", "")
        if request.method not in _READING and not hmac.compare_digest(sent.encode(), session.csrf.encode()):
            raise Refusal("forbidden", "the request lacks this login's X-CSRF-Token; load the page again")
        request.state.session = session


def _for_programs(path: str) -> bool:
    return path.split("/")[1:2] in (["api"], ["metrics"])


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _check_origin(request: Request) -> None:
    origin, fetched = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    foreign = origin is not None and origin.partition("://")[2].lower() != request.headers["host"].lower()
    if foreign or fetched not in (None, "same-origin", "none"):
        raise Refusal("forbidden", "the request comes from another site")


def _check_size(request: Request, path: str) -> None:
    if "transfer-encoding" in request.headers:
        raise Refusal("no_length", "send the request with a Content-Length")
    limit = next((size for start, size in _STREAMED.items() if path.startswith(start)), MAX_BODY)
    limit = MAX_OPEN_BODY if path in OPEN else limit
    if int(request.headers.get("content-length", 0)) > limit:
        raise Refusal("too_large", f"the upload is larger than the {limit:,} bytes allowed")
