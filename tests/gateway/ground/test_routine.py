"""The daily routine, with real gateways. The list of USB ports is the test's own."""

import socket
import webbrowser
from contextlib import ExitStack, closing

import httpx
import psutil
import pytest

from mavsec import keys
from mavsec.cli.ground_view import view
from mavsec.config.address import host_and_port
from mavsec.ground import settings
from mavsec.ground.routine import Routine
from mavsec.radios.setup import scan
from mavsec.system import ports
from rfbench.sim import PtyRadios, RadioPair
from tests.gateway.frames import Voice
from tests.gateway.parties import HOST, both_ways, free_port, until
from tests.gateway.web.support import PASSWORD


@pytest.fixture
def usb(monkeypatch):
    plugged = []
    monkeypatch.setattr(scan, "serial_ports", lambda usb_only: [str(path) for path in plugged if path.exists()])
    return plugged


@pytest.fixture
def station(world):
    return world.udp()


def laptop(world, station, page=False):
    web = f'[web]\nenabled = {str(page).lower()}\nlisten = "{HOST}:{free_port()}"\n'
    (path := world.folder / "laptop.toml").write_text(f'[[endpoint]]\nurl = "udpout:{HOST}:{station.port}"\n{web}')
    return settings.begin(path)


def shows(routine, *words):
    def shown():
        scene = routine.step()
        assert not any("fault" in line for line in scene.trouble), scene.trouble
        now = view(scene)
        return all(word in "\n".join([now.headline, *now.lines, now.figures]) for word in words) and scene

    return until(shown, 0.2)


def test_a_day_in_the_field(world, usb, station):
    keys.pair(world.folder)
    settings.take_key(file := laptop(world, station), world.folder)
    with PtyRadios(RadioPair("sik"), world.folder) as ptys, closing(Routine(file, None, False)) as routine:
        shows(routine, "Waiting for the radio", "Plug it into")
        with ports.Wire(str(ptys.ground), 57_600):
            usb.append(ptys.ground)
            shows(routine, "in use", 'switch off "SiK Radio"')
        shows(routine, "Waiting for the vehicle")

        autopilot, table = world.caller()
        world.start(table, node={"state": "air"}, radio=[{"device": str(ptys.air), "model": "sik", "probe": False}])
        autopilot.reach(station, Voice().autopilot)
        both_ways(autopilot, station)
        shows(routine, "Linked to air, encrypted", "air (system 1): disarmed")

        ptys.unplug("ground")
        shows(routine, "Waiting for the radio")
        ptys.replug("ground")
        usb[:] = [ptys.ground.rename(world.folder / "another-socket")]
        scene = shows(routine, "Linked")
        assert [radio.device for radio in file.read().config.radio] == [str(usb[0])]

        psutil.Process(scene.report["pid"]).kill()
        gateway = psutil.Process(until(lambda: routine.step().report, 0.2)["pid"])
        autopilot.reach(station, Voice().autopilot)
        both_ways(autopilot, station)
    assert not gateway.is_running()
    assert file.path.with_suffix(".log").read_text().endswith("stopped\n")


def test_without_a_key_the_wizard_opens_once_and_no_port_is_touched(world, usb, station, monkeypatch):
    opened, device = [], world.serial()
    usb.append(device.path)
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with closing(Routine(laptop(world, station, page=True), None, True)) as routine:
        until(lambda: shows(routine, "Not set up yet") and opened)
        shows(routine, opened[0])
        [page] = opened
        form = {"code": httpx.URL(page).params["code"], "password": PASSWORD, "again": PASSWORD}
        with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as browser:
            assert browser.post(page, data=form).url.path == "/setup"
    assert not device.frames


@pytest.mark.parametrize("fault", ["port", "key"])
def test_the_windows_address_works_with_a_taken_port_or_a_damaged_key(world, usb, station, fault):
    keys.pair(world.folder)
    settings.take_key(file := laptop(world, station, page=True), world.folder)
    tables = file.read().tables | {"radio": [{"device": str(world.folder / "radio"), "model": "sik"}]}
    file.write(file.text_for(tables).encode())
    with ExitStack() as stack:
        if fault == "port":
            stack.enter_context(socket.create_server(host_and_port(file.read().config.web.listen)))
        else:
            (file.keys_folder() / keys.store.NODE_FILE).write_text("damaged")
        page = shows(stack.enter_context(closing(Routine(file, None, False))), "Page: http").page
        form = {"code": httpx.URL(page).params["code"], "password": PASSWORD, "again": PASSWORD}
        browser = stack.enter_context(httpx.Client(trust_env=False, follow_redirects=True, timeout=60))
        assert f'value="{form["code"]}"' in browser.get(page).text
        home = browser.post(page, data=form).url
        until(lambda: ("bad_keys" if fault == "key" else "no_device") in browser.get(home).text, 0.2)
