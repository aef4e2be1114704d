"""A page served on loopback from a thread of the test, with a client that has logged in."""

import base64
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx

from mavsec.control import Client, NotRunningError
from mavsec.web import access
from mavsec.web.server import Server
from mavsec.web.site import Site
from rfbench.demo import free_port

PASSWORD = "correct horse battery"
PATIENCE = float(os.environ.get("MAVSEC_PATIENCE", 120))
HOSTILE = "<img src=x onerror=alert(1)>\"'\\{{7*7}}"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


def free_address():
    return f"127.0.0.1:{free_port(socket.SOCK_STREAM)}"


def answers(url, **options):
    try:
        return httpx.get(f"{url}/healthz", trust_env=False, **{"verify": False} | options).status_code == 200
    except httpx.TransportError:
        return False


def upload(data, name="upload"):
    return {"name": name, "content": base64.b64encode(data).decode()}


def files_of(outcome):
    return {file["name"]: base64.b64decode(file["content"]) for file in outcome["files"]}


def routes_of(routers):
    """With those of the routers that they include."""
    for route in (route for router in routers for route in router.routes):
        yield from routes_of([route.original_router]) if hasattr(route, "original_router") else [route]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Visitor(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=PATIENCE, trust_env=False, **{"verify": False} | options)

    def log_in(self, password=PASSWORD):
        assert self.post("/login", data={"password": password}).status_code == 303
        self.headers["X-CSRF-Token"] = self.ok("GET", "/api/session")["csrf"]
        return self

    def ok(self, method, path, /, **body):
        response = self.request(method, path, json=None if method in ("GET", "DELETE") else body)
        assert response.status_code == 200, response.text
        return response.json()

    def refused(self, method, path, /, **body):
        response = self.request(method, path, json=None if method in ("GET", "DELETE") else body)
        assert 400 <= response.status_code < 500, response.text
        return response.json()

    def change(self, edit, expect="ok", **more):
        """Saves the settings after `edit(settings)`."""
        current = self.ok("GET", "/api/config")
        edit(current["settings"])
        body = {"revision": current["revision"], "settings": current["settings"]}
        return getattr(self, expect)("PUT", "/api/config", **body, **more)

    def status(self):
        return self.ok("GET", "/api/status")

    def link(self):
        radios = self.status().get("radios")
        return radios[0]["link"] if radios else {"state": None, "cipher": None}


@contextmanager
def served(config, password=PASSWORD, **options):
    """Yields a visitor, who also has the page's `site` and `url`."""
    site = Site(config, **{"listen": free_address()} | options)
    if password:
        access.set_password(site.folder, password)
    server = Server(site)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    url = f"{'https' if site.secure else 'http'}://{site.listen}"
    try:
        until(lambda: answers(url))
        with Visitor(url) as visitor:
            visitor.site, visitor.url = site, url
            yield visitor.log_in(password) if password else visitor
    finally:
        server.stop()
        thread.join(PATIENCE)


def is_running(config):
    try:
        with Client(config) as client:
            return client.status()
    except NotRunningError:
        return None


@contextmanager
def process(*arguments):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdin=subprocess.DEVNULL) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def gateway(config):
    with process("mavsec", "run", "--config", config) as child:
        until(lambda: is_running(config))
        yield child
