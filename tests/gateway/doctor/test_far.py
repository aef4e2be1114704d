"""What the doctor says of the air end, and of a chip. tests/gateway/management asks a real air end."""

from mavsec.doctor import examine
from mavsec.doctor import far as findings
from mavsec.management.status import FarStatus
from mavsec.operations import far
from tests.gateway.doctor.conftest import WELL


def test_the_air_ends_health_is_judged():
    def judged(**fields):
        return [(each.code, each.level) for each in findings.check(FarStatus(**WELL | fields), epoch=1)]

    assert judged() == judged(temperature=None, undervoltage=None) == []
    assert judged(undervoltage="now", temperature=85.0) == [("undervoltage", "fault"), ("hot", "warning")]
    assert judged(undervoltage="earlier") == [("undervoltage", "warning")]
    assert judged(epoch=2, on_trial=True) == [("old_epoch", "fault"), ("on_trial", "fault")]


def test_a_silent_air_end_and_an_open_chip_are_warnings(site, monkeypatch):
    monkeypatch.setattr(far, "_FIRST_ANSWER", 0.2)
    site.far_end(answers=False)
    site.start().until(lambda: site.status()["radios"][0]["link"]["state"] == "up")
    status = site.status()
    assert [(each.code, each.level) for each in far.far_findings(site.path, status)] == [("far_unknown", "warning")]

    def chip(protection):
        found = examine(site.config, status | {"coprocessor": "ready", "coprocessor_protection": protection})
        return [(each.code, each.level) for each in found if each.subject == "coprocessor"]

    assert (chip("open"), chip("storage")) == ([("open_chip", "warning")], [])
