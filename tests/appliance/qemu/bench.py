"""The bench around a booted card: a gateway on the host, simulated radios between them, and the page's client."""

import os
import socket
import ssl
from contextlib import suppress
from pathlib import Path

import httpx

from tests.appliance.qemu.machine import PATIENCE

ROOT = Path(__file__).resolve().parents[3]
IMAGE = ROOT / "build/image/tested/mavsec-debian.img"
FIGURES = ROOT / "build/image/test/figures.md"
PASSWORD = "correct horse battery"
WIFI_PASSWORD = "staple of the field"
SSID = "Feld Süd"


def setup_file(ssh_key):
    """As Notepad saves it: a byte-order mark, CRLF, and no line end after the last line."""
    lines = [
        *("[device]", 'name = "Ground"', "[web]", f'password = "{PASSWORD}"', "[ssh]", f'key = "{ssh_key}"'),
        *("[wifi]", 'mode = "access-point"', f'ssid = "{SSID}"', f'password = "{WIFI_PASSWORD}"', 'country = "DE"'),
        *("[[radio]]", 'model = "srf"', 'device = "/dev/ttyAMA0"', "baud = 115200", "probe = false"),
        *("[[endpoint]]", 'url = "tcpin:0.0.0.0:5760"', "renumber = false"),
        *("[[endpoint]]", 'url = "serial:/dev/mavsec/usb-serial:115200"', "renumber = false"),
    ]
    return "\r\n".join(lines).encode("utf-8-sig")


def note(name, value):
    """The first figure of each name is kept, and none is asserted."""
    rows = FIGURES.read_text() if FIGURES.exists() else "| Figure | Measured |\n"
    if f"| {name} |" not in rows:
        FIGURES.write_text(f"{rows}| {name} | {value} |\n")


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def reaches(machine, port):
    """Whether something in the machine takes the connection. QEMU accepts it first, and closes it if refused."""
    with socket.create_connection(("127.0.0.1", machine.ports[port]), 30) as connection:
        with suppress(ConnectionError):
            try:
                return bool(connection.recv(1))
            except TimeoutError:
                return True
        return False


def listening(machine):
    """What listens beyond loopback, but for the system's own DHCP and time clients."""
    rows = [line.split() for line in machine.run("ss -Hlntup").splitlines()]
    found = {
        (row[0], int(row[4].rpartition(":")[2]))
        for row in rows
        if not row[4].startswith(("127.", "[::1]")) and "timesyn" not in row[-1]
    }
    return found - {("udp", 68), ("udp", 546)}


class Page(httpx.Client):
    def __init__(self, machine):
        context = ssl.create_default_context()
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        super().__init__(
            base_url=f"https://127.0.0.1:{machine.ports[443]}",
            verify=context,
            timeout=PATIENCE,
            trust_env=False,
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        self._machine = machine

    def __enter__(self):
        super().__enter__()
        self._machine.wait(self._answers, "the page")
        return self

    def log_in(self, password=PASSWORD, **fields):
        if self.post("/login", data={"password": password, **fields}).status_code != 303:
            return False
        self.headers["X-CSRF-Token"] = self.ask("GET", "/api/session")["csrf"]
        return True

    def ask(self, method, path, **body):
        answer = self.request(method, path, json=None if method == "GET" else body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def save(self, text):
        if self.ask("PUT", "/api/config", revision=self.ask("GET", "/api/config")["revision"], text=text)["trial"]:
            self.ask("POST", "/api/config/confirm")

    def _answers(self):
        with suppress(httpx.TransportError):
            return self.get("/healthz", timeout=20).status_code == 200
