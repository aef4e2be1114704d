"""What the link has learned becomes a finding. tests/gateway/web/browser/test_link.py has more, on real links."""

import copy

import pytest

from mavsec import doctor


def signal(margin, remote_dbm=-90.0, age=0.5):
    return {"signal": {"dbm": -90.0, "remote_dbm": remote_dbm, "margin": margin, "age": age}}


def rival(cause):
    return {"warning": {"cause": cause, "text": "someone else is here: look for them"}}


@pytest.fixture
def judged(site):
    site.station()
    site.far_end()
    site.start()
    good = site.until(lambda: doctor.preflight(site.config, [status := site.status()]).fit and status)

    def judged(*changes):
        statuses = [copy.deepcopy(good) | {"uptime": second} for second in range(len(changes))]
        for status, change in zip(statuses, changes, strict=True):
            status["radios"][0]["link"] |= change
        verdict = doctor.preflight(site.config, statuses)
        judged.last = verdict.findings
        return verdict.fit, [finding.code for finding in verdict.findings]

    return judged


def test_each_sign_has_its_finding_and_only_a_twin_or_a_dead_direction_grounds_a_vehicle(judged):
    assert judged(signal(10)) == judged(signal(30), signal(2)) == (True, [])
    assert judged(signal(9), signal(8)) == (True, ["weak_signal"])
    assert judged({"slower": True, "capacity": 900.0}) == (True, ["slow_radio"])
    assert "900 B/s" in judged.last[0].cause
    assert judged({"quality": 0.6}) == judged({"remote_quality": 0.6}) == (False, ["lossy"])
    assert judged({"least_round_trip": 1.3}) == (True, [])
    assert judged({"least_round_trip": 1.7}) == (True, ["long_path"])
    assert judged({"least_round_trip": 2.7}) == (False, ["long_path"])
    assert judged(rival("twin")) == (False, ["twin"])
    for cause in ("place_held", "copied_challenge"):
        assert judged(rival(cause)) == (True, [cause])
    refused = {"state": "searching", "problem": rival("twin")["warning"]}
    assert judged(refused | rival("twin")) == (False, ["twin"])

    stalled = {"state": "stalled", "hears_peer": False}
    assert judged(stalled | {"hears_peer": True}) == (False, ["one_way"])
    for report, told in ((signal(30), True), (signal(30, None), False), (signal(30, age=4), False), ({}, False)):
        assert judged(stalled | report) == (False, ["stalled"])
        assert ("radios hear each other" in judged.last[0].cause) == told


def test_a_link_that_works_one_way(site):
    site.station()
    site.far_end()
    site.start().finds()
    with site.ptys.control() as radios:
        radios.ground.outage(1000)
    assert "nothing from this end reaches it" in site.finds("one_way").cause
