"""Settings and bauds that would do harm, and those that only some boards have."""

import errno
import sys

import pytest

from mavsec.errors import MavsecError
from mavsec.radios import MODELS, setup
from rfbench.sim import RadioPair, VirtualPort
from rfbench.sim.models import sik_commands


def sik(banner="SiK 2.2 on HM-TRP", **settings):
    radio = RadioPair("sik", MODELS["sik"].profile(**settings)).air
    radio.banner = banner
    return radio


class Watched(VirtualPort):
    def __init__(self, radio, name="port", fastest=10**7):
        super().__init__(radio)
        self.name, self.fastest, self.bauds = name, fastest, []

    def set_baud(self, baud):
        if baud > self.fastest:
            raise OSError(errno.EINVAL, "no such baud")
        self.bauds.append(baud)
        super().set_baud(baud)


@pytest.mark.parametrize(
    ("banner", "changes", "message"),
    [
        ("SiK 1.9 on RFD900A", {"power_dbm": 0}, "would then start at 20 dBm"),
        ("SiK 1.13 on RFD900P", {"power_dbm": 0}, "would then start at 20 dBm"),
        ("RFD SiK 2.6 on RFD900+", {"power_dbm": 0}, "would then start at 20 dBm"),
        ("RFD SiK 2.65 on RFD900X", {"channels": 52}, "channels must be 1 to 51"),
    ],
)
def test_a_harmful_setting_is_never_sent(banner, changes, message):
    radio = sik(banner)
    with pytest.raises(MavsecError, match=message):
        setup.change(VirtualPort(radio), changes)
    assert not [command for command in radio.commands if command.startswith("ATS")]


@pytest.mark.parametrize("banner", ["SiK 2.2 on HM-TRP", "RFD SiK 2.65 on RFD900X", "SiK 1.9 on RFD900U"])
def test_other_boards_can_be_turned_down_to_zero(banner):
    assert setup.change(VirtualPort(sik(banner)), {"power_dbm": 0}).settings["power_dbm"] == 0


def test_an_rfd900x_takes_51_channels_and_a_million_baud_and_is_found_again(monkeypatch):
    monkeypatch.setitem(sik_commands._BAUDS, 1000, 1_000_000)
    radio, changes = sik("RFD SiK 2.65 on RFD900X"), {"channels": 51, "baud": 1_000_000}
    setup.change(VirtualPort(radio), changes)
    report = setup.show(VirtualPort(radio))
    assert report.settings.items() >= changes.items()
    assert MODELS["sik"].profile(**report.profile_settings).baud == 1_000_000


def test_a_baud_that_the_port_lacks_is_skipped_in_a_search_and_never_set():
    radio = sik(baud=4800)
    assert setup.show(Watched(radio, fastest=115_200)).baud == 4800
    with pytest.raises(MavsecError, match="port cannot be used at 230400 baud"):
        setup.change(Watched(radio, fastest=115_200), {"baud": 230_400})
    assert radio.saved["SERIAL_SPEED"] == 4


@pytest.mark.skipif(sys.platform == "win32", reason="a COM port's name does not tell its kind")
@pytest.mark.parametrize("name", ["ttyACM0", "cu.usbmodem14201"])
def test_a_usb_cdc_port_never_runs_at_1200_baud_by_any_name(name, tmp_path):
    (tmp_path / "usb-ArduPilot-if00").symlink_to(tmp_path / name)
    for path in (tmp_path / name, tmp_path / "usb-ArduPilot-if00"):
        silent, answering = Watched(sik(baud=1200), str(path)), Watched(sik(), str(path))
        for bauds in (setup.BAUDS, [1200]):
            with pytest.raises(setup.NoAnswer):
                setup.show(silent, bauds)
        with pytest.raises(MavsecError, match="cannot be used at 1200 baud"):
            setup.change(answering, {"baud": 1200})
        assert {*silent.bauds, *answering.bauds} == set(setup.BAUDS) - {1200}
    assert setup.show(Watched(sik(baud=1200), str(tmp_path / "ttyUSB0"))).baud == 1200
