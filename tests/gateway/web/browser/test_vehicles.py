"""Several vehicles on one radio, from the wizard's tick to a row for each."""

from contextlib import ExitStack

from playwright.sync_api import expect

from mavsec.config import load_config
from mavsec.radios import MODELS
from rfbench.demo import Host, flock
from rfbench.sim import RadioNet
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.browser.pilot import in_full
from tests.gateway.web.support import served, until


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
        expect(rows).to_contain_text(["hawk: Up", "owl: Up"])
        pilot.inspect("vehicles")
        airs[1].kill()
        pilot.verdict_is("Not fit to fly")
        expect(pilot.tab.locator(".verdict")).to_contain_text("owl")
        expect(rows.first).to_contain_text("hawk: Up")
        expect(rows.last).not_to_contain_text("owl: Up")
        pilot.inspect("vehicle-lost")
