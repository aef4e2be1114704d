"""An appliance of folders that restarts through the firmware's stand-in, and real bundles with a tiny root."""

import random
import re
import shutil
import subprocess
from contextlib import contextmanager

from mavsec.appliance.helper import Helper
from mavsec.appliance.update import firmware
from mavsec.appliance.update.installer import Installer
from mavsec.appliance.update.trial import Trial
from tests.appliance import firmware as stand_in
from tests.gateway.appliance.support import BOARD, OLD, REPOSITORY, SETUP, Appliance, stamp

NEW = "0.10.0+20270101000000"
TRYBOOT = ("reboot", "--reboot-argument=0 tryboot")


def script(name, *arguments):
    subprocess.run([REPOSITORY / "appliance" / name, *arguments], check=True, capture_output=True)


class Builder:
    """Someone with a signing key."""

    def __init__(self, folder):
        self.folder, self.key = folder, folder / "key"
        script("make-key.sh", self.key)

    def root(self, version, board=BOARD):
        root = self.folder / f"{board}-{version}"
        if not root.exists():
            (kernel := root / firmware.KERNEL_FOLDER).mkdir(parents=True)
            for name in ("vmlinuz", "initrd.img", "bcm2837-rpi-3-b.dtb", "overlays/README"):
                (kernel / name).parent.mkdir(exist_ok=True)
                (kernel / name).write_text(f"{name} of {version}")
            shutil.copy(REPOSITORY / "appliance/debian/cmdline.txt", kernel)
            # More than 128 blocks that do not compress, so that the hash tree has two levels.
            (root / "filler").write_bytes(random.Random(1).randbytes(600_000))
            stamp(root, version, board, self.key / "cert.pem")
        return root

    def bundle(self, version, board=BOARD):
        root = self.root(version, board)
        if not (path := root.with_name(f"{root.name}.raucb")).exists():
            image = root.with_name(f"{root.name}.ext4")
            subprocess.run(["mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", root, image, "2M"], check=True)
            script("make-bundle.sh", image, self.key, path)
        return path.read_bytes()


class Services:
    """A gateway and a page, in virtual time."""

    def __init__(self):
        self.now, self.pid, self.armed, self.link, self.page, self.running, self.node = 100.0, 1, False, "up", 1, 1, 1
        self.restarted, self.problem, self.each_pause = 0, None, lambda: None

    def status(self):
        radio = {"device": "/dev/ttyAMA0", "state": "open", "link": {"state": self.link, "problem": self.problem}}
        report = {"pid": self.pid, "uptime": self.now, "armed": self.armed, "node": self.node}
        return report | {"radios": [radio], "endpoints": []} if self.running else None

    def page_answers(self):
        return self.page

    def restarts(self, unit):
        return self.restarted

    def last_words(self, unit):
        return f"last words of {unit}"

    def sleep(self, seconds):
        self.now += seconds
        self.each_pause()


class Pi(Appliance):
    """RAUC's copy, which needs a kernel with dm-verity, is left to the tests in QEMU."""

    def __init__(self, folder, builder, node):
        super().__init__(folder)
        self.services, self.builder, self.roots = Services(), builder, {2: builder.root(OLD)}
        self.during_copy = lambda: None
        shutil.copy(REPOSITORY / "appliance/debian/config.txt", self.card)
        shutil.copytree(self.roots[2] / firmware.KERNEL_FOLDER, self.card / "a")
        self.disk.device = lambda number: f"/dev/card{number}"
        self.disk.root_mounted = contextmanager(lambda number, folder: (yield self.roots[number]))
        self.host.install_bundle = self._copy
        self.start(setup=SETUP, node=node)

    def start(self, tryboot=False, **card):
        """Returns the version that runs."""
        loaded = stand_in.load(lambda name: path.read_bytes() if (path := self.card / name).exists() else None, tryboot)
        self.partition = int(re.search(r"root=PARTUUID=6d617673-(\d\d) ", loaded.cmdline)[1])
        shutil.rmtree(self.layout.top)
        shutil.copytree(self.roots[self.partition], self.layout.top)
        (self.layout.top / "proc").mkdir()
        (self.layout.top / "proc/cmdline").write_text(loaded.cmdline)
        self.layout.update_job.unlink(missing_ok=True)
        self.host.commands.clear()
        self.result = self.boot(**card)
        assert loaded.kernel.decode() == f"vmlinuz of {self.software['version']}"
        return self.software["version"]

    @property
    def helper(self):
        return Helper(self.layout, self.host)

    @property
    def software(self):
        return self.helper.state()["software"]

    @property
    def note(self):
        return " ".join((self.card / "mavsec-update.txt").read_text().split())

    def upload(self, content, allow_older=False):
        self.layout.update_upload.write_bytes(content)
        self.helper.install_update(allow_older)
        return self.work()

    def work(self):
        """mavsec-update.service. Returns whether it asked for a trial."""
        assert self.layout.update_job.exists()
        Installer(self.layout, self.disk, self.host, self.services, self.services.sleep).run()
        self.layout.update_job.unlink()
        return TRYBOOT in self.host.commands

    def trial(self):
        """mavsec-trial.service. Returns whether the root was kept."""
        services = self.services
        Trial(self.layout, self.disk, self.host, services, lambda: services.now, services.sleep).run()
        return ("reboot",) not in self.host.commands

    def update(self):
        assert self.upload(self.builder.bundle(NEW)) and self.start(tryboot=True) == NEW and self.trial()

    def _copy(self, path):
        number, version = 5 - self.partition, re.search(rb"\nversion=(\S+)", path.read_bytes())[1].decode()
        self.roots[number] = None
        yield 50
        self.during_copy()
        yield 100
        self.roots[number] = self.builder.root(version)
