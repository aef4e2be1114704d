"""Faults that the doctor finds with no gateway running."""

import contextlib
import json
import os
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest
import serial

from mavsec import doctor
from mavsec.doctor.finding import Code
from mavsec.radios import MODELS, probe_once, setup
from rfbench.sim import RadioPair, VirtualPort


def found(site, **options):
    findings = {each.code: each for each in doctor.examine(site.config, None, **options)}
    assert "mavsec run" in findings.pop("not_running").cure
    return findings


def only(site, code, **options):
    findings = found(site, **options)
    assert list(findings) == [code]
    return findings[code]


@pytest.fixture
def radio_is(monkeypatch):
    """Answers commands from a radio in virtual time, since a search of every baud takes half a minute."""

    def plug(model, **settings):
        radios = RadioPair(model, MODELS[model].profile(**settings))

        def port(device):
            virtual = VirtualPort(radios.ground)
            virtual.name = device
            return contextlib.nullcontext(virtual)

        monkeypatch.setattr(setup, "SerialPort", port)
        return radios

    return plug


def test_a_sound_setup_lacks_only_the_gateway(site, mavsec):
    assert found(site, ask_radios=True) == {}
    status, output = mavsec("doctor", "--json")
    assert (status, [finding["code"] for finding in json.loads(output)]) == (1, ["not_running"])
    assert site.ptys.radios.ground.counters.line_bytes == 0  # probe = false


def test_no_device(site):
    site.ptys.unplug("ground")
    assert str(site.ptys.ground) in only(site, "no_device").cause


def test_no_permission(site):
    config = site.config
    site.ptys.ground.chmod(0)
    with contextlib.ExitStack() as stack:
        if os.geteuid() == 0:
            os.seteuid(65534)
            stack.callback(os.seteuid, 0)
        findings = {finding.code: finding for finding in doctor.examine(config, None)}
    assert "dialout" in findings["no_permission"].cure


def test_a_device_that_another_program_holds(site):
    with serial.Serial(str(site.ptys.ground), exclusive=True):
        assert "another program" in only(site, "in_use").cause


def test_a_device_that_is_no_serial_port(site):
    assert "not a serial device" in only(site.configure(device=site.path), "cannot_open").cause


def test_damaged_keys(site):
    (site.folder / "node" / "node.key").write_text("damaged")
    assert "node.key" in only(site, "bad_keys").cause


def test_a_login_prompt_on_the_uart(site):
    name = os.path.realpath(site.ptys.ground).removeprefix("/dev/")
    command = ["/sbin/agetty", "-c", "input()", "--keep-baud", name, "vt220"]
    environment = os.environ | {"PYTHONHOME": sys.base_prefix}
    with subprocess.Popen(command, executable=sys.executable, stdin=subprocess.PIPE, env=environment) as getty:
        site.until(lambda: found(site))
        assert f"serial-getty@{name}" in only(site, "console").cure
        getty.communicate(b"\n")
    assert found(site) == {}


def test_the_kernels_console_on_the_uart(site, tmp_path):
    name = os.path.realpath(site.ptys.ground).removeprefix("/dev/")
    (tmp_path / "consoles").write_text(f"tty1     -WU (EC p  )    4:1\n{name}  -W- (E  p a)  204:64\n")
    assert f"console={name}" in only(site, "console", proc=tmp_path).cure


def test_the_radio_is_asked_for_its_baud_and_model(site, radio_is):
    site.configure(probe=True)
    radio_is("srf")
    assert only(site, "wrong_baud", ask_radios=True).cure == "set baud = 9600"
    radio_is("sik")
    assert only(site, "wrong_setting", ask_radios=True).cure == 'set model = "sik"'
    radio_is("e32")
    assert "TX and RX" in only(site, "silent_radio", ask_radios=True).cure


def test_an_omitted_setting_is_wrong_only_once_a_probe_has_missed_it(site, radio_is):
    site.configure(probe=True, baud=None, packet_size=12)
    radio_is("srf", baud=19_200)
    assert found(site, ask_radios=True) == {}
    probe_once(site.folder / "node", str(site.ptys.ground), "srf")
    assert "mavsec radio show" in only(site, "wrong_baud", ask_radios=True).cure


def test_a_radio_that_carries_an_armed_vehicle_is_not_asked(site, radio_is):
    radios = radio_is("sik")
    radios.clock.every(1, site.heartbeats(radios.air.write, kind=2, armed=True))
    assert "armed" in only(site.configure(probe=True), "plain_mavlink", ask_radios=True).cause
    assert radios.ground.counters.line_bytes == 0


def test_a_setting_that_differs_from_the_last_probe(site, radio_is):
    radio_is("srf")
    probe_once(site.folder / "node", str(site.ptys.ground), "srf")
    assert found(site.configure(baud=None, region="unlimited")) == {}
    assert (
        "set packet_size = 12"
        in only(site.configure(baud=None, region="unlimited", packet_size=48), "wrong_setting").cure
    )


def test_a_duty_cycle_that_telemetry_cannot_fit(site):
    assert found(site.configure(duty_cycle_percent=10)) == {}
    assert "1% leaves 150 bytes a second" in only(site.configure(region="eu868"), "duty_cycle").cause


def test_an_endpoint_open_to_the_network(site):
    endpoint = '[[endpoint]]\nurl = "udpin:0.0.0.0:14550"\n'
    assert only(site.configure(endpoint), "open_endpoint").subject == "udpin:0.0.0.0:14550"
    assert found(site.configure(endpoint + "read_only = true")) == {}


def test_every_finding_has_a_test_and_a_place_in_the_manual():
    here = Path(__file__).parent
    tests = "".join(path.read_text() for path in here.glob("test_*.py"))
    manual = (here.parents[2] / "docs/reference/troubleshooting.md").read_text()
    codes = set(typing.get_args(Code))
    assert codes - set(re.findall(r'"(\w+)"', tests)) == set()
    assert codes - set(re.findall(r"(?m)^### (\w+)$", manual)) == set()
