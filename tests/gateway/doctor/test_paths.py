"""Several paths, several vehicles and loops, as each view shows them."""

import copy

import pytest

from mavsec import doctor
from mavsec.cli.status_view import describe
from mavsec.web import metrics
from mavsec.web.monitor import Point, Snapshot
from mavsec.web.views.dashboard import link_state, render_parts

GONE = {"state": "stalled", "hears_peer": False}
NEVER_CAME = {"state": "searching", "peer": None, "silence": None, "hears_peer": False}


@pytest.fixture
def seen(site):
    """Takes a name and a link's changes for each radio."""
    site.station()
    site.far_end()
    site.start()
    good = site.until(lambda: doctor.preflight(site.config, [status := site.status()]).fit and status)

    def seen(armed_on=None, **links):
        status, (radio,) = copy.deepcopy(good) | {"radios": []}, good["radios"]
        for name, change in links.items():
            device, _, vehicle = name.partition("_")
            peer = radio["link"]["peer"] | ({"name": vehicle, "id": hash(vehicle)} if vehicle else {})
            own = {"name": name, "device": device, "vehicle": vehicle or None}
            status["radios"].append(radio | own | {"link": radio["link"] | {"peer": peer} | change})
        if armed_on:
            status["vehicles"].append(status["vehicles"][0] | {"system": 2, "via": armed_on, "armed": True, "age": 9})
        history = {radio["name"]: [Point.of(radio["link"], 0)] for radio in status["radios"]}
        return Snapshot(0, status, doctor.preflight(site.config, [status]), history=history)

    return seen


def codes(snapshot):
    return snapshot.fit, [finding.code for finding in snapshot.verdict.findings]


def test_a_lost_path_grounds_the_vehicle_and_is_not_shown_as_a_lost_link(seen):
    both = seen(sik={"paths": 2}, lte={"paths": 2, "standby": True})
    assert (codes(both), link_state(both)) == ((True, []), ("ok", "Link up"))
    assert "one of 2 to this peer, on standby" in describe(both.status)
    assert 'mavsec_link_standby{radio="lte"} 1' in metrics.render(both)
    assert "lte</span>: Standby" in render_parts(both).details

    one = seen(sik=GONE, lte={})
    assert (codes(one), link_state(one)) == ((False, ["stalled"]), ("warning", "1 of 2 paths up"))
    assert "lte carries on alone" in one.verdict.findings[0].cause
    assert link_state(seen(sik=GONE, lte=GONE)) == ("broken", "Link down")


def test_a_vehicle_that_is_switched_off_grounds_no_other_but_one_that_was_armed_does(seen):
    some = seen(srf_hawk={}, srf_owl=NEVER_CAME, srf_kite=GONE)
    assert (codes(some), link_state(some)) == ((True, ["absent_vehicle"]), ("ok", "Link up"))
    assert some.verdict.findings[0].cause == "no link with kite, owl"
    assert "owl</span>: Absent" in render_parts(some).details

    lost = seen("srf_kite", srf_hawk={}, srf_kite=GONE)
    assert (codes(lost), link_state(lost)) == ((False, ["stalled", "lost_vehicle"]), ("broken", "1 of 2 links up"))
    assert codes(seen(srf_hawk=NEVER_CAME, srf_owl=NEVER_CAME)) == (False, ["silent_radio"])
    taken = {"warning": {"cause": "system_taken", "text": "owl sends as system 1, as hawk does: give it its own"}}
    assert codes(seen(srf_hawk={}, srf_owl=taken)) == (False, ["system_taken"])


def test_a_station_that_sends_back_what_it_gets_is_named(site):
    site.station()
    site.far_end()
    site.start().finds()
    site.socket.setblocking(False)

    def echo():
        try:
            site.send(site.socket.recv(2000))
        except BlockingIOError:
            return

    site.every(0.02, echo)
    assert site.finds("loop").subject == f"udpin:127.0.0.1:{site.port}"
