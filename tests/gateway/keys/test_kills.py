"""Each command is killed before each thing that it does to the disk, and then typed again."""

import itertools
import json
import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from mavsec.cli import main
from mavsec.keys import Key, Node, Recipient, load_node, load_pending, load_public_fleet, read_key_file
from tests.gateway.keys.shell import snapshot
from tests.gateway.keys.support import links

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def killed(line, step):
    """Whether the command got as far as that step. SIGKILL lets nothing clean up."""
    if not (child := os.fork()):
        steps = itertools.count()

        def fatal(call):
            return lambda *args, **more: (
                os.kill(os.getpid(), signal.SIGKILL) if next(steps) == step else call(*args, **more)
            )

        for name in ("fsync", "replace", "link", "unlink", "mkdir"):
            setattr(os, name, fatal(getattr(os, name)))
        try:
            main(shlex.split(line))
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def roster(mavsec):
    return json.loads(mavsec("fleet list fleet --json"))["keys"]


def updated(name):
    return load_node(name).updated(Path("fleet/fleet.update").read_bytes())


def paired(mavsec):
    assert links(load_node("air"), load_node("ground")) and links(updated("air"), updated("ground"))
    assert [row["name"] for row in roster(mavsec)] == ["air", "ground"]


def issued(mavsec):
    assert links(load_node("owl"), updated("ground")) and len(roster(mavsec)) == 3


def answered(mavsec):
    node = read_key_file("owl.answer", load_pending("owl").accept)
    assert links(node, updated("ground")) and len(roster(mavsec)) == 3


def made_a_key(mavsec):
    key = read_key_file("owner.key", Key.from_bytes)
    assert key.recipient == read_key_file("owner.pub", Recipient.from_bytes)
    assert [row["fingerprint"] for row in roster(mavsec)][2:] == [key.certificate.fingerprint]


def revoked(mavsec):
    lost, ground = load_node("air"), updated("ground")
    assert (ground.epoch, ground.peers) == (2, set()) and ground.psk != lost.psk
    assert ground.revoked == load_public_fleet("fleet").revoked == {lost.certificate.node_id}


COMMANDS = {
    "pair .": paired,
    "pair . --force": paired,
    "fleet issue fleet owl --role air --peer ground": issued,
    "fleet answer fleet owl.request --peer ground --fingerprint {}": answered,
    "fleet key fleet owner --use seal": made_a_key,
    "fleet revoke fleet air": revoked,
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_killed_command_is_finished_by_repeating_it(mavsec, monkeypatch, tmp_path, command):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # it is still a step, and a kill loses no cache
    (start := tmp_path / "start").mkdir()
    monkeypatch.chdir(start)
    line = command
    if command != "pair .":
        mavsec("pair .")
    if "answer" in command:
        mavsec("node request owl owl --role air")
        line = command.format(load_pending("owl").request.fingerprint)
    for step in itertools.count():
        monkeypatch.chdir(shutil.copytree(start, tmp_path / str(step)))
        if not killed(line, step):
            break
        if command.startswith("fleet"):
            known = {row["fingerprint"] for row in roster(mavsec)}
            for path, kind in (("owl/node.key", Node), ("owner.key", Key)):
                assert not Path(path).exists() or read_key_file(path, kind.from_bytes).certificate.fingerprint in known
        mavsec(line)
        COMMANDS[command](mavsec)
        assert not [path for path in snapshot() if path.suffix in (".partial", ".unsaved")], step
    assert step > 10


def test_a_killed_pair_is_finished_under_its_passphrase(mavsec):
    Path("phrase").write_text("seven unrelated words")
    line = "pair . --passphrase-file phrase"
    for step in itertools.count(6):
        assert killed(line, step)
        if Path("fleet/fleet.key").exists():
            break
    master = Path("fleet/fleet.key").read_bytes()
    assert not Path("air/node.key").exists() and "give --passphrase-file" in mavsec.refuses("pair .")
    mavsec(line)
    assert links(load_node("air"), load_node("ground")) and Path("fleet/fleet.key").read_bytes() == master


def test_a_key_whose_command_was_killed_is_mentioned_and_waits_sealed(mavsec):
    mavsec("pair .")
    line = "fleet issue fleet owl --role air"
    for step in itertools.count():
        assert killed(line, step)
        if "owl" in mavsec("fleet list fleet"):
            break
    assert "made owl was cut short" in mavsec.warnings
    stored = b"".join(snapshot().values())
    mavsec(line + " --out elsewhere")
    assert load_node("elsewhere").private_key.hex().encode() not in stored
    assert "already has a key named owl" in mavsec.refuses(line + " --out twin")
