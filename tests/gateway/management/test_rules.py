"""Who may ask what, and what a refusal says."""

import random
import shutil
import zlib
from pathlib import Path

import pytest

from mavsec import keys
from mavsec.errors import MavsecError
from mavsec.management import exchange
from mavsec.management.exchange import Exchange, FarError, Message
from mavsec.management.status import FarLog
from mavsec.operations import journal
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.far import assignments
from mavsec.operations.sensors import Sensors
from tests.gateway.management.rig import rigged

CIPHER = {"cipher": "aes-256-gcm"}


def edit(rig, old, new):
    saved = ConfigFile(rig.air.path).read()
    assert old in saved.text
    return {"revision": saved.revision, "text": saved.text.replace(old, new)}


def refusal(rig, kind, **fields):
    before = rig.air.settings, rig.ground.settings
    with pytest.raises(MavsecError) as error:
        rig.ask(kind, **fields)
    rig.connect(200)
    assert (rig.air.settings, rig.ground.settings) == before
    return getattr(error.value, "reason", None), str(error.value)


def raw(rig, machine, kind, **fields):
    """A request that an honest gateway would not make. Gives the reply's fields."""
    run, answers = machine.run, []
    end = run.desk._end
    run.work.append(lambda: answers.append(end._tell(run.peers[0], kind, **fields)))
    assert rig.until(lambda: answers and answers[0].done(), 60)
    return answers[0].result().fields


def test_settings_that_break_the_link_undo_themselves(rig):
    code, text = refusal(rig, "change", **edit(rig, "57600", "9600"))
    assert code == "undone" and "did not come back" in text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"keys"', '"keys"\nmanaged = false', "[node] cannot be changed"),
        ("57600", '57600\ncipher = "aes-256-gcm"', "mavsec far both"),
        ("57600", "57600\nbuad = 1", "buad"),
        ("[node]", '[tlog]\nfolder = "../elsewhere"\n[node]', "beside the settings"),
        ("57600", "57600\n" + "a." * 3000 + "a = 1", "deep"),
    ],
    ids=["node", "cipher", "misspelt", "logs", "nested"],
)
def test_bad_settings_are_refused_by_name(rig, old, new, cause):
    assert cause in refusal(rig, "change", **edit(rig, old, new))[1]


def test_stale_settings_and_impossible_values_are_refused(rig):
    assert refusal(rig, "change", revision="0", text=rig.air.path.read_text())[0] == "conflict"
    assert "channel must be" in refusal(rig, "both", shared={"channel": 10**6})[1]
    assert "no setting 'baud'" in refusal(rig, "both", shared={"baud": 9600})[1]
    assert "cipher" in refusal(rig, "both", shared={"cipher": "none"})[1]


@pytest.mark.parametrize("knows", ["air", "ground"])
def test_while_armed_only_reading_works(rig, knows):
    getattr(rig, knows).armed = True
    assert rig.ask("settings")["text"] == rig.air.path.read_text()
    for kind, fields in (("both", {"shared": CIPHER}), ("change", edit(rig, "57600", "57600")), ("restart", {})):
        assert refusal(rig, kind, **fields)[0] == "armed"
    rig.fleet.issue("other", "air")
    keys.store.update_node(rig.ground.state, rig.fleet.update())
    rig.ground.cut(0)
    rig.wait(30)
    assert rig.air.node.serial < rig.fleet.serial
    getattr(rig, knows).armed = False
    assert rig.until(lambda: rig.air.node.serial == rig.fleet.serial, 60)


def test_arming_before_the_switch_keeps_the_link(rig):
    before, links = (rig.air.settings, rig.ground.settings), [each.run.end for each in rig.machines]
    answer = rig.start("both", shared=CIPHER)
    assert rig.until(lambda: "air has written change.json" in rig.steps, 30)
    rig.air.armed = rig.ground.armed = True
    assert rig.until(answer.done, 200) and answer.exception().reason == "undone"
    rig.connect(200)
    assert (rig.air.settings, rig.ground.settings) == before
    assert links == [each.run.end for each in rig.machines]


@pytest.mark.parametrize("load", [1000, 1600, 4000])
def test_the_air_rate_is_raised_on_a_full_link(tmp_path, monkeypatch, load):
    with rigged(tmp_path, monkeypatch, model="sik", air_rate=8000) as rig:
        rig.connect().fill(120, load)
        rig.wait(5)
        rig.ask("both", shared={"air_rate": 64_000})
        assert [each.radio.saved["AIR_SPEED"] for each in rig.machines] == [64, 64]


@pytest.mark.parametrize("kind", ["both", "restart"])
@pytest.mark.parametrize("delay", [27, None], ids=["late", "never"])
def test_without_its_go_nothing_switches_at_either_end(rig, kind, delay):
    ground, links = rig.ground.run.desk._end, [each.run.end for each in rig.machines]
    before, tell, send = (rig.air.settings, rig.ground.settings), ground._tell, rig.ground.run.sessions.send

    def held_up(peer, kind, *data, **fields):
        if kind == "go":
            rig.ground.run.sessions.send = lambda *sent: delay and rig.clock.after(delay, lambda: send(*sent))
        return tell(peer, kind, *data, **fields)

    ground._tell = held_up
    with pytest.raises(FarError, match="nothing was changed"):
        rig.ask(kind, shared=CIPHER)
    rig.wait(90)
    assert links == [each.run.end for each in rig.machines] and (rig.air.settings, rig.ground.settings) == before


def test_a_rate_that_carries_no_command_is_refused_before_a_radio_is_touched(rig):
    assert "carries no command" in refusal(rig, "both", shared={"air_rate": 1200})[1]
    assert "carries no command" in refusal(rig, "change", **edit(rig, "57600", "57600\nair_rate = 1200"))[1]
    assert not rig.radios.ground.commands and not rig.radios.air.commands


def test_a_released_journal_is_undone_at_the_next_start(rig):
    before = rig.air.path.read_text()
    rig.air.cut(0)
    rig.air.path.write_text(before + "compression = false\n")
    shutil.copy(Path(__file__).with_name("released") / "change.json", rig.air.state)
    rig.connect()
    assert rig.air.path.read_text() == before and journal.load(rig.air.state).kept == {7: "fedcba9876543210"}


def test_the_air_end_can_switch_it_off(rig):
    rig.air.path.write_text(edit(rig, '"keys"', '"keys"\nmanaged = false')["text"])
    rig.air.cut(0)
    rig.connect()
    assert refusal(rig, "settings")[0] == refusal(rig, "both", shared=CIPHER)[0] == "off"
    rig.fleet.new_epoch()
    rig.ground.update(rig.fleet.update())
    rig.wait(40)
    assert rig.air.node.epoch < rig.fleet.epoch and rig.ground.link.problem.kind == "old_epoch"


def test_a_vehicle_can_ask_nothing_of_a_ground(rig):
    assert refusal(rig, "settings", by=rig.air)[0] == "permission"
    for kind in ("status", "settings", "try", "update", "restart", "read"):
        with pytest.raises(FarError, match="takes no orders"):
            raw(rig, rig.air, kind, id="1", shared=CIPHER)


def test_an_updates_session_opens_nothing_else(rig):
    rig.fleet.new_epoch()
    rig.air.run.desk._host.take_update = lambda update: False
    rig.ground.update(rig.fleet.update())
    assert rig.until(lambda: all(each.run.peers and each.run.peers[0].update_only for each in rig.machines), 60)
    for kind in ("status", "settings", "try", "restart", "read"):
        with pytest.raises(FarError, match="only the fleet's update"):
            raw(rig, rig.ground, kind)
    with pytest.raises(FarError, match="link is down"):
        rig.ask("settings")


def test_only_the_fleets_own_update_is_taken_and_only_its_own_logs_are_read(rig):
    other = keys.Fleet.create()
    other.issue_pair()
    run, update = rig.ground.run, other.update()
    answers = []
    about = {"size": len(update), "digest": "0", "offset": 0}
    run.work.append(lambda: answers.append(run.desk._end._tell(run.peers[0], "update", update, **about)))
    assert rig.until(lambda: answers and answers[0].done(), 60) and "is from fleet" in str(answers[0].exception())
    rig.air.path.write_text(edit(rig, "[node]", '[tlog]\nfolder = "keys"\n[node]')["text"])
    rig.air.cut(0)
    rig.connect()
    assert rig.ask("logs") == {"logs": []}
    for name in ("node.key", "../keys/node.key"):
        assert "has no log" in refusal(rig, "read", name=name, offset=0, size=100)[1]
    with pytest.raises(ValueError, match="pattern"):
        FarLog(name="../000001-20260101-000000.tlog", size=1)


def test_a_revocation_is_handed_over_though_the_vehicle_has_counted_more_changes_elsewhere(rig):
    rig.fleet.issue("stolen", "ground", ["air"])
    elsewhere = keys.Fleet.from_bytes(rig.fleet.to_bytes())
    for name in ("one", "two"):
        elsewhere.issue(name, "air")
    rig.air.update(elsewhere.update())
    assert rig.until(lambda: len(rig.air.node.peers) == 2, 10)
    rig.fleet.revoke("stolen")
    rig.ground.update(rig.fleet.update())
    assert rig.until(lambda: list(rig.air.node.peer_names.values()) == ["ground"], 60)


def test_a_new_ground_brings_the_update_that_names_it(rig):
    """The old ground was lost, so the vehicle is behind, and has never heard of this one."""
    rig.fleet.revoke("ground")
    rig.fleet.new_epoch()
    keys.save_node(rig.ground.state, rig.fleet.issue("van", "ground", ["air"]), overwrite=True)
    rig.ground.cut(0)
    rig.connect()
    assert rig.air.node.revoked and rig.air.node.peer_names == {rig.ground.node.certificate.node_id: "van"}


def test_a_change_and_an_update_cross_a_lossy_link(tmp_path, monkeypatch):
    with rigged(tmp_path, monkeypatch, loss=0.05) as rig:
        rig.connect().ask("both", shared={**CIPHER, "channel": 2})
        assert rig.connect().air.link.cipher == "aes-256-gcm" and rig.air.settings[1] == rig.ground.settings[1]
        for number in range(20):
            rig.fleet.issue(f"vehicle {number}", "air", ["ground"])
        rig.fleet.new_epoch()
        rig.ground.update(rig.fleet.update())
        assert rig.until(lambda: rig.air.node.epoch == rig.fleet.epoch and rig.carries_frames(), 200)


def test_requests_that_were_answered_do_not_lengthen_the_wait_for_the_next():
    asking = Exchange(lambda message: answering.receive(message, 0), None)
    answering = Exchange((replies := []).append, lambda request: Message())
    for _ in range(100):
        last = asking.ask(Message({"kind": "ping"}), 0)
        while len(replies) > 1:
            asking.receive(replies.pop(0), 0)
    asking.expire(exchange.PATIENCE + 5)
    assert last.exception(0).reason == "no_answer"


def test_no_bytes_from_a_peer_break_an_exchange():
    rng, sent = random.Random(1), []
    served = Exchange(sent.append, lambda request: Message({"kind": request.get("kind", str)}))
    bodies = [b"[" * 100_000, b"null\n", b'{"kind":1}\n', b"\xff\n", bytes(2 * exchange.MAX_BODY)]
    for packed in [*map(zlib.compress, bodies), *(rng.randbytes(rng.randrange(50)) for _ in range(200))]:
        served.receive(b"\1\0\0\0" + packed, 0)
        assert Message.unpack(b"".join(piece[4:] for piece in sent)).fields["error"] == "invalid"
        sent.clear()
    served.receive(b"\2\0\0\0later", 0)
    assert Message.unpack(b"".join(piece[4:] for piece in sent)).fields["error"] == "invalid"
    assert exchange.peers_words("a\x1b[2J\u202eb") == r"a\x1b[2J\u202eb"


@pytest.mark.parametrize("words", [["Air-Rate=64000"], ["air_rate", "=", "64000"], ["air_rate=", "64_000"]])
def test_words_are_read_as_people_type_them(words):
    assert assignments([*words, "cipher=aes-256-gcm", "x="]) == {"air_rate": 64_000, **CIPHER, "x": None}


def test_a_passing_undervoltage_is_remembered(tmp_path):
    assert (Sensors(tmp_path).temperature(), Sensors(tmp_path).undervoltage()) == (None, None)
    monitor, zone = tmp_path / "hwmon/hwmon1", tmp_path / "thermal/thermal_zone0"
    monitor.mkdir(parents=True), zone.mkdir(parents=True)
    (monitor / "name").write_text("rpi_volt\n"), (zone / "temp").write_text("81250\n")
    sensors, seen = Sensors(tmp_path), []
    for alarm in "010":
        (monitor / "in0_lcrit_alarm").write_text(alarm + "\n")
        seen.append(sensors.undervoltage())
    assert (seen, sensors.temperature()) == (["no", "now", "earlier"], 81.2)
