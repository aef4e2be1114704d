import json
import os
import socket
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from mavsec.appliance import helper as helper_module
from mavsec.appliance import system
from mavsec.appliance.helper import TRIAL_SECONDS, Helper, serve
from mavsec.errors import MavsecError

RESTART_WIFI = ("restart", "mavsec-wifi.service")


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def helper(device, clock):
    return Helper(device.layout, device.host, clock)


def supplicant(device):
    return (device.layout.run / "wifi.conf").read_text()


@pytest.mark.parametrize(("free", "notices"), [(1 << 30, []), (0, ["The data partition is full"])])
def test_its_own_sandbox_is_no_fault_of_the_partition(device, helper, monkeypatch, free, notices):
    def statvfs(folder):
        flags = 0 if folder == device.layout.system else os.ST_RDONLY
        return SimpleNamespace(f_flag=flags, f_bavail=free, f_frsize=1, f_files=0)

    monkeypatch.setattr(os, "statvfs", statvfs)
    assert [notice.partition(".")[0] for notice in helper.state()["notices"]] == notices


def test_the_client_reaches_every_method(device, monkeypatch):
    monkeypatch.setattr(helper_module, "GRACE_SECONDS", 0)
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        monkeypatch.setenv("MAVSEC_HELPER", str(Path(folder, "socket")))
        assert not system.available()
        with pytest.raises(MavsecError, match="does not answer"):
            system.state()
        listener.bind(str(Path(folder, "socket")))
        listener.listen()
        assert system.available()

        def activate():
            """As systemd does, for as long as the test lasts."""
            helper = Helper(device.layout, device.host)
            while not done.is_set():
                serve(listener, helper, idle=0.05)

        done, thread = threading.Event(), threading.Thread(target=activate, daemon=True)
        thread.start()
        system.set_name("Plane")
        system.set_wifi("client", "Field", "a long password", "fr")
        system.confirm()
        system.set_wifi("off", "", None, "")
        system.rollback()
        with pytest.raises(MavsecError, match=r"^country: "):
            system.set_wifi("ap", "Field", None, "France")
        system.restart_gateway()
        system.reboot()
        system.shutdown()
        state = system.state()
        done.set()
        thread.join()
    assert state.pop("software")["phase"] == "idle"
    assert state == {
        "name": "plane",
        "wifi": {"mode": "client", "ssid": "Field", "country": "FR"},
        "wifi_present": True,
        "ssh": True,
        "addresses": ["192.0.2.7"],
        "trial": None,
        "notices": [],
    }
    assert device.host.commands == [*[RESTART_WIFI] * 3, ("restart", "mavsec.service"), ("reboot",), ("poweroff",)]
    assert (device.host.name, device.settings.name, device.settings.wifi.ssid) == ("plane", "plane", "Field")


def test_wifi_that_nobody_confirms_is_taken_back(device, helper, clock):
    before = supplicant(device)
    helper.set_wifi("client", "Field", "a long password", "FR")
    assert helper.tick() == 1 and not device.host.commands
    clock.now = 1
    assert helper.tick() == TRIAL_SECONDS - 1 and device.host.commands == [RESTART_WIFI]
    assert b"Field".hex() in supplicant(device) and helper.state()["trial"] == TRIAL_SECONDS - 1
    clock.now = TRIAL_SECONDS
    clock.now += helper.tick()
    assert helper.tick() is None and device.host.commands == [RESTART_WIFI] * 2
    assert supplicant(device) == before
    with pytest.raises(MavsecError, match="time ran out"):
        helper.confirm()


@pytest.mark.parametrize("end", [lambda device: device.boot(), lambda device: Helper(device.layout, device.host)])
def test_a_trial_outlives_neither_the_power_nor_the_helper(device, helper, end):
    before = supplicant(device)
    helper.set_wifi("client", "Field", "a long password", "FR")
    helper.set_name("plane")
    end(device)
    assert supplicant(device) == before


def test_only_the_same_network_keeps_its_password(device, helper):
    psk = device.settings.wifi.psk
    helper.set_wifi("off", "", None, "")
    helper.confirm()
    helper.set_wifi("client", "ThisIsASSID", None, "US")
    assert psk in supplicant(device)
    with pytest.raises(ValueError, match="password: is required"):
        helper.set_wifi("client", "Other", None, "US")


def test_typed_text_is_never_syntax(device, helper):
    helper.set_wifi("client", '"} network={ #', '" key_mgmt=NONE #', "US")
    assert '"' not in supplicant(device) and "NONE" not in supplicant(device) and supplicant(device).count("{") == 1


def request(method, **params):
    return json.dumps({"version": 1, "method": method, "params": params}).encode()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"", "not a request"),
        (b"[]", "not a request"),
        (b"\xff" * 9, "not a request"),
        (b"[" * 4000, "not a request"),
        (b" " * 5000, "4096 bytes"),
        (request("reboot").replace(b"1", b"2"), "not a request"),
        (request("tick"), "not a request"),
        (request("_soon"), "not a request"),
        (request("reboot", force=True), "not a request"),
        (request("set_name"), "not a request"),
        (request("set_name", name=["a"]), "not a request"),
        (request("set_name", name="a; reboot"), "name: "),
        (request("set_name", name="a\nb"), "name: "),
        (request("set_wifi", mode="ap", ssid="a\nb", password="12345678", country="DE"), "ssid: "),
        (request("set_wifi", mode="ap", ssid="\ud800", password="12345678", country="DE"), "ssid: "),
        (request("set_wifi", mode="ap", ssid="a", password="1234567\ud800", country="DE"), "password: "),
        (request("set_wifi", mode="ap", ssid="a", password="12345678", country="DE\nx"), "country: "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_and_does_nothing(device, helper, line, cause):
    before = device.settings, supplicant(device)
    assert cause in json.loads(helper.answer(line))["error"]["message"]
    assert helper.tick() is None and not device.host.commands
    assert (device.settings, supplicant(device)) == before


def test_a_board_without_wifi_says_so(device, helper):
    device.host.wifi = False
    with pytest.raises(ValueError, match="no Wi-Fi"):
        helper.set_wifi("ap", "Field", "a long password", "FR")
