import asyncio
import itertools
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from mavsec.config import ConfigError, parse_config
from mavsec.config.rtk import Caster, RtkConfig
from mavsec.rtk import ntrip, sources
from mavsec.rtk.position import Position
from rfbench.vehicle.rtk import Base
from tests.gateway.parties import HOST, PATIENCE, free_port
from tests.gateway.rtk.casters import PASSWORD, USER, caster

ZURICH = Position(47.39, 8.54)
versions = pytest.mark.parametrize("version", [1, 2])


def listen(url, until, password=PASSWORD, **settings):
    """Gives the messages, and the problem, once `until` holds of them."""

    async def run():
        config, messages = RtkConfig(source=url, **{"user": USER} | settings), []
        source = sources.open_source(config, password, lambda: ZURICH, messages.extend)
        try:
            async with asyncio.timeout(PATIENCE):
                while not until(messages, source.problem):
                    await asyncio.sleep(0.01)
            return messages, source.problem
        finally:
            await source.stop()

    return asyncio.run(run())


def twenty(messages, problem):
    return len(messages) >= 20


def fails(messages, problem):
    return problem


@versions
def test_a_casters_messages_come_whole_and_it_learns_no_position(version):
    with caster(version) as server:
        messages, problem = listen(f"{server.url}/NEAR", twenty)
    assert problem is None and messages == server.sent[: len(messages)]
    assert "GGA" not in "".join(server.requests)


@versions
def test_a_network_gets_the_position_only_when_that_is_asked_for(version, monkeypatch):
    with caster(version) as server:
        listen(f"{server.url}/VRS", twenty, send_position=True)
        assert ",4723.4000,N,00832.4000,E," in server.positions.pop()
        monkeypatch.setattr(sources, "SILENCE", 0.3)
        _, problem = listen(f"{server.url}/VRS", fails)
    assert problem["cause"] == "silent" and "send_position" in problem["text"] and not server.positions


@versions
@pytest.mark.parametrize(
    ("mount", "login", "cause"),
    [
        ("NEAR", {"password": "wrong-" + PASSWORD}, "password"),
        ("NEAR", {"password": None}, "no_password"),
        ("NEAR", {"user": None}, "no_password"),
        ("near", {}, "mount"),
        ("NOISE", {}, "not_rtcm"),
        ("BRIEF", {}, "closed"),
    ],
)
def test_each_fault_has_its_own_message(version, mount, login, cause, monkeypatch, caplog):
    monkeypatch.setattr(sources, "SILENCE", 0.7 if mount == "NOISE" else PATIENCE)
    with caster(version) as server:
        _, problem = listen(f"{server.url}/{mount}", fails, **login)
    assert problem["cause"] == cause and problem["text"] in caplog.text
    assert "s3cret" not in caplog.text and "Basic" not in caplog.text


def test_the_pause_grows_up_to_its_limit(monkeypatch):
    pauses, sleep = [], asyncio.sleep

    async def noted(seconds):
        pauses.extend([seconds] * (seconds >= 1))
        await sleep(0 if seconds >= 1 else seconds)

    monkeypatch.setattr(asyncio, "sleep", noted)
    with caster() as server:
        listen(f"{server.url}/NEAR", lambda *_: len(pauses) >= 9, password="wrong")
    assert pauses[:9] == [1, 2, 4, 8, 16, 32, 64, 120, 120]
    pauses.clear()
    _, problem = listen(f"{server.url}/NEAR", lambda *_: len(pauses) >= 6)
    assert pauses[:6] == [1, 2, 4, 8, 16, 16] and problem["cause"] == "unreachable"


@versions
def test_mount_points_are_listed_nearest_first(version):
    with caster(version) as server:
        mounts = asyncio.run(ntrip.list_mounts(Caster.parse(f"{server.url}/NEAR"), ZURICH))
    assert [mount.name for mount in mounts] == ["NEAR", "FAR", "ODD", "VRS"]
    assert [round(mount.kilometres, -1) for mount in mounts[:2]] == [20, 16_570]
    assert (
        mounts[0].place == "<b>Zug</b>" and mounts[3].needs_position and "47" not in server.requests[0].split("\n")[0]
    )


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_needs_a_trusted_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=caster -addext"
    subprocess.run([*request.split(), f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with caster(tls=context) as server:
        assert listen(f"{server.url}/NEAR", fails)[1]["cause"] == "certificate" and not server.requests
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert listen(f"{server.url}/NEAR", twenty)[0][:20] == server.sent[:20]


def against_rtklib():
    """Its caster listens on every interface, so this runs where there is only loopback."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    port, base, sent = free_port(), Base(), []
    entry = "Zug;RTCM 3.3;1077(1);2;GPS;net;CHE;47.17;8.52;0;0;rx;none;B;N;4000;none"
    command = ["str2str", "-out", f"ntripc://{USER}:secret@:{port}/NEAR:{entry}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:

        def feed():
            while process.poll() is None:
                sent.extend(epoch := base.epoch())
                process.stdin.write(b"".join(epoch))
                time.sleep(0.1)

        try:
            threading.Thread(target=feed, daemon=True).start()
            url = f"ntrip://{HOST}:{port}"
            messages, _ = listen(f"{url}/NEAR", twenty, "secret")
            assert b"".join(messages) in b"".join(sent)
            assert listen(f"{url}/NEAR", fails, "wrong")[1]["cause"] == "password"
            assert listen(f"{url}/OTHER", fails, "secret")[1]["cause"] == "mount"
            (mount,) = asyncio.run(ntrip.list_mounts(Caster.parse(url), ZURICH))
            assert (mount.name, round(mount.kilometres)) == ("NEAR", 25)
        finally:
            process.kill()


def test_rtklibs_caster():
    alone = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not all(map(shutil.which, ("str2str", "unshare", "ip"))) or subprocess.run([*alone, "true"]).returncode:
        pytest.skip("needs RTKLIB's str2str, and a network namespace")
    script = "from tests.gateway.rtk.test_sources import against_rtklib; against_rtklib()"
    subprocess.run([*alone, sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[3])


def test_a_base_on_a_serial_port_is_heard_between_its_other_output(world, monkeypatch):
    line, base, sent = world.serial(), Base(), []

    def until(messages, problem):
        sent.extend(epoch := base.epoch()[:1])
        line.send(b"$GNGGA,,*00\r\n\xb5\x62\x01\x07" + b"".join(epoch))
        return len(messages) >= 20

    messages, problem = listen(line.url, until, user=None)
    assert problem is None and b"".join(messages) in b"".join(sent) and line.frames == []
    monkeypatch.setattr(sources, "SILENCE", 0.2)
    noise = itertools.repeat(b"$GNGGA,,*00\r\n")
    listen(line.url, lambda _, now: line.send(next(noise)) or (now and now["cause"] == "not_rtcm"), user=None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("caster.example.org/M", "ntrip://caster.example.org:2101/M"),
        (" HTTP://Caster.example.org:2101/My Mount/ ", "ntrip://caster.example.org:2101/My%20Mount"),
        ("https://caster.example.org/M", "ntrips://caster.example.org:443/M"),
        ("ntrip://[::1]/M", "ntrip://[::1]:2101/M"),
        ("tcp://10.0.0.2:9000", "tcp:10.0.0.2:9000"),
    ],
)
def test_a_source_is_read_as_people_type_it(typed, meant):
    assert RtkConfig(source=typed).source == meant


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('source = "ntrip://me:s3cret@host/M"', "must not hold a login"),
        ('source = "tcp://me:s3cret@host:9"', "must not hold a login"),
        ('user = "me:s3cret"', "name alone"),
        ('password = "s3cret"', "mavsec rtk use"),
        ('source = "host:2101:me:s3cret"', "must look like"),
        ('source = "ntrip://host"', "mount point"),
        ('source = "/dev/ttyACM0"', "baud"),
        ('source = "udpin:0.0.0.0:9"', "tcp:HOST:PORT"),
        ('source = "tcp:host:9"\nsend_position = true', "only to a caster"),
        ('source = "serial:/dev/a:9600"\n[[endpoint]]\nurl = "serial:/dev/a:57600"', "already used"),
    ],
)
def test_a_mistake_is_named_and_no_password_is_repeated(lines, cause):
    with pytest.raises(ConfigError, match=cause) as error:
        parse_config(f"[rtk]\n{lines}", Path("mavsec.toml"))
    assert "s3cret" not in str(error.value)
