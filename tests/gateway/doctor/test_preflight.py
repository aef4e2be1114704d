import copy
import json
import random
import re
import signal

import pytest

from mavsec import doctor
from mavsec.operations.config_file import ConfigFile
from mavsec.web.monitor import Monitor


@pytest.fixture
def flying(site):
    site.station()
    site.far_end()
    site.start().finds()
    site.until(lambda: doctor.preflight(site.config, [site.status()]).fit)
    return site


def test_a_sound_link_is_fit_and_a_cut_one_is_not(flying, mavsec):
    output = flying.until(lambda: (result := mavsec("preflight", "--seconds", 1))[0] == 0 and result[1])
    assert "ok       round trip" in output and output.endswith("The link is fit to fly.\n")
    flying.until(lambda: (result := mavsec("doctor"))[0] == 0 and result[1].startswith("Nothing is wrong"))
    with flying.ptys.control() as radios:
        radios.outage(1000)
    status, output = mavsec("preflight", "--seconds", 4, "--json")
    failed = {(margin["name"], margin["subject"]) for margin in json.loads(output)["margins"] if not margin["ok"]}
    assert status == 1 and ("longest silence", "autopilot") in failed
    flying.finds("stalled")
    status, output = mavsec("doctor", "--wait", 0)
    assert status == 1 and output.startswith("fault    radio: the peer has stopped answering [stalled]\n")


SPOIL = {
    ("time not up", "radio"): lambda s: s["radios"][0]["link"].update(state="stalled"),
    ("reconnections", "radio"): lambda s: s["radios"][0]["link"].update(handshakes=0),
    ("round trip", "radio"): lambda s: s["radios"][0]["link"].update(round_trip=1.1),
    ("queue delay", "radio"): lambda s: s["radios"][0]["link"].update(queue_delay=1.1),
    ("load", "radio"): lambda s: s["radios"][0]["link"].update(utilisation=1.9),
    ("load, far end", "radio"): lambda s: s["radios"][0]["link"].update(far_utilisation=1.9),
    ("loss, sent", "radio"): lambda s: s["radios"][0]["link"]["sent"].update(loss=0.6),
    ("loss, received", "radio"): lambda s: s["radios"][0]["link"]["received"].update(loss=0.6),
    ("longest silence", "autopilot"): lambda s: s["vehicles"][0].update(age=3.1),
    ("longest silence", "ground station"): lambda s: s["endpoints"][0].update(seen=[]),
}


@pytest.fixture
def good(flying):
    return flying.until(lambda: doctor.preflight(flying.config, [status := flying.status()]).fit and status)


def test_each_margin_alone_makes_a_link_unfit_even_if_it_has_recovered(flying, good):
    assert {(each.name, each.subject) for each in doctor.preflight(flying.config, [good]).margins} == set(SPOIL)
    for margin, change in SPOIL.items():
        bad = copy.deepcopy(good)
        change(bad)
        verdict = doctor.preflight(flying.config, [bad, good])
        assert (verdict.fit, [(each.name, each.subject) for each in verdict.margins if not each.ok]) == (
            False,
            [margin],
        )


def test_a_link_is_unfit_exactly_if_a_finding_says_why(flying, good):
    rng, config, verdicts = random.Random(1), flying.config, set()
    for _ in range(300):
        statuses = [copy.deepcopy(good) | {"uptime": second} for second in range(rng.randint(1, 10))]
        for change in rng.sample(list(SPOIL.values()), rng.randint(0, 2)):
            for status in statuses[rng.randrange(len(statuses)) :][: rng.randint(1, 10)]:
                change(status)
        verdict = doctor.preflight(config, statuses)
        reasons = [each for each in verdict.findings if each.level == "fault" or each.code == "settling"]
        assert verdict.fit == (not reasons), verdict
        verdicts.add(verdict.fit)
    assert verdicts == {True, False}


def test_each_kind_of_delay_and_of_outage_has_its_own_finding(flying, good):
    def found(*links):
        statuses = [copy.deepcopy(good) | {"uptime": second} for second in range(len(links))]
        for status, link in zip(statuses, links, strict=True):
            status["radios"][0]["link"] |= link
        return [each.code for each in doctor.preflight(flying.config, statuses).findings]

    assert found({}, {"round_trip": 1.5}) == ["slow"]
    assert found({}, {"queue_delay": 1.5}) == ["backlog"]
    assert found({"round_trip": 1.5}, {}) == found({"state": "stalled"}, {}) == ["settling"]
    assert found({"state": "stalled"}, {}, {"state": "stalled"}, {}) == ["unsteady"]


def test_the_vehicles_own_state_counts(flying, good):
    def judged(*changes):
        vehicles = [good["vehicles"][0] | {"system": number} | each for number, each in enumerate(changes, 1)]
        verdict = doctor.preflight(flying.config, [good | {"vehicles": vehicles}])
        return verdict.fit, [(each.code, each.subject) for each in verdict.findings]

    assert judged({"battery_percent": 20, "battery_age": 9}) == (True, [])
    assert judged({"battery_percent": 19}) == (True, [("low_battery", "vehicle 1")])
    assert judged({"battery_percent": 2}) == (False, [("low_battery", "vehicle 1")])
    assert judged({"battery_percent": 80, "battery_age": 11}) == (True, [("old_battery", "vehicle 1")])
    assert judged({}, {"armed": True, "age": 4}) == (False, [("lost_vehicle", "vehicle 2")])
    assert judged({}, {"armed": False, "age": 4}) == (False, [("gone_vehicle", "vehicle 2")])


def test_a_frozen_gateway_is_not_taken_for_a_stopped_one(site, mavsec, monkeypatch):
    monkeypatch.setattr("mavsec.cli.commands._findings._PATIENCE", 0.2)
    site.start().process.send_signal(signal.SIGSTOP)
    for command in ("doctor", "preflight"):
        status, output = mavsec(command)
        assert status == 1 and "Restart it" in output and re.findall(r"\[(\w+)\]", output) == ["not_answering"]


def test_a_mistake_in_the_settings_is_named_with_its_line(site):
    site.path.write_text("version = 1\n\ncolour = 1\n")
    (monitor := Monitor(ConfigFile(site.path))).sample()
    finding = monitor.snapshot.verdict.findings[0]
    assert finding.code == "bad_settings" and finding.cause.startswith("line 3: colour")


def test_without_a_gateway_nothing_is_fit(mavsec):
    status, output = mavsec("preflight")
    assert status == 1 and "[not_running]" in output and output.endswith("NOT fit to fly.\n")


def test_a_plain_router_has_no_link_to_fly_on(site):
    site.path.write_text(f'[[endpoint]]\nurl = "udpin:127.0.0.1:{site.port}"')
    site.station()
    site.every(0.5, site.heartbeats(site.send, kind=2))
    site.start().finds()
    verdict = doctor.preflight(site.config, [site.status()])
    assert (verdict.fit, [finding.code for finding in verdict.findings]) == (False, ["no_radio"])


@pytest.mark.parametrize(("phase", "told"), [("installing", True), ("trial", True), ("idle", False)])
def test_an_appliance_that_may_restart_for_an_update_says_so(mavsec, monkeypatch, phase, told):
    monkeypatch.setattr("mavsec.appliance.system.available", lambda: True)
    monkeypatch.setattr("mavsec.appliance.system.state", lambda: {"software": {"phase": phase}})
    assert ("updating" in re.findall(r"\[(\w+)\]", mavsec("preflight")[1])) == told
