"""Several vehicles on one radio, from the wizard's tick to a row for each."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from mavsec.config import load_config
from mavsec.radios import MODELS
from rfbench.demo import Host, Rig, flock, free_port
from rfbench.sim import RadioNet
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.browser.pilot import SMALL_PHONE, in_full
from tests.gateway.web.support import process, served, until


@in_full
def test_the_wizard_shares_a_radio_and_the_dashboard_has_a_row_for_each_vehicle(tmp_path, visit):
    net = RadioNet(["hawk", "owl"], "srf", MODELS["srf"].profile(115_200))
    with ExitStack() as stack:
        ground, *airs = flock.start_gateways(stack, net, tmp_path, {"radio": {"name": "srf"}})
        for system, air in enumerate(airs, 1):
            stack.enter_context(Host(Vehicle(rate=300, system=system, seed=system), air.address))
        stack.enter_context(Host(Station(), ground.address))
        pilot = visit(stack.enter_context(served(ground.config))).open("/setup")
        expect(pilot.tab.locator("#state")).to_contain_text("Armed")
        for _ in range(3):
            pilot.press("Next")
        pilot.tick("Several share this radio at once")
        pilot.press("Save and test")
        pilot.answer("A vehicle is armed", "Force it")
        until(lambda: load_config(ground.config).radio[0].shared)
        assert load_config(ground.config).tlog.per_vehicle
        pilot.inspect("wizard-vehicles")

        rows = pilot.open().tab.locator("#links tbody tr")
        expect(rows).to_contain_text(["hawk (system 1): Up", "owl (system 2): Up"])
        pilot.inspect("vehicles")
        airs[1].kill()
        pilot.verdict_is("Not fit to fly")
        expect(pilot.tab.locator(".verdict")).to_contain_text("owl")
        expect(rows.first).to_contain_text("hawk (system 1): Up")
        expect(rows.last).not_to_contain_text("Up")
        pilot.inspect("vehicle-lost")
        pilot.press("Dismiss owl (system 2)")
        pilot.answer("may still be flying", "Force it")
        expect(pilot.tab.locator(".vehicle")).to_have_count(1)


@in_full
def test_five_vehicles_have_a_bench_run_each_and_one_cause_when_the_radio_goes(tmp_path, visit, monkeypatch):
    ptys, make = [], flock.Ptys
    monkeypatch.setattr(flock, "Ptys", lambda *args: ptys.append(make(*args)) or ptys[0])
    net = RadioNet(["hawk", "kite", "lark", "owl", "wren"], "srf", MODELS["srf"].profile(115_200))
    with ExitStack() as stack:
        ground, *airs = flock.start_gateways(stack, net, tmp_path, {"radio": {"name": "srf", "shared": True}})
        for system, air in enumerate(airs, 1):
            stack.enter_context(Host(Vehicle(rate=150, system=system, seed=system), air.address))
        stack.enter_context(Host(Station(), ground.address))
        pilot = visit(stack.enter_context(served(ground.config))).open("/tools")
        expect(pilot.field("Link").locator("option", has_text="(system")).to_have_count(5)
        pilot.pick("Link", "owl (system 4), over srf")
        pilot.type("Seconds", "5")
        pilot.press("Start a bench run")
        pilot.answer("is armed", "Force it")
        pilot.sees(re.compile(r"With owl \(system 4\), over srf, begun at \d+:\d\d"))
        pilot.sees("B/s of telemetry")

        pilot.tab.set_viewport_size(SMALL_PHONE)
        pilot.open()
        ptys[0].unplug("ground")
        cause = pilot.tab.locator(".findings li", has_text="no_device")
        expect(cause).to_have_count(1)
        pilot.sees("are lost")
        pilot.picture("five-unplugged")
        expect(cause.locator("strong")).to_have_text("fault: srf:")
        expect(cause.locator("strong")).to_be_in_viewport(ratio=1)
        assert not re.search(r"[Vv]ehicle \d|srf/", pilot.tab.locator("#dashboard, #links").first.inner_text())


@in_full
@pytest.mark.parametrize("standby", [False, True], ids=["two paths", "standby"])
def test_a_bench_run_over_several_paths(tmp_path, visit, standby):
    with Rig(folder=tmp_path, ground={"radio": {"name": "radio"}}) as rig, served(rig.ground.config) as page:
        address = f"127.0.0.1:{free_port()}"
        with process("mavsec", "add-path", address, "-c", rig.ground.config, *["--standby"] * standby) as command:
            assert command.wait() == 0
        with Host(Vehicle(rate=600, flying=False), rig.air.address):
            until(lambda: [radio["link"]["state"] for radio in page.status()["radios"]] == ["up", "up"])
            until(lambda: sum(radio["link"]["received"]["frame_rate"] for radio in page.status()["radios"]) > 300)
            for name in ("radio", "lte"):
                page.ok("POST", "/api/bench", radio=name, seconds=5)
                until(lambda: not page.ok("GET", "/api/bench")["running"])
                bench = visit(page).open("/tools").tab.locator("#bench")
                expect(bench).to_contain_text(f"With air (system 1), over radio{'' if standby else ' and lte'}, begun")
                assert "B/s of telemetry" in bench.inner_text()
