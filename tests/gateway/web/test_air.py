"""When the page spends air time on a question, and how long it believes the answer."""

import shutil
from types import SimpleNamespace

import pytest

from mavsec.control import ControlError
from mavsec.management.status import FarLog, FarStatus
from mavsec.operations.far import FarEnd
from mavsec.web.air.logs import FetchedLogs
from mavsec.web.air.watch import AirWatch
from mavsec.web.refusals import Refusal

WELL = {"name": "air", "version": "1", "uptime": 1, "epoch": 1, "serial": 1, "armed": False, "temperature": 40}
WELL |= {"undervoltage": "no", "on_trial": False, "ports": [], "findings": [], "events": []}
ARMED = [{"system": 1, "peer": 7, "lost": False, "peers": [7], "radios": ["radio"]}]
LOG = FarLog(name="000001-20260101-000000.tlog", size=5_000_000)


@pytest.fixture
def ground(config, monkeypatch):
    link = {"state": "up", "peer": {"id": 7, "name": "air"}, "handshakes": 1, "round_trip": 0.1}
    radio = {"device": "radio", "line_capacity": 5760, "duty_cycle": None, "link": link}
    status = {"pid": 1, "guards": [], "node": {"role": "ground", "epoch": 1}, "radios": [radio]}
    ground = SimpleNamespace(now=0, questions=0, says=dict(WELL), status=status, radio=radio)
    watch = AirWatch(config, lambda: ground.now)

    def answer(end, events):
        ground.questions += 1
        if not ground.says:
            raise ControlError("no_answer", "it is silent; wait")
        return FarStatus(**ground.says)

    def run(seconds, looking=True):
        """Returns the count of questions, the findings, and whether the air end counts as checked."""
        ground.questions = 0
        for _ in range(seconds):
            ground.now += 1
            if looking:
                watch.want()
            watch.follow(status)
        return ground.questions, [each.code for each in watch.findings(status)], not watch.unchecked(status)

    monkeypatch.setattr(FarEnd, "status", answer)
    monkeypatch.setattr(FarEnd, "require_answer", lambda end, seconds: None)
    ground.run = run
    return ground


def test_it_asks_only_while_someone_looks_and_nothing_is_armed(ground):
    assert ground.run(60, looking=False) == (0, [], False)
    assert ground.run(60) == (6, [], True)
    ground.status["guards"] = ARMED
    assert ground.run(60) == (0, [], False)


def test_it_asks_less_often_on_a_radio_with_a_duty_cycle(ground):
    ground.radio["duty_cycle"] = 0.01
    assert ground.run(800) == (1, [], True)


def test_a_fault_holds_until_the_air_end_takes_it_back(ground):
    ground.says["undervoltage"] = "now"
    ground.run(1)
    ground.status["guards"], ground.says = ARMED, None
    assert ground.run(60) == (6, ["undervoltage"], True)
    ground.says = WELL
    assert ground.run(11, looking=False) == (1, [], True)


def test_an_answer_does_not_vouch_for_the_next_session(ground):
    ground.run(1)
    ground.radio["link"]["handshakes"] += 1
    ground.says = None
    assert ground.run(1) == (1, ["far_unknown"], False)


def test_a_fetch_never_fills_the_disk_and_a_download_never_follows_a_link(tmp_path, monkeypatch):
    logs = FetchedLogs(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=80_000_000))
    (folder := logs.folder_for(7, LOG)).mkdir(parents=True)
    with pytest.raises(Refusal, match="8 MB more room"):
        logs.folder_for(7, LOG.model_copy(update={"size": 20_000_000}))
    (secret := tmp_path / "node.key").touch()
    (folder / LOG.name).symlink_to(secret)
    for name in (LOG.name, "../../node.key"):
        with pytest.raises(Refusal, match="no such log"):
            logs.path(7, name)
