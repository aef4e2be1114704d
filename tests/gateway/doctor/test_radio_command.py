"""`mavsec radio` on real serial ports, beside a real gateway."""

import json
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
import serial

from mavsec.radios import stored
from mavsec.radios.setup import scan
from rfbench.sim import PtyRadios, RadioPair


def test_show_prints_and_stores_the_settings_and_the_bands_limit(site, mavsec):
    status, output = site.configure(packet_size=24) and mavsec("radio", "show")
    assert status == 0
    assert "  network_id         23205 (0x5AA5)\n" in output
    assert 'which is 150 bytes a second: region = "eu868"' in output
    assert "The configuration says packet_size = 24: change it to 12" in output
    assert stored(site.folder / "node", str(site.ptys.ground), "srf")["baud"] == 57_600


def test_scan_tells_radios_from_autopilots_and_busy_ports(site, mavsec, monkeypatch):
    with (
        PtyRadios(RadioPair("sik")) as siks,
        PtyRadios(RadioPair("e22")) as other,
        serial.Serial(str(siks.ground), exclusive=True),
    ):
        with other.control() as radios:
            radios.clock.every(0.2, site.heartbeats(radios.air.inject, kind=2))
            radios.clock.every(0.2, site.heartbeats(radios.ground.inject, kind=2, armed=True))
        devices = [site.ptys.air, siks.air, siks.ground, other.air, other.ground]
        monkeypatch.setattr(
            scan.list_ports, "comports", lambda: [SimpleNamespace(device=str(each)) for each in devices]
        )
        status, output = mavsec("radio", "scan")
    lines = dict(line.split("  ", 1) for line in output.splitlines())
    expected = ["srf at 57600 baud", "sik at 57600 baud", "it is in use", "plain MAVLink at 9600 baud", "is armed"]
    assert status == 0
    assert [text in lines[str(device)] for device, text in zip(devices, expected, strict=True)] == [True] * 5, output
    assert other.radios.ground.counters.line_bytes == 0


def test_a_gateways_radio_is_refused_unless_borrowed_and_comes_back_at_its_new_baud(site, mavsec):
    site.station()
    site.far_end()
    site.configure(baud=None, probe=True, region="unlimited").start().finds()
    radio = site.ptys.radios.ground
    radio.commands.clear()
    status, output = mavsec("radio", "set", "baud=115200")
    assert (status, radio.commands) == (1, []) and "--borrow" in output
    status, output = mavsec("radio", "set", "radio", "Baud", "=", "115200", "--borrow", "--json")
    assert (status, json.loads(output)["baud"], radio.saved["BD"]) == (0, 115_200, 115_200)
    site.until(lambda: (report := site.status()["radios"][0])["baud"] == 115_200 and report["link"]["state"] == "up")


def test_an_armed_vehicle_needs_force(site, mavsec):
    site.far_end(armed=True)
    site.start().until(lambda: site.status()["armed"])
    for command in (["scan", site.ptys.ground], ["show", "--borrow"], ["set", "power_dbm=0", "--borrow"]):
        status, output = mavsec("radio", *command)
        assert status == 1 and "armed" in output and "--force" in output
    assert site.ptys.radios.ground.commands == []
    assert mavsec("radio", "set", "power_dbm=0", "--borrow", "--force")[0] == 0
    assert site.ptys.radios.ground.saved["PL"] == 5


def test_sigterm_in_the_middle_of_a_change_undoes_it(site):
    with PtyRadios(RadioPair("sik")) as ptys:
        radio, before = ptys.radios.air, dict(ptys.radios.air.saved)
        command = ["-m", "mavsec", "radio", "set", ptys.air, "baud=9600", "network_id=7", "--config", site.path]
        with subprocess.Popen([sys.executable, *command]) as process:
            site.until(lambda: radio.active["NETID"] == 7)
            process.send_signal(signal.SIGTERM)
        site.until(lambda: not radio.in_command_mode)
        assert process.returncode != 0
        assert radio.saved == radio.active == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["baud=fast"], "is no NAME=VALUE with a whole number"),
        (["baud=9600", "baud=57600"], "baud is given twice"),
        (["radio"], "say what to change"),
        (["packetsize=24"], "did you mean packet_size?"),
        (["/no/such/radio", "baud=9600"], "there is no such device"),
    ],
)
def test_a_mistake_gets_one_line_and_the_radio_is_not_touched(site, mavsec, words, message):
    status, output = mavsec("radio", "set", *words)
    assert (status, len(output.splitlines())) == (1, 1) and message in output
    assert site.ptys.radios.ground.counters.line_bytes == 0
