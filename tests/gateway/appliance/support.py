"""An appliance made of folders: the boot partition, the data partition and /run."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from mavsec import keys
from mavsec.appliance import boot_files
from mavsec.appliance.boot import Boot
from mavsec.appliance.layout import Layout
from mavsec.appliance.settings import Settings
from mavsec.config import load_config
from mavsec.errors import MavsecError
from mavsec.operations import access

REPOSITORY = Path(__file__).resolve().parents[3]
BOARD, OLD = "mavsec-raspberrypi3-64", "0.9.0+20261229000000"
WEB_PASSWORD = "correct horse battery"
WIFI_PASSWORD = "ThisIsAPassword"
SSH_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
SETUP = f"""\
version = 1

[device]
name = "drone"

[web]
password = "{WEB_PASSWORD}"

[wifi]
mode = "access-point"
ssid = "ThisIsASSID"
password = "{WIFI_PASSWORD}"
country = "de"

[ssh]
key = "{SSH_KEY} pilot@laptop"

[[radio]]
model = "srf"
device = "/dev/ttyAMA0"
baud = 115200

[[endpoint]]
url = "udpin:0.0.0.0:14550"
"""


def stamp(root, version=OLD, board=BOARD, certificate=""):
    subprocess.run([REPOSITORY / "appliance/stamp.sh", root, board, version, certificate], check=True)
    (root / "usr/lib/firmware/brcm").mkdir(parents=True, exist_ok=True)


class FakeHost:
    def __init__(self):
        self.name, self.commands, self.wifi = None, [], True

    def set_name(self, name):
        self.name = name

    def systemctl(self, *arguments):
        self.commands.append(arguments)

    def has_wifi(self):
        return self.wifi

    def addresses(self):
        return ["192.0.2.7"]


class FakeDisk:
    def __init__(self):
        self.damaged = self.boot_damaged = False
        self.formatted = 0

    @contextmanager
    def boot_mounted(self, folder):
        if self.boot_damaged:
            raise MavsecError("mount failed")
        yield

    def mount_data(self, folder):
        if self.damaged:
            raise MavsecError("it is damaged")
        return []

    def format_data(self):
        self.damaged = False
        self.formatted += 1


class Appliance:
    def __init__(self, folder, service_id=None):
        self.layout = Layout(folder / "data", folder / "run", service_id, folder / "root")
        stamp(self.layout.top)
        (self.layout.top / "proc").mkdir()
        (self.layout.top / "proc/cmdline").write_text("rauc.slot=a")
        self.card = self.layout.run / "boot"
        self.host, self.disk = FakeHost(), FakeDisk()
        self.card.mkdir(parents=True)
        self.layout.data.mkdir()
        (self.card / "mavsec-card.txt").write_bytes((REPOSITORY / "appliance/boot/mavsec-card.txt").read_bytes())
        (self.card / "mavsec-setup.txt").write_bytes(boot_files.template())

    def boot(self, setup=None, node=None, name="mavsec-setup.txt"):
        """Returns the result file's text."""
        if setup is not None:
            (self.card / name).write_bytes(setup if isinstance(setup, bytes) else setup.encode())
        if node:
            (self.card / "node.key").write_bytes(node.to_bytes())
        Boot(self.layout, self.disk, self.host).run()
        result = self.card / "mavsec-result.txt"
        return result.read_text("utf-8") if result.exists() else ""

    @property
    def settings(self):
        return Settings.load(self.layout.settings)

    @property
    def config(self):
        return load_config(self.layout.config)

    @property
    def node(self):
        return keys.load_node(self.layout.state)

    def accepts(self, password):
        return access.password_matches(access.password_hash(self.layout.web), password)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
