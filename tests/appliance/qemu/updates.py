"""What the tests of updates share: bundles with a fault, and a vehicle's heartbeats."""

import shutil
import socket
import threading
import time
from contextlib import contextmanager, suppress

from pymavlink.dialects.v20 import common

from tests.appliance.qemu.bench import IMAGE, ROOT
from tests.appliance.qemu.cards import tool
from tests.gateway.frames import Voice

PATH = "/api/system/update"
KEY, ROOT_IMAGE, UPDATE = IMAGE.with_name("key"), IMAGE.with_suffix(".ext4"), IMAGE.with_suffix(".raucb")
VERSION_FILE = "/usr/share/mavsec/version"
RELEASED = ROOT / "tests/appliance/released"


def built_version():
    return tool("debugfs", "-R", f"cat {VERSION_FILE}", ROOT_IMAGE).decode().strip()


def rewrite(folder, root, texts):
    """Replaces files in an ext4 image."""
    for path, text in texts.items():
        (folder / "file").write_text(text)
        (folder / "file").chmod(0o755)
        tool("debugfs", "-w", "-f", "-", root, given=f"rm {path}\nwrite {folder}/file {path}\n".encode())


def bundle(folder, version, replaced):
    """The image's root under another version, with some files replaced."""
    tool("cp", "--sparse=always", ROOT_IMAGE, image := folder / f"{version}.ext4")
    rewrite(folder, image, {VERSION_FILE: version, **replaced})
    return _signed(image, KEY)


def rootless_bundle(folder, version, key=KEY):
    """A good kernel, and nothing for it to start."""
    (root := folder / version / "usr/share").mkdir(parents=True)
    tool("debugfs", "-R", f"rdump /usr/share/mavsec {root}", ROOT_IMAGE)
    tool(ROOT / "appliance/stamp.sh", folder / version, "mavsec-debian-arm64", version)
    tool("mke2fs", "-q", "-t", "ext4", "-d", folder / version, image := folder / f"{version}.ext4", "64M")
    shutil.rmtree(folder / version)
    return _signed(image, key)


def _signed(image, key):
    path = image.with_suffix(".raucb")
    tool("env", "ZSTD_LEVEL=1", ROOT / "appliance/make-bundle.sh", image, key, path)
    image.unlink()
    content = path.read_bytes()
    path.unlink()
    return content


class Vehicle:
    """Sends a heartbeat each second to the gateway at the radio's other end."""

    def __init__(self, peer):
        self.armed, self._address, self._done = False, peer.address, threading.Event()
        self._thread = threading.Thread(target=self._beat)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._thread.join()

    def _beat(self):
        voice = Voice()
        with socket.socket(type=socket.SOCK_DGRAM) as autopilot:
            for _ in range(7200):
                autopilot.sendto(voice.autopilot(self.armed), self._address)
                if self._done.wait(1):
                    return


@contextmanager
def station(machine):
    """Yields a list of the times at which the vehicle's heartbeats come out of the machine."""
    times, parser = [], common.MAVLink(None)
    parser.robust_parsing = True

    def listen():
        with suppress(OSError):
            while data := connection.recv(4096):
                heard = [each for each in parser.parse_buffer(data) or () if each.get_type() == "HEARTBEAT"]
                times.extend(time.monotonic() for each in heard if each.get_srcSystem() == 1)

    with socket.create_connection(("127.0.0.1", machine.ports[5760])) as connection:
        threading.Thread(target=listen, daemon=True).start()
        yield times


def ended(machine, page):
    """Waits until no update and no trial is under way, and returns the state."""

    def idle():
        time.sleep(2)
        return (state := page.ask("GET", PATH))["phase"] == "idle" and state

    return machine.wait(idle, "the updater's end")
