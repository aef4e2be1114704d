import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mavsec.cli import main
from mavsec.keys import make_pair, save_node
from tests.gateway.frames import Voice
from tests.gateway.parties import PATIENCE, until

CONFIG = (
    '[node]\nstate = "air"\n[[radio]]\ndevice = "absent"\nmodel = "SRF"\n[[endpoint]]\nurl = "udpin:0.0.0.0:14550"\n'
)


@pytest.fixture
def mavsec(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(list(map(str, arguments)))
        return end.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def config(tmp_path):
    save_node(tmp_path / "air", make_pair()[0])
    (tmp_path / "air.toml").write_text(CONFIG)
    return tmp_path / "air.toml"


def test_check_shows_what_a_file_means_and_warns(mavsec, config):
    code, out, _ = mavsec("check", "--config", config)
    assert code == 0
    assert "srf, 9600 baud, packets of 12 bytes, timeout 100 ms, chacha20-poly1305" in out
    assert f"warning: there is no device {config.parent / 'absent'}" in out
    assert "whoever reaches it can command the vehicle" in out
    assert json.loads(mavsec("check", "-c", config, "--json")[1])["config"]["radio"][0]["model"] == "srf"


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda config: config.unlink(), "no such file"),
        (
            lambda config: config.write_text(config.read_text().replace("model", "baud = 1\nmodel")),
            "air.toml:5: baud in radio 1",
        ),
        (lambda config: config.write_text(""), "holds no settings"),
        (lambda config: shutil.rmtree(config.parent / "air"), "mavsec pair"),
        (lambda config: (config.parent / "air/node.key").write_text("rubbish"), "node.key"),
    ],
)
def test_a_mistake_gets_one_line(config, command, spoil, expected):
    config.write_text(CONFIG.replace("0.0.0.0", "127.0.0.1"))
    spoil(config)
    done = subprocess.run([sys.executable, "-m", "mavsec", command, "-c", config], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert expected in done.stderr


@pytest.mark.parametrize("command", ["status", "reload"])
def test_without_a_gateway_there_is_one_line(mavsec, config, command):
    code, _, error = mavsec(command, "--config", config)
    assert (code, error.count("\n")) == (1, 1)
    assert "no gateway is running" in error


def test_status_as_text_as_json_and_watched(mavsec, link, monkeypatch):
    pair, voice = link(), Voice()
    pair.station.reach(pair.autopilot, Voice(255, 190).station)
    pair.autopilot.reach(pair.station, lambda: voice.autopilot(armed=True))
    until(lambda: pair.air.radio()["link"]["round_trip"])
    monkeypatch.setenv("MAVSEC_CONFIG", str(pair.air.config))
    out = mavsec("status")[1]
    for expected in ("link up", "ground (ground)", "chacha20", "round trip", "loss", "air time", "retransmissions"):
        assert expected in out
    for expected in ("delay", "compressed to", "refused", "100% HEARTBEAT", "Vehicle 1: ARMED, LOITER"):
        assert expected in out
    assert json.loads(mavsec("status", "--json")[1])["radios"][0]["link"]["state"] == "up"
    assert mavsec("reload") == (0, "nothing changed\n", "")

    command = [sys.executable, "-m", "mavsec", "status", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        try:
            first, second = (json.loads(watch.stdout.readline()) for _ in range(2))
            assert first["uptime"] < second["uptime"]
            pair.air.stop()
            assert any("error" in json.loads(watch.stdout.readline()) for _ in range(PATIENCE))
        finally:
            watch.kill()


def test_a_command_imports_no_other():
    script = "import sys, mavsec.cli.frame, mavsec.daemon.process; mavsec.cli.frame.build(['run']); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert {name for name in modules if name.startswith("mavsec.cli.commands.")} == {"mavsec.cli.commands.run"}
    assert not modules & {"fastapi", "uvicorn", "jinja2", "tomlkit", "numpy", "pymavlink.mavutil", "mavsec.web"}


def test_help_and_version(mavsec):
    assert mavsec("--version")[1].startswith("mavsec 0.")
    listed = mavsec("--help")[1]
    assert all(name in listed for name in ("run", "check", "status", "reload", "service", "import-router"))
    assert mavsec("stauts")[0] == 2


def test_the_shell_completes_commands_and_options():
    for words, expected in (("mavsec sta", "status"), ("mavsec status --wa", "--watch")):
        variables = {"_MAVSEC_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        done = subprocess.run([sys.executable, "-m", "mavsec"], env=os.environ | variables, capture_output=True)
        assert done.stdout.decode().split() == [expected]


def test_the_service_unit_runs_this_installation_and_keeps_odd_paths_as_text(mavsec, config):
    odd = config.rename(config.with_name('100% "odd" $HOME.toml'))
    unit = mavsec("service", "--config", odd, "--user", "nobody")[1]
    assert (
        f'ExecStart="{sys.executable}" -P -m mavsec run --config "{odd.parent}/100%% \\"odd\\" $$HOME.toml"\n' in unit
    )
    assert mavsec("service", "--config", odd, "--user", "a\nExecStartPre=x")[0] == 1
    if shutil.which("systemd-analyze"):
        (path := Path(odd.parent, "mavsec.service")).write_text(unit)
        verdict = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
        assert verdict.returncode == 0, verdict.stderr
