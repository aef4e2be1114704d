import re

import pytest

from mavsec.cli import main

CONFIG = """
[node]
state = "air"
coprocessor = "/dev/ttyACM3"
[[radio]]
device = "/dev/serial/by-id/usb-FTDI_FT231X_D3-if00-port0"
model = "sik"
[[endpoint]]
url = "serial:autopilot:115200"
[[endpoint]]
url = "serial:simulator:115200"
[[endpoint]]
url = 'serial:/dev/a"*|b:115200'
[[endpoint]]
url = "udpin:127.0.0.1:14550"
"""


def test_the_udev_rules_name_each_serial_port_and_keep_odd_names_as_text(tmp_path, capsys):
    (tmp_path / "autopilot").symlink_to("/dev/ttyACM7")
    (tmp_path / "mavsec.toml").write_text(CONFIG)
    with pytest.raises(SystemExit, match="0"):
        main(["service", "--udev", "--config", str(tmp_path / "mavsec.toml")])
    form = r'SUBSYSTEM=="tty", (\w+)=="([^"]+)", ENV\{ID_MM_DEVICE_IGNORE}="1", ENV\{ID_MM_PORT_IGNORE}="1"'
    rules = [re.fullmatch(form, line).groups() for line in capsys.readouterr().out.splitlines()[1:]]
    names = ["serial/by-id/usb-FTDI_FT231X_D3-if00-port0", "ttyACM7", "a???b", "ttyACM3"]
    assert rules == [(key, name) for name in names for key in ("KERNEL", "SYMLINK")]
