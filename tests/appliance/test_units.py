"""The appliance's folder as both images install it, read by the host's systemd."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from mavsec.appliance import boot_files

ROOT = Path(__file__).resolve().parents[2]
UNITS = sorted(path.name for path in (ROOT / "appliance/rootfs/usr/lib/systemd/system").glob("mavsec*"))
PROGRAMS = "bin/python3 bin/mavsec bin/kill bin/mkdir bin/mount bin/umount bin/journalctl bin/rm"
PROGRAMS += " sbin/nft sbin/sshd sbin/iw sbin/wpa_supplicant"


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    subprocess.run([ROOT / "appliance/install.sh", root, tmp_path / "boot"], check=True)
    for program in PROGRAMS.split():
        (root / "usr" / program).parent.mkdir(exist_ok=True)
        (root / "usr" / program).touch(0o755)
    for target in Path("/lib/systemd/system").glob("*.target"):
        shutil.copy(target, root / "usr/lib/systemd/system")
    return root


def analyze(root, *arguments):
    done = subprocess.run(["systemd-analyze", f"--root={root}", *arguments], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def complaints(root):
    status, said = analyze(root, "verify", "--man=no", *UNITS)
    # NFTSet came with systemd 255. Both images have it, and the host may not.
    return status, [line for line in said.splitlines() if "mavsec" in line and "Unknown key 'NFTSet'" not in line]


def test_systemd_finds_no_fault(root):
    assert complaints(root) == (0, [])


def test_systemd_would_find_one(root):
    with (root / "usr/share/mavsec/sandbox.conf").open("a") as file:
        file.write("ProtectSytsem=strict\n")
    assert "ProtectSytsem" in complaints(root)[1][0]


@pytest.mark.parametrize("unit", ["mavsec.service", "mavsec-web.service"])
def test_the_exposure_is_under_3(root, unit):
    _, said = analyze(root, "security", "--offline=yes", unit)
    assert float(re.search(r"exposure level for \S+: (\d+\.\d)", said)[1]) < 3


def test_the_card_gets_the_file_that_the_device_knows_as_blank(root):
    assert (root.parent / "boot/mavsec-setup.txt").read_bytes() == boot_files.template()
