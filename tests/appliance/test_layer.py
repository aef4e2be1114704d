"""What the Yocto layer says twice, it must say the same."""

import hashlib
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from mavsec.appliance.layout import SERVICE_ID
from tests.appliance import firmware

ROOT = Path(__file__).resolve().parents[2]
LAYER = ROOT / "layers/meta-mavsec"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NEEDED = {
    requirement.name: requirement
    for requirement in map(Requirement, PROJECT["dependencies"])
    if not requirement.marker or requirement.marker.evaluate({"sys_platform": "linux"})
}


def recipe(name):
    return next(LAYER.glob(f"recipes-*/*/{name}_*.bb"))


def value(path, variable):
    text = path.read_text().replace("\\\n", "")
    return " ".join(re.findall(rf'(?m)^{re.escape(variable)} \+?= "(.*)"', text))


def pins(path):
    return dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / path).read_text()))


def test_the_recipe_names_the_libraries_that_the_import_check_is_given():
    listed = pins("layers/wrynose-versions.txt")
    wanted = {f"python3-{name.removeprefix('python-')}" for name in listed}
    assert set(value(recipe("python3-mavsec"), "RDEPENDS:${PN}").split()) == wanted | {"python3-modules"}


def test_the_debian_image_has_every_library():
    debian_names = {"cffi-backend": "cffi", "nacl": "pynacl", "serial": "pyserial", "markdown-it": "markdown-it-py"}
    packages = re.findall(r"(?m)^python3-(\S+)", (ROOT / "appliance/debian/packages.txt").read_text())
    assert {debian_names.get(name, name) for name in packages} | set(pins("appliance/debian/requirements.txt")) == set(
        NEEDED
    )


def test_the_versions_that_yocto_brings_are_allowed():
    versions, bounded = pins("layers/wrynose-versions.txt"), {name for name in NEEDED if NEEDED[name].specifier}
    assert set(versions) >= bounded
    assert [name for name in bounded if versions[name] not in NEEDED[name].specifier] == []
    for name in ("prometheus-client", "pymavlink"):
        assert recipe(f"python3-{name}").stem == f"python3-{name}_{versions[name]}"
    assert pins("appliance/debian/requirements.txt").items() <= versions.items()


@pytest.mark.parametrize("name", ["python3-mavsec", "mavsec-appliance"])
def test_a_recipe_matches_the_checkout(name):
    assert recipe(name).stem == f"{name}_{PROJECT['version']}"
    assert value(LAYER / "conf/distro/mavsec-os.conf", "DISTRO_VERSION") == PROJECT["version"]
    assert hashlib.md5((ROOT / "LICENSE").read_bytes()).hexdigest() in value(recipe(name), "LIC_FILES_CHKSUM")
    sources = re.findall(r"file://([^;]+);", value(recipe(name), "SRC_URI"))
    assert len(sources) >= 3 and all((ROOT / source).exists() for source in sources)


@pytest.mark.parametrize(
    ("board", "machine", "kernel", "tree"),  # as meta-raspberrypi names them
    [
        ("zero-2-w", "raspberrypi0-2w-64", "kernel8.img", "bcm2710-rpi-zero-2.dtb"),
        ("3", "raspberrypi3-64", "kernel8.img", "bcm2710-rpi-3-b.dtb"),
        ("4", "raspberrypi4-64", "kernel8.img", "bcm2711-rpi-4-b.dtb"),
        ("5", "raspberrypi5", "kernel_2712.img", "bcm2712-rpi-5-b.dtb"),
    ],
)
def test_each_boards_firmware_finds_the_kernel_in_its_roots_folder(board, machine, kernel, tree):
    distro = LAYER / "conf/distro/mavsec-os.conf"
    config = value(distro, f"RPI_EXTRA_CONFIG:{machine}") or value(distro, "RPI_EXTRA_CONFIG")
    trees = [tree, *(Path(each).name for each in value(distro, f"RPI_KERNEL_DEVICETREE:append:{machine}").split())]
    card = {f"a/{name}": name.encode() for name in (kernel, *trees)}
    card["config.txt"] = config.replace("\\n", "\n").encode()
    assert firmware.load(card.get, board=board).kernel == kernel.encode()


def test_both_kernels_can_end_a_failed_trial():
    assert "bcm2835_wdt" in (ROOT / "appliance/debian/initramfs-modules.txt").read_text().splitlines()
    options = (LAYER / "recipes-kernel/linux/files/mavsec.cfg").read_text().splitlines()
    assert {"CONFIG_BCM2835_WDT=y", "CONFIG_SOFTLOCKUP_DETECTOR=y"} <= set(options)


@pytest.mark.parametrize("answer", ["accepted", "", "no", "0", "not accepted"])
def test_only_one_word_accepts_the_wifi_licence(answer):
    command = ["make", "--dry-run", "--old-file=build/image/tools/.installed", "image", f"WIFI_LICENCE={answer}"]
    plan = subprocess.check_output(command, cwd=ROOT, text=True)
    assert ("kas.yml:layers/wifi-licence.yml" in plan) == (answer == "accepted") != ("has no Wi-Fi" in plan)


def test_both_images_keep_the_dialects_that_are_imported():
    source = "".join(path.read_text() for top in ("gateway", "rf-tools") for path in (ROOT / top).rglob("*.py"))
    assert set(re.findall(r"from pymavlink\.dialects\.(\w+) import (\w+)", source)) <= {
        ("v20", "all"),
        ("v20", "common"),
    }


def test_both_images_have_the_same_users():
    sysusers = (ROOT / "appliance/rootfs/usr/lib/sysusers.d/mavsec.conf").read_text()
    users, groups = (value(recipe("mavsec-appliance"), f"{kind}ADD_PARAM:${{PN}}") for kind in ("USER", "GROUP"))
    assert re.findall(r"(?m)^u (\S+) (\d+) \".*\" (\S+)", sysusers) == [
        (name, uid, home) for uid, home, name in re.findall(r"--uid (\d+) .*?--home-dir (\S+) [^;]* (\w+)", users)
    ]
    ids = dict(re.findall(r"(?m)^[ug] (\S+) (\d+)", sysusers))
    assert ids == {name: gid for gid, name in re.findall(r"--gid (\d+) ([\w-]+)", groups)}
    assert ids["mavsec"] == str(SERVICE_ID)


def test_both_images_have_the_same_layout():
    sizes = dict(re.findall(r"(?m)^(\w+)_mib=(\d+)", (ROOT / "appliance/debian/make-card.sh").read_text()))
    wic = re.findall(r"--fixed-size (\d+)M", (LAYER / "files/wic/mavsec.wks").read_text())
    assert wic == [sizes["boot"], sizes["root"], sizes["root"], sizes["data"]]
    script, kickstart = (
        (ROOT / "appliance/debian/make-card.sh").read_text(),
        (LAYER / "files/wic/mavsec.wks").read_text(),
    )
    assert re.search(r"label-id: (\w+)", script)[1] == re.search(r"--diskid (\w+)", kickstart)[1]
    assert re.search(r"mkfs.vfat -C (-F 32 -s \d+)", script)[1] in kickstart
