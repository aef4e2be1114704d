import errno
import io
import json
import os
import re
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mavsec.cli.commands import _keys
from mavsec.errors import MavsecError
from mavsec.keys import Fleet, PassphraseError, load_node
from tests.gateway.keys.shell import snapshot
from tests.gateway.keys.support import can_handshake

PHRASE = "seven unrelated words"


def last_fingerprint(text):
    return re.findall(r"(?:[0-9a-f]{4}-){4}[0-9a-f]{4}", text)[-1]


def listed(mavsec, options=""):
    return {row["name"]: row for row in json.loads(mavsec(f"fleet list fleet --json {options}"))["keys"]}


@pytest.fixture
def paired(mavsec):
    mavsec("pair .")


def test_pair_makes_private_files_and_shows_fingerprints(mavsec):
    out = mavsec("pair new/keys")
    air, ground = load_node("new/keys/air"), load_node("new/keys/ground")
    assert can_handshake(air, ground)
    assert all(mark in out for mark in (air.certificate.fingerprint, air.fleet_fingerprint))
    assert {str(path.relative_to("new/keys")): stat.S_IMODE(path.stat().st_mode) for path in snapshot()} == {
        "air/node.key": 0o600,
        "ground/node.key": 0o600,
        "fleet/fleet.key": 0o600,
        "fleet/fleet.roster": 0o644,
        "fleet/fleet.pub": 0o644,
        "fleet/fleet.update": 0o644,
    }


def test_pair_replaces_nothing_unasked(mavsec, paired):
    ground = load_node("ground")
    shutil.rmtree("air")
    shutil.rmtree("fleet")
    assert "ground/node.key already exists" in mavsec.refuses("pair .")
    mavsec("pair . --force")
    assert load_node("ground").fleet_key != ground.fleet_key


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("absent", "no keys in absent; .*mavsec pair"),
        (".", "holds a pair of nodes; name air or ground"),
        ("fleet", "master key, which belongs on no gateway"),
        ("air/node.key", "is a file, not a node's folder"),
        ("waiting", "mavsec node accept"),
        ("ground", "ground.node.key is damaged.*checksum is wrong.*bundle again"),
    ],
)
def test_missing_or_damaged_keys_say_what_to_do(mavsec, paired, folder, message):
    mavsec("node request waiting owl --role air")
    path = Path("ground/node.key")
    path.write_text(path.read_text().replace('"epoch": 1', '"epoch": 2'))
    with pytest.raises(MavsecError, match=message):
        load_node(folder)


def test_another_users_keys_are_not_called_missing(paired, monkeypatch):
    def denied(*_, **__):
        raise OSError(errno.EACCES, "Permission denied")

    with pytest.raises(MavsecError, match="run as the user who owns it"), monkeypatch.context() as patch:
        patch.setattr(os, "stat", denied)
        load_node("air")


def test_a_fleets_life(mavsec):
    mavsec("fleet create fleet")
    mavsec("fleet issue fleet van --role Ground")
    assert "no peer" in mavsec.warnings
    assert "fleet.update to van" in mavsec("fleet issue fleet hawk --role air --peer van")
    mavsec("fleet issue fleet owl --role air --out cards/owl")
    mavsec("fleet peer fleet owl van")
    assert "Peers: hawk, owl." in mavsec("node update van fleet/fleet.update")
    shutil.copy("fleet/fleet.update", "old.update")

    assert "epoch 2" in mavsec("fleet revoke fleet hawk")
    for folder in ("van", "cards/owl"):
        mavsec(f"node update {folder} fleet/fleet.update")
    assert can_handshake(load_node("cards/owl"), load_node("van"))
    assert not can_handshake(load_node("hawk"), load_node("van"))
    assert "is older" in mavsec.refuses("node update van old.update")
    assert "revokes hawk" in mavsec.refuses("node update hawk fleet/fleet.update")
    assert re.search(r"hawk +air .*\(revoked\)\nowl +air .* van\n", mavsec("fleet list fleet/fleet.key"))
    shown = json.loads(mavsec("node show van --json"))
    assert (shown["epoch"], shown["peers"], shown["revoked"]) == (2, ["owl"], [listed(mavsec)["hawk"]["id"]])

    mavsec("fleet revoke fleet owl --keep-epoch")
    assert "epoch 2 " in mavsec("node update van fleet/fleet.update")
    mavsec("fleet epoch fleet")
    Path("fleet/fleet.update").unlink()
    mavsec("fleet publish fleet")
    assert "epoch 3 " in mavsec("node update van fleet/fleet.update")


def test_request_and_answer_need_both_fingerprints(mavsec, paired):
    old, wrong = load_node("air"), "--fingerprint 0000-0000-0000-0000-0000"
    request = last_fingerprint(mavsec("node request air owl --role air"))
    assert load_node("air") == old
    assert "request.key already exists" in mavsec.refuses("node request air other --role air")
    assert "add --fingerprint" in mavsec.refuses("fleet answer fleet owl.request")
    assert "not 0000" in mavsec.refuses(f"fleet answer fleet owl.request {wrong}")
    fleet = last_fingerprint(mavsec(f"fleet answer fleet owl.request --peer ground --fingerprint {request.upper()}"))
    assert "not 0000" in mavsec.refuses(f"node accept air owl.answer --replace {wrong}")
    assert "already holds node air" in mavsec.refuses(f"node accept air owl.answer --force --fingerprint {fleet}")
    mavsec(f"node accept air owl.answer --replace --fingerprint {fleet}")
    assert load_node("air").name == "owl" and can_handshake(load_node("air"), load_node("ground"))
    assert os.listdir("air") == ["node.key"]


def test_a_terminal_is_asked_to_compare(mavsec, paired, monkeypatch):
    request = last_fingerprint(mavsec("node request owl owl --role air"))
    monkeypatch.setattr(_keys, "interactive", lambda: True)
    monkeypatch.setattr(sys, "stdin", io.StringIO("\ny\n"))
    assert "nothing was changed" in mavsec.refuses("fleet answer fleet owl.request")
    assert request in mavsec("fleet answer fleet owl.request")
    assert "owl" in listed(mavsec)


def test_a_bundle_installs_but_does_not_turn_a_node_back(mavsec, paired):
    Path("bundle").write_bytes(Path("air/node.key").read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    mavsec("node install card bundle")
    assert load_node("card") == load_node("air")
    mavsec("fleet epoch fleet")
    mavsec("node update card fleet/fleet.update")
    assert "is older" in mavsec.refuses("node install card bundle --replace")
    assert "already holds node air" in mavsec.refuses("node install card ground")
    Path("card/node.key").write_bytes(b"")
    assert "cannot be read" in mavsec.refuses("node install card bundle")
    mavsec("node install card bundle --replace")
    assert load_node("card") == load_node("air")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fleet create fleet", "already exists"),
        ("fleet list nowhere", "no master key in nowhere"),
        ("fleet list air/node.key", "is a node's key, not a fleet's master key"),
        ("fleet issue fleet owl --role plane", "use air or ground"),
        ("fleet issue fleet owl --role air --out air", "already exists"),
        ("fleet issue fleet owl --role air --out fleet", "belongs on no gateway"),
        ("fleet issue fleet owl --role air --out air/node.key/below", "cannot write"),
        ("fleet key fleet pilot --use link", "use log or mission or seal"),
        ("fleet key fleet pilot --use log --out fleet/fleet.key --force", "the fleet's own files"),
        ("fleet key fleet pilot --use seal --out fleet/fleet --force", "the fleet's own files"),
        ("fleet recipient fleet air", "not a sealing key"),
        ("fleet revoke fleet nobody", "not in this fleet"),
        ("fleet passphrase fleet", "no terminal"),
        ("node install card fleet/fleet.key", "is a fleet's master key, not a node's key"),
        ("node update air fleet/fleet.pub", "is a fleet's public key, not a fleet's update"),
        ("node update nowhere fleet/fleet.update", "no keys in nowhere"),
        ("node update air /dev/zero", "larger than"),
        ("node accept air fleet/fleet.update", "no open request"),
        ("node request air owl --role air --out air/node.key --force", "the node's own files"),
        ("node request air owl --role air --out absent/owl", "check the path"),
    ],
)
def test_a_mistake_gets_one_line(mavsec, paired, line, message):
    assert message in mavsec.refuses(line)


def test_no_key_appears_that_the_roster_lacks(mavsec, paired, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert "cannot write fleet/fleet.unsaved" in mavsec.refuses("fleet issue fleet owl --role air")


def test_commands_at_the_same_time_lose_no_key(mavsec, paired):
    command = [sys.executable, "-m", "mavsec", "fleet", "key", "fleet", "--use", "log"]
    processes = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in "abc"]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert listed(mavsec).keys() == {"air", "ground", "a", "b", "c"}


def test_a_passphrase_is_set_kept_changed_and_removed(mavsec):
    Path("notepad.txt").write_bytes("first of two  \r\n".encode("utf-8-sig"))
    Path("empty").touch()
    assert "empty is empty" in mavsec.refuses("pair . --passphrase-file empty")
    Path("first").write_text("first of two")
    Path("second").write_text("second of two\n")
    mavsec("pair . --passphrase-file notepad.txt")
    mavsec("fleet issue fleet owl --role air --passphrase-file first")
    assert "give --passphrase-file" in mavsec.refuses("fleet list fleet")
    mavsec("fleet passphrase fleet --passphrase-file first --new-passphrase-file second")
    assert "wrong passphrase" in mavsec.refuses("fleet epoch fleet --passphrase-file first")
    mavsec("fleet passphrase fleet --passphrase-file second --remove")
    mavsec("fleet epoch fleet --passphrase-file second")
    assert "owl" in listed(mavsec)


@pytest.mark.parametrize("command", ["pair .", "fleet create fleet"])
def test_a_person_at_a_terminal_is_asked_for_a_passphrase(tmp_path, command):
    answers = [("Enter for none", "short"), ("Enter for none", ""), ("without one?", "n")]
    answers += [
        ("Enter for none", PHRASE),
        ("again", "a slip of the finger"),
        ("Enter for none", PHRASE),
        ("again", PHRASE),
    ]
    shown = at_a_terminal(tmp_path, command, answers)
    assert "8 to 1024 characters" in shown and "the two differ" in shown and PHRASE not in shown
    master = (tmp_path / "fleet/fleet.key").read_bytes()
    with pytest.raises(PassphraseError):
        Fleet.from_bytes(master)
    fleet = Fleet.from_bytes(master, passphrase=PHRASE)
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not [secret for secret in (fleet.secret, fleet.authority_seed) if secret.hex().encode() in stored]


def test_going_without_a_passphrase_is_chosen_or_else_mentioned(mavsec, tmp_path):
    at_a_terminal(tmp_path, "pair asked", [("Enter for none", ""), ("without one?", "y")])
    mavsec("pair told --no-passphrase")
    assert not mavsec.warnings
    mavsec("pair script")
    assert "no passphrase" in mavsec.warnings and "mavsec fleet passphrase" in mavsec.warnings
    for folder in ("asked", "told", "script"):
        assert "ground" in mavsec(f"fleet list {folder}")


def at_a_terminal(folder, command, answers):
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    line = [sys.executable, "-m", "mavsec", *command.split()]
    with (
        subprocess.Popen(line, cwd=folder, start_new_session=True, **streams) as child,
        open(ours, "r+b", 0) as terminal,
    ):
        os.close(theirs)
        shown = ""
        for question, answer in answers:
            seen = len(shown)
            while question not in shown[seen:] or not shown.endswith(": "):
                shown += terminal.read(4096).decode()
            terminal.write(answer.encode() + b"\n")
        assert child.wait() == 0
    return shown


def test_warnings_of_expiry_and_of_an_open_mode(mavsec, paired, monkeypatch):
    mavsec("fleet issue fleet owl --role air --days 100")
    mavsec("node show owl")
    assert not mavsec.warnings
    monkeypatch.setattr(_keys, "time", lambda: time.time() + 80 * 86_400)
    for line in ("node show owl", "fleet list fleet"):
        mavsec(line)
        assert re.fullmatch(r"mavsec: warning: owl: key \S+ expires on .*\n", mavsec.warnings)
    Path("air/node.key").chmod(0o644)
    mavsec("node show air")
    assert "mode 600" in mavsec.warnings
