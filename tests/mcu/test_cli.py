import json
import re
from pathlib import Path

import pytest

from mavsec.keys import load_node
from tests.gateway.keys.shell import mavsec  # noqa: F401
from tests.mcu.wire import Wire


@pytest.fixture
def shell(mavsec, tmp_path):  # noqa: F811
    with Wire(tmp_path / "port") as wire:
        mavsec.wire = wire
        mavsec("fleet create fleet")
        yield mavsec


def fingerprint(output):
    return re.search(r"(?:fingerprint|This fleet) is (\S+)\.", output)[1]


def answered(shell, request="mcu enroll port node --name drone --role AIR"):
    """The command that finishes the enrolment."""
    fleet = fingerprint(shell(f"fleet answer fleet drone.request --fingerprint {fingerprint(shell(request))}"))
    return f"mcu enroll port node --answer drone.answer --fingerprint {fleet}"


def test_a_keys_whole_life(shell):
    assert "Key         none" in shell("mcu info port")
    finish = answered(shell)
    assert "waiting for the fleet" in shell("mcu info port")
    assert 'coprocessor = "port"' in shell(finish)
    node = load_node("node")
    assert node.private_key is None
    assert json.loads(shell("mcu info port --json"))["fingerprint"] == node.certificate.fingerprint
    assert shell("mcu selftest port").count("ok  ") == 6
    assert "already holds the key" in shell.refuses("mcu enroll port other --name other --role air")
    assert "--yes" in shell.refuses("mcu erase port")
    assert node.certificate.fingerprint in shell("mcu info port")
    shell("mcu erase port --yes")
    assert "Key         none" in shell("mcu info port")


def test_an_answer_that_is_not_trusted_never_reaches_the_chip(shell):
    finish = answered(shell)
    assert "add --fingerprint" in shell.refuses(finish.partition(" --fingerprint")[0])
    assert "check both" in shell.refuses(finish[:-4] + "zzzz")
    shell("pair pair")
    Path("pair/air/node.key").rename("node/node.key")
    assert "--replace" in shell.refuses(finish)
    assert "waiting for the fleet" in shell("mcu info port")
    shell(finish + " --replace")


def test_the_second_step_can_be_repeated_after_the_host_failed(shell):
    finish = answered(shell)
    pending = Path("node/request.key").read_bytes()
    shell(finish)
    Path("node/node.key").unlink()
    Path("node/request.key").write_bytes(pending)
    shell(finish)
    assert load_node("node").name == "drone"


def test_the_wrong_chip_or_the_wrong_kind_of_request(shell):
    finish = answered(shell)
    shell("mcu erase port --yes")
    assert "did not make this request" in shell.refuses(finish)
    shell("node request node other --role air --force")
    assert "mavsec node accept" in shell.refuses(finish)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mcu enroll port node", "give --name and --role"),
        ("mcu enroll port node --name a --role air --answer x", "--answer alone"),
        ("mcu enroll port node --name a --role sea", "use air or ground"),
        ("mcu enroll port node --name a --role air --out node/request.key", "own files"),
        ("mcu enroll port node --answer x", "no open request"),
        ("mcu info absent", "no such device"),
    ],
)
def test_bad_input(shell, line, cause):
    assert cause in shell.refuses(line)


def test_read_protection_is_shown_and_set_only_when_meant(shell):
    assert "Protection  off" in shell("mcu info port")
    assert "never be updated" in shell.refuses("mcu lock port --permanent")
    assert "from RAM" in shell("mcu lock port --yes")
    shell("mcu lock port --permanent --yes")
    assert json.loads(shell("mcu info port --json"))["protection"] == "full"
