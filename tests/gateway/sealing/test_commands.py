import random
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from mavsec.sealing.stream import CHUNK_SIZE
from tests.gateway.parties import until

LOG = random.Random(1).randbytes(2 * CHUNK_SIZE + 1000)


@pytest.fixture(autouse=True)
def keys(mavsec):
    mavsec("pair .")
    for name, use in (("owner", "seal"), ("other", "seal"), ("recorder", "log"), ("planner", "mission")):
        mavsec(f"fleet key fleet {name} --use {use}")
    Path("flight.tlog").write_bytes(LOG)


@pytest.fixture
def sealed(mavsec):
    mavsec("seal flight.tlog --to owner.pub")
    Path("flight.tlog").unlink()
    return Path("flight.tlog.sealed")


def test_sign_verify_and_revoke(mavsec):
    mavsec("sign flight.tlog --key recorder.key")
    assert "is a log signed by recorder" in mavsec("verify flight.tlog --fleet fleet/fleet.pub")
    assert "is a log signed by a key" in mavsec("verify flight.tlog --fleet air")
    assert "cannot vouch for a mission" in mavsec.refuses("verify flight.tlog --fleet fleet --as mission")
    Path("cut.tlog").write_bytes(LOG[:-1])
    assert "not the file that was signed" in mavsec.refuses("verify cut.tlog --fleet fleet --signature flight.tlog.sig")
    assert "epoch" not in mavsec("fleet revoke fleet recorder")
    mavsec("node update air fleet/fleet.update")
    for fleet in ("fleet", "air"):
        assert "revoked" in mavsec.refuses(f"verify flight.tlog --fleet {fleet}")


def test_the_ending_tells_the_kind(mavsec, sealed):
    Path("Survey.PLAN").write_text("{}")
    Path("route.txt").write_text("QGC WPL 110\n")
    mavsec("sign Survey.PLAN --key planner.key")
    assert "is a mission signed by planner" in mavsec("verify Survey.PLAN --fleet fleet")
    assert "cannot sign a log" in mavsec.refuses(f"sign {sealed} --key planner.key")
    assert "add --as" in mavsec.refuses("sign route.txt --key planner.key")
    assert "route.txt.sig" in mavsec("sign route.txt --key planner.key --as Mission")


def test_open_gives_the_file_back_in_private(mavsec, sealed):
    mavsec(f"open {sealed} --key owner.key")
    assert Path("flight.tlog").read_bytes() == LOG
    assert stat.S_IMODE(Path("flight.tlog").stat().st_mode) == 0o600
    assert "already exists" in mavsec.refuses(f"open {sealed} --key owner.key")


def test_a_cut_log_is_refused_and_recovered_on_request(mavsec, sealed):
    sealed.write_bytes(sealed.read_bytes()[:-500])
    Path("earlier").write_text("kept")
    assert "is cut short" in mavsec.refuses(f"open {sealed} --key owner.key --out earlier --force")
    assert "add --recover to keep the 131,070 bytes" in mavsec.refuses(f"open {sealed} --key owner.key")
    assert "Recovered 131,070 bytes" in mavsec(f"open {sealed} --key owner.key --recover")
    assert "is incomplete" in mavsec.warnings
    assert Path("flight.recovered.tlog").read_bytes() == LOG[: 2 * CHUNK_SIZE]
    sealed.write_bytes(sealed.read_bytes()[:1000])
    assert "nothing can be recovered" in mavsec.refuses(f"open {sealed} --key owner.key --recover --force")


def test_a_changed_log_leaves_no_output(mavsec, sealed):
    data = bytearray(sealed.read_bytes())
    data[-1] ^= 1
    sealed.write_bytes(data)
    assert "is changed or damaged" in mavsec.refuses(f"open {sealed} --key owner.key")


def test_sealing_from_a_pipe_for_a_public_half_written_again(mavsec):
    mavsec("fleet recipient fleet owner --out again.pub")
    command = [sys.executable, "-m", "mavsec", "seal", "/dev/stdin", "--to", "again.pub", "--out", "piped.sealed"]
    subprocess.run(command, input=LOG, check=True)
    mavsec("open piped.sealed --key owner.key")
    assert Path("piped").read_bytes() == LOG


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("open flight.tlog.sealed --key other.key --recover", "is sealed for key"),
        ("open flight.tlog.sealed --key owner.pub", "is a sealing key's public half"),
        ("open flight.tlog.sealed --key air/node.key", "is a node's key"),
        ("open flight.tlog.sealed --key owner.key --out owner.key --force", "is also an input"),
        ("open flight.tlog.sealed --key owner.key --out air --force", "name a file"),
        ("open owner.pub --key owner.key", "name the result with --out"),
        ("open owner.pub --key owner.key --out plain", "not a sealed file"),
        ("open absent.sealed --key owner.key", "cannot read absent.sealed"),
        ("seal other.pub --to owner.pub --out other.pub --force", "is also an input"),
        ("seal air --to owner.pub", "name a file"),
        ("seal other.pub --to fleet/fleet.pub", "is a fleet's public key"),
        ("sign flight.tlog.sealed --key owner.key", "is a seal key"),
        ("verify flight.tlog.sealed --fleet fleet", "cannot read flight.tlog.sealed.sig"),
    ],
)
def test_a_mistake_gets_one_line(mavsec, sealed, line, message):
    assert message in mavsec.refuses(line)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX's signals and pipes")
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_plaintext_stays_when_opening_is_stopped(mavsec, sealed, stop):
    command = [sys.executable, "-m", "mavsec", "open", "/dev/stdin", "--key", "owner.key", "--out", "flight.tlog"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(sealed.read_bytes()[:-100])
        process.stdin.flush()
        until(lambda: any(path.stat().st_size for path in Path().glob(".*.partial")))
        mavsec(f"open {sealed} --key owner.key --out meanwhile.tlog")
        assert list(Path().glob(".*.partial"))
        process.send_signal(getattr(signal, stop))
        assert process.wait() != 0
    if stop == "SIGKILL":
        mavsec(f"open {sealed} --key owner.key --out later.tlog")
    assert list(Path().glob(".*.partial")) == [] and not Path("flight.tlog").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
def test_a_files_name_does_not_steer_the_terminal(mavsec):
    name = "\x1b]0;x\x07\x9b2J\u202e"
    Path(f"{name}.tlog").write_bytes(LOG)
    Path(f"{name}.toml").write_text("endpoint = []")
    told = [
        mavsec(f"sign {name}.tlog --key recorder.key"),
        mavsec(f"verify {name}.tlog --fleet fleet"),
        mavsec(f"seal {name}.tlog --to owner.pub"),
        mavsec(f"open {name}.tlog.sealed --key owner.key --force"),
        mavsec(f"check --config {name}.toml"),
        mavsec.refuses(f"check --config {name}.tlog"),
        mavsec.refuses(f"verify {name}.plan --fleet fleet"),
    ]
    assert all(ascii(name)[1:-1] in text and text.replace("\n", "").isprintable() for text in told)
