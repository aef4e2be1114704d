"""What only Linux can show."""

import errno
import fcntl
import os
import re
import struct
import subprocess
import sys

import pytest

from mavsec.system import folders, ports
from mavsec.system.posix import ports as posix_ports

TIOCGEXCL = 0x80045440


def is_exclusive(descriptor):
    return bool(struct.unpack("i", fcntl.ioctl(descriptor, TIOCGEXCL, bytes(4)))[0])


def test_a_real_port_shuts_out_programs_that_take_no_lock_until_it_is_closed(world, monkeypatch):
    monkeypatch.setattr(posix_ports, "_PSEUDO", re.compile("there is none"))
    device = world.serial()
    with ports.open_exclusive(str(device.path), 9600):
        assert is_exclusive(device.slave)
        with pytest.raises(OSError) as caught:
            ports.Wire(str(device.path), 115_200)
        assert caught.value.errno == errno.EBUSY
        assert is_exclusive(device.slave)
    assert not is_exclusive(device.slave)


def test_a_pty_is_only_locked_so_that_a_killed_gateway_can_return(world, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    device = world.serial()
    with ports.open_exclusive(str(device.path), 9600):
        assert not is_exclusive(device.slave)


def test_the_holder_of_a_port_is_named(world):
    device = world.serial()
    assert ports.holder(str(device.path)) is None
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=device.slave) as other:
        assert ports.holder(str(device.path)) == f"cat (process {other.pid})"
        assert ports.holder(str(device.path), ignoring=other.pid) is None


def test_the_clock_and_the_loop_count_the_time_asleep():
    """A time namespace is the kernel's own way to add to that time."""
    asleep = ["unshare", "--time", "--boottime", "3600", "--fork"]
    if subprocess.run([*asleep, "true"], capture_output=True).returncode:
        pytest.skip("this user or kernel cannot make a time namespace")
    code = "import time; from mavsec.system.loop import new_loop; print(new_loop().time() - time.monotonic())"
    ahead = [float(subprocess.check_output([*prefix, sys.executable, "-c", code])) for prefix in ([], asleep)]
    assert ahead[1] - ahead[0] == pytest.approx(3600, abs=60)


def test_the_users_settings_are_the_default_only_if_the_machine_has_none(tmp_path, monkeypatch):
    machine, user = tmp_path / "etc" / "mavsec.toml", tmp_path / "home" / "mavsec" / "mavsec.toml"
    monkeypatch.setattr(folders, "_MACHINE_CONFIG", machine)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    assert folders.default_config() == machine
    for path in (user, machine):
        os.makedirs(path.parent)
        path.touch()
        assert folders.default_config() == path
