"""Each command of these guides, run as their text says. Only hosts and ports are changed, to ones on loopback."""

import re
import select
import shlex
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from rfbench.demo import Host, Rig
from rfbench.vehicle import Vehicle
from tests.gateway.parties import HOST, free_port, until
from tests.gateway.rtk.casters import PASSWORD, caster

GUIDE = Path(__file__).parents[3] / "docs/guide"


def snippets(page, places):
    blocks = re.findall(r"```(\w*)\n(.*?)```", (GUIDE / page).read_text(), re.DOTALL)
    assert {language for language, _ in blocks} == {"sh"}
    text = "".join(text for _, text in blocks)
    for name, place in places.items():
        text = text.replace(name, place)
    assert "example" not in text
    return [shlex.split(line, comments=True) for line in text.splitlines()]


def run(words, gateway, typed=""):
    command = [sys.executable, "-m", *words, "--config", gateway.config]
    result = subprocess.run(command, input=typed, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@contextmanager
def relay():
    """Passes UDP between two ports."""
    with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=socket.SOCK_DGRAM) as two:
        one.bind((HOST, 0))
        two.bind((HOST, 0))
        other, peers, stop = {one: two, two: one}, {}, threading.Event()

        def serve():
            while not stop.is_set():
                for side in select.select([one, two], [], [], 0.05)[0]:
                    data, peers[side] = side.recvfrom(65_535)
                    if other[side] in peers:
                        other[side].sendto(data, peers[other[side]])

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield [f"{HOST}:{side.getsockname()[1]}" for side in (one, two)]
        finally:
            stop.set()
            thread.join()


def test_each_way_to_add_lte_brings_a_second_path_up(tmp_path):
    with relay() as (first, second), Rig(folder=tmp_path) as rig:
        places = {"ground.example.org:14600": f"{HOST}:{free_port()}"}
        places |= {"server.example.org:14600": first, "server.example.org:14601": second}
        commands = snippets("lte.md", places)
        assert len(commands) == 3
        for words in commands:
            run(words, rig.ground)
            for end in (rig.air, rig.ground):
                until(lambda end=end: [radio["link"]["state"] for radio in end.status()["radios"]] == ["up", "up"], 0.1)
                assert ("standby = true" in end.config.read_text()) == ("--standby" in words)
        assert second in rig.ground.status()["radios"][1]["device"]


def test_the_guides_commands_bring_corrections_and_the_autopilots_log(tmp_path):
    vehicle = Vehicle("px4", rate=300, flying=False, streams_log=True, port_baud=921_600)
    with caster(period=0.5) as server, Rig(folder=tmp_path) as rig, Host(vehicle, rig.air.address):
        mounts, use = snippets("rtk.md", {"ntrip://caster.example.org:2101": server.url, "MOUNT": "NEAR"})
        assert f"{server.url}/NEAR" in run(mounts, rig.ground)
        run(use, rig.ground, typed=f"{PASSWORD}\n")
        until(lambda: vehicle.rover.messages)
        (record,) = snippets("logs.md", {})
        run(record, rig.ground)
        until(lambda: rig.air.status()["autopilot_log"]["ready"], 0.1)
