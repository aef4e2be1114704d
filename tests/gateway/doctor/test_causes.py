"""The true cause, where a serial radio's usual ones do not apply."""

from dataclasses import replace

import pytest

from mavsec import doctor
from mavsec.config import load_config
from mavsec.radios import probe, setup
from rfbench.sim import RadioPair, VirtualPort
from tests.gateway.parties import until


def test_a_dead_network_path_is_blamed_on_the_network(link):
    pair = link()
    pair.ground.stop()

    def finding(daemon, code):
        found = doctor.examine(load_config(daemon.config), daemon.status())
        return next((each for each in found if each.code == code), None)

    stalled = until(lambda: finding(pair.air, "stalled"), 0.2)
    pair.air.stop()
    caller = type(pair.ground)(pair.ground.config, pair.ground.settings)
    try:
        silent = finding(caller.wait(), "silent_radio")
    finally:
        caller.stop()
    for each in (stalled, silent):
        assert "network" in each.cause and "firewalls" in each.cure
        assert not any(word in each.cure for word in ("baud", "antenna", "crossed", "power"))


@pytest.mark.parametrize(("region", "named"), [(None, True), ("unlimited", False), ("eu868", False)])
def test_a_european_band_is_named_until_a_region_is_chosen(site, region, named):
    site.configure(region=region)
    report = setup.show(VirtualPort(RadioPair("srf").ground), setup.BAUDS)
    probe.remember(site.config.node.state, replace(report, device=site.config.radio[0].device))
    found = [each for each in doctor.examine(site.config, None) if each.code == "no_region"]
    assert [("868.3 MHz" in each.cause, "1%" in each.cause, "eu868" in each.cure) for each in found] == [
        (True, True, True)
    ] * named


@pytest.mark.parametrize("harm", ["emptied", "deleted"])
def test_the_doctor_finds_that_the_settings_have_gone_under_a_running_gateway(site, mavsec, harm):
    site.start()
    site.path.write_text("") if harm == "emptied" else site.path.unlink()
    for command in ("doctor --wait 0", "preflight --seconds 1"):
        status, output = mavsec(*command.split())
        assert status == 1 and "[bad_settings]" in output
    assert mavsec("dismiss") == (0, "No vehicle has gone.\n")
