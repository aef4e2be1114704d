import itertools
import json
import os
import random
import subprocess

import pytest

from mavsec import files, keys
from mavsec.appliance.card import Card
from mavsec.appliance.update import bundle
from mavsec.appliance.update.release import Release, order
from mavsec.cli import main
from mavsec.errors import MavsecError
from tests.gateway.appliance.support import OLD, WEB_PASSWORD, contents
from tests.gateway.appliance.updating import NEW, Builder, Pi, script

OLDER = "0.9.0+20261201000000"


class PowerCut(BaseException):
    pass


def cut():
    raise PowerCut


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("builder"))


@pytest.fixture
def pi(tmp_path, builder, nodes):
    return Pi(tmp_path, builder, nodes[0])


@pytest.fixture
def on_trial(pi, builder):
    assert pi.upload(builder.bundle(NEW)) and pi.software["phase"] == "restarting"
    assert pi.start(tryboot=True) == NEW and pi.software["phase"] == "trial"
    return pi


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def payload_size(content):
    return len(content) - 8 - int.from_bytes(content[-8:])


def test_an_update_and_the_way_back(pi, nodes):
    with pytest.raises(MavsecError, match="no other version"):
        pi.helper.go_back()
    pi.update()
    assert pi.note == pi.software["outcome"] == f"Version {NEW} passed its trial, and is kept."
    assert pi.start() == NEW and pi.software["previous"] == OLD
    pi.helper.dismiss_update()
    assert pi.software["outcome"] is None

    pi.helper.go_back()
    assert pi.work() and pi.start(tryboot=True) == OLD and pi.trial()
    assert pi.start() == OLD and pi.software["previous"] == NEW
    assert pi.node == nodes[0] and pi.accepts(WEB_PASSWORD) and pi.settings.name == "drone"


def test_going_back_from_a_root_that_was_just_kept_is_not_shown_as_its_trial(pi):
    pi.update()
    pi.helper.go_back()
    assert pi.work() and pi.software["phase"] == "restarting"


@pytest.mark.parametrize("save", [str, lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text.strip()])
def test_the_commit_changes_one_byte_where_it_lies_and_keeps_the_owners_lines(pi, save):
    path = pi.card / "config.txt"
    path.write_bytes(before := save(path.read_text() + "dtoverlay=uart3\n").encode())
    inode = path.stat().st_ino
    pi.update()
    assert path.read_bytes() == before.replace(b"=a/", b"=b/") and path.stat().st_ino == inode
    assert b"dtoverlay=uart3" in (pi.card / "tryboot.txt").read_bytes()


@pytest.mark.parametrize(
    ("new", "cause"),
    [("", "one line"), ("os_prefix=a/\ncmdline=my.txt", "no cmdline"), ("os_prefix=b/", "names another root")],
)
def test_a_config_that_cannot_be_switched_is_refused_before_the_copy(pi, builder, new, cause):
    path = pi.card / "config.txt"
    path.write_text(path.read_text().replace("os_prefix=a/", new))
    assert not pi.upload(builder.bundle(NEW)) and cause in pi.software["outcome"] and 3 not in pi.roots


def unsigned(content):
    return content[: -(-int.from_bytes(content[40:48], "little") // 4096) * 4096]


REFUSED = {
    "not signed": lambda builder, folder: unsigned(builder.bundle(NEW)),
    "signed with another key": lambda builder, folder: Builder(folder).bundle(NEW),
    "another board or image, mavsec-raspberrypi5": lambda builder, folder: builder.bundle(NEW, "mavsec-raspberrypi5"),
    "damaged": lambda builder, folder: flipped(builder.bundle(NEW), 300_000),
    "cut short": lambda builder, folder: builder.bundle(NEW)[:-5000],
    f"older than {NEW}": lambda builder, folder: builder.bundle(OLD),
    "no mavsec update": lambda builder, folder: b"\x28\xb5\x2f\xfd" + bytes(9000),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refused_bundle_changes_nothing_and_leaves_the_way_back(pi, builder, tmp_path, cause):
    pi.update()
    pi.start()
    before, roots = contents(tmp_path), dict(pi.roots)
    assert not pi.upload(REFUSED[cause](builder, builder.folder / "stranger"))
    assert cause in pi.software["outcome"] and pi.software["failed"] and pi.software["previous"] == OLD
    changed = {name for name, _ in before.items() ^ contents(tmp_path).items()}
    assert changed == {"data/system/update.json"} and pi.roots == roots


def test_no_damage_and_no_cut_gets_through(pi, builder, tmp_path):
    content, chance, path = builder.bundle(NEW), random.Random(17), tmp_path / "bundle"
    payload, release = payload_size(content), Release.running(pi.layout.top)
    places = [payload - 1, payload - 4097, payload - 3 * 4096, content.index(b"version=0") + 8, len(content) - 9]
    cases = [(flipped(content, at), "damaged") for at in (*places, *chance.sample(range(4, payload), 3))]
    cases += [(content[:size], "cut short") for size in (0, 3, 47, payload, *chance.sample(range(len(content)), 20))]
    for bad, cause in cases:
        path.write_bytes(bad)
        with pytest.raises(MavsecError, match=cause):
            bundle.check(path, release, allow_older=False)


def test_versions_are_ordered_by_their_numbers():
    versions = ["0.1.0+0", "0.1.0+20270101000000", "0.1.1+20260101000000", "0.9+1", "0.10.0+1", "1.0+0"]
    assert all(order(older) < order(newer) for older, newer in itertools.pairwise(versions))


def test_an_older_version_on_purpose(pi, builder):
    assert pi.upload(builder.bundle(OLDER), allow_older=True) and pi.start(tryboot=True) == OLDER and pi.trial()


def test_an_image_without_a_key_says_so(pi, builder):
    (pi.layout.top / "etc/rauc/keyring.pem").unlink()
    assert "without a signing key" in pi.software["unable"]
    with pytest.raises(MavsecError, match="without a signing key"):
        pi.helper.install_update(False)
    (pi.card / "new.raucb").write_bytes(builder.bundle(NEW))
    pi.boot()
    assert not pi.work() and "without a signing key" in pi.note


def test_a_key_is_never_replaced(builder):
    before = contents(builder.key)
    with pytest.raises(subprocess.CalledProcessError):
        script("make-key.sh", builder.key)
    assert contents(builder.key) == before and (builder.key / "key.pem").stat().st_mode & 0o077 == 0


def test_an_upload_that_is_a_link_is_not_followed(pi, builder, tmp_path):
    (elsewhere := tmp_path / "elsewhere").write_bytes(builder.bundle(NEW))
    pi.layout.update_upload.symlink_to(elsewhere)
    pi.helper.install_update(False)
    assert not pi.work() and elsewhere.exists()


def test_one_thing_at_a_time(pi, builder):
    def meanwhile():
        assert (pi.software["phase"], pi.software["percent"]) == ("installing", 50)
        with pytest.raises(MavsecError, match="being installed"):
            pi.helper.install_update(False)

    pi.during_copy = meanwhile
    assert pi.upload(builder.bundle(NEW)) and pi.start(tryboot=True)
    with pytest.raises(MavsecError, match="on trial"):
        pi.helper.go_back()


class TestFromTheCard:
    @pytest.mark.parametrize(("name", "version"), [("mavsec (1).RAUCB", NEW), ("mavsec.older.raucb", OLDER)])
    def test_it_is_installed_and_removed(self, pi, builder, name, version, capsys):
        (pi.card / name).write_bytes(builder.bundle(version))
        (pi.card / f"._{name}").write_bytes(b"macOS's note")
        assert Card(pi.card).waiting() == [name]
        assert pi.start() == OLD and pi.work() and pi.start(tryboot=True) == version and pi.trial()
        assert not (pi.card / name).exists()
        with pytest.raises(SystemExit, match="0"):
            main(["card", str(pi.card)])
        assert f"Version {version} passed its trial" in capsys.readouterr().out

    def test_a_refused_file_is_tried_once(self, pi, builder):
        (pi.card / "old.raucb").write_bytes(builder.bundle(OLDER))
        assert pi.start() and not pi.work() and "older than" in pi.note
        assert pi.start() and pi.software["phase"] == "idle" and (pi.card / "old.raucb.refused").exists()

    def test_it_waits_for_a_start_with_no_armed_vehicle(self, pi, builder):
        (pi.card / "new.raucb").write_bytes(builder.bundle(NEW))
        pi.start()
        pi.services.now, pi.services.each_pause = 1.0, lambda: setattr(pi.services, "armed", True)
        assert not pi.work() and "armed" in pi.software["outcome"] and 3 not in pi.roots
        pi.services.armed = False
        assert pi.start() == OLD and pi.work()


def test_arming_stops_the_copy(pi, builder):
    pi.during_copy = lambda: setattr(pi.services, "armed", True)
    assert not pi.upload(builder.bundle(NEW)) and "armed" in pi.software["outcome"] and pi.roots[3] is None
    assert pi.start() == OLD and pi.software["previous"] is None


def test_arming_in_the_last_moment_stops_the_restart(pi, builder, monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: setattr(pi.services, "armed", True))
    assert not pi.upload(builder.bundle(NEW)) and pi.software["phase"] == "idle" and "armed" in pi.software["outcome"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"running": False}, "its gateway did not start (last words of mavsec.service)"),
        ({"page": False}, "its page did not start (last words of mavsec-web.service)"),
        ({"node": None}, "its gateway ran without its keys, which worked before"),
        ({"link": "searching"}, "its gateway ran without the link on /dev/ttyAMA0, which worked before"),
    ],
)
def test_an_unhealthy_root_is_given_up_with_the_cause(on_trial, fault, cause):
    vars(on_trial.services).update(fault)
    assert not on_trial.trial() and on_trial.start() == OLD
    expected = f"Version {NEW} was not kept: {cause}. The Pi went back to version {OLD}."
    assert on_trial.note == on_trial.software["outcome"] == expected and on_trial.software["previous"] is None


def test_a_gateway_that_answers_between_its_crashes_is_not_healthy(on_trial):
    services = on_trial.services
    services.each_pause = lambda: setattr(services, "pid", services.now // 15)
    assert not on_trial.trial() and on_trial.start() == OLD and "kept stopping" in on_trial.note


def test_a_link_that_was_down_before_is_not_asked_for(pi):
    pi.services.link = "searching"
    pi.update()


@pytest.mark.parametrize(("cause", "kept"), [("version_mismatch", True), ("cipher_mismatch", False)])
def test_the_first_end_to_get_a_new_wire_version_keeps_it(on_trial, cause, kept):
    on_trial.services.link, on_trial.services.problem = "searching", {"cause": cause, "text": ""}
    assert bool(on_trial.trial()) == kept


def test_a_failed_trial_restarts_only_after_the_landing(on_trial):
    services = on_trial.services
    services.page, services.armed = False, True
    services.each_pause = lambda: setattr(services, "armed", services.now < 3000)
    assert not on_trial.trial() and services.now >= 3000


def test_a_root_that_never_ran_is_reported(pi, builder):
    assert pi.upload(builder.bundle(NEW)) and pi.start() == OLD and "did not boot" in pi.note


def test_a_cut_in_the_copy_is_reported(pi, builder):
    pi.during_copy = cut
    with pytest.raises(PowerCut):
        pi.upload(builder.bundle(NEW))
    assert pi.start() == OLD and "stopped during the copy" in pi.note
    pi.during_copy = lambda: None
    pi.update()


def test_a_cut_just_after_the_commit_keeps_the_new_root(on_trial, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(PowerCut):
        patch.setattr(files, "write_atomic", lambda *arguments: cut())
        on_trial.trial()
    assert on_trial.start() == NEW and "is kept" in on_trial.note and on_trial.software["previous"] == OLD


class TestTheOlderReleaseReadsItsData:
    def test_what_it_cannot_read_is_put_back(self, on_trial, nodes):
        layout, radios = on_trial.layout, on_trial.config.radio
        layout.config.write_text(newer := layout.config.read_text() + "\n[warp]\nfactor = 9\n")
        for path in (layout.state / "node.key", layout.web / "password.json", layout.settings):
            path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
        assert on_trial.start() == OLD and on_trial.result.count("took its own back") >= 1
        assert len(layout.notices.read_text().splitlines()) == 4
        assert on_trial.config.radio == radios and on_trial.node == nodes[0] and on_trial.accepts(WEB_PASSWORD)
        assert on_trial.settings.name == "drone" and (layout.state / "mavsec.toml.other-version").read_text() == newer

    def test_what_it_can_read_stays(self, on_trial):
        other = keys.make_pair()[0]
        (on_trial.layout.state / "node.key").write_bytes(other.to_bytes())
        assert on_trial.start() == OLD and on_trial.node == other

    def test_also_when_going_back_much_later(self, pi):
        pi.update()
        pi.layout.config.write_text(pi.layout.config.read_text() + "\n[warp]\nfactor = 9\n")
        pi.start()
        pi.helper.go_back()
        assert pi.work() and pi.start(tryboot=True) == OLD and pi.config.radio

    @pytest.mark.parametrize("end", [Pi.trial, Pi.start])
    def test_no_copy_of_a_secret_outlives_the_trial(self, on_trial, end):
        assert "kept-by-a/node.key" in contents(on_trial.layout.system)
        end(on_trial)
        assert [name for name in contents(on_trial.layout.system) if "/" in name] == ["kept-by-a/mavsec.toml"]


@pytest.mark.parametrize("stored", ["", "[]", '{"version": 2}', '{"version": 1, "roots": 3}', '{"version": 1, "x": 1}'])
def test_a_damaged_record_stands_in_nobodys_way(pi, stored):
    pi.layout.update_record.write_text(stored)
    assert pi.start() == OLD
    pi.update()
