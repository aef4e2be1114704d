from playwright.sync_api import expect

from rfbench.demo import Host
from rfbench.vehicle import Station, Vehicle
from tests.gateway.rtk.casters import PASSWORD, USER, caster
from tests.gateway.web.browser.pilot import in_full


@in_full
def test_a_surveyor_picks_the_nearest_base_and_sees_the_fix(visit, live, rig):
    with caster(period=1) as server, Host(Vehicle(rate=800), rig.air.address), Host(Station(), rig.ground.address):
        pilot = visit(live).open("/tools")
        pilot.unfold("Find a mount point")
        pilot.type("Caster", server.url)
        pilot.press("List its mount points")
        expect(pilot.tab.locator("#rtk-mounts li").first).to_contain_text("<b>Zug</b>")
        pilot.press("NEAR")
        pilot.type("Caster's user name", USER)
        pilot.type("Caster's password", "wrong")
        pilot.press("Save the source")
        expect(pilot.tab.locator("#corrections")).to_contain_text("refuses the user name or the password")
        pilot.type("Caster's password", PASSWORD)
        pilot.press("Save the source")
        expect(pilot.tab.locator("#corrections")).to_contain_text("RTK fixed")
        pilot.inspect("rtk")
        expect(pilot.open("/").tab.locator(".vehicle")).to_contain_text("s old")
        pilot.inspect("rtk-dashboard")
