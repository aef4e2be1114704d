"""Real gateways with a radio and a network between them, and several vehicles on one port."""

import itertools
import os
import select
import socket
import threading
import time
from collections import deque

import pytest

from mavsec.keys import Fleet, make_pair, save_node
from rfbench.sim import PtyRadios, RadioPair
from tests.gateway.frames import Voice, decode
from tests.gateway.parties import HOST, both_ways, free_port, until

NETWORK = {"model": "serial", "baud": 460_800}


class Nat:
    """A mobile network: it delays datagrams by 80 ms, can be cut, and can give the caller another address."""

    def __init__(self, port):
        self._inside, self._outside = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
        self._inside.bind((HOST, 0))
        self._spent, self._target, self._caller, self._running = [], (HOST, port), None, True
        self.port, self.cut, self.upward = self._inside.getsockname()[1], False, []
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def move(self):
        self._spent.append(self._outside)
        self._outside = socket.socket(type=socket.SOCK_DGRAM)

    def _serve(self):
        under_way = deque()
        while self._running:
            for sock in select.select([self._inside, self._outside], [], [], 0.005)[0]:
                data, place = sock.recvfrom(65_535)
                if sock is self._inside:
                    self._caller = place
                    self.upward.append(data)
                if not self.cut:
                    under_way.append((time.monotonic() + 0.08, sock is self._inside, data))
            while under_way and under_way[0][0] < time.monotonic():
                _, up, data = under_way.popleft()
                self._outside.sendto(data, self._target) if up else self._inside.sendto(data, self._caller)

    def close(self):
        self._running = False
        self._thread.join()
        for sock in (self._inside, self._outside, *self._spent):
            sock.close()


def start(world, node, *radios):
    if not (world.folder / node.name).exists():
        save_node(world.folder / node.name, node)
    party, table = world.caller(renumber=False)
    return world.start(table, wait=False, node={"state": node.name}, radio=list(radios)), party


def links(daemon):
    return [radio["link"] for radio in daemon.status()["radios"]]


def test_either_path_may_be_cut_and_each_command_arrives_once(world):
    port, (air_node, ground_node) = free_port(), make_pair()
    nat = world.keep(Nat(port))
    with PtyRadios(RadioPair("sik"), world.folder) as ptys:
        sik, lte = {"name": "sik", "model": "sik", "probe": False}, {"name": "lte", **NETWORK}
        air, autopilot = start(
            world, air_node, sik | {"device": str(ptys.air)}, lte | {"device": f"udpout:{HOST}:{nat.port}"}
        )
        ground, station = start(
            world, ground_node, sik | {"device": str(ptys.ground)}, lte | {"device": f"udpin:{HOST}:{port}"}
        )
        until(lambda: all(link["paths"] == 2 for daemon in (air.wait(), ground.wait()) for link in links(daemon)))
        both_ways(autopilot, station)
        pilot, vehicle, sent, numbers = Voice(255, 190), Voice(), [], itertools.count(2)

        def told(text):
            sent.append(pilot.command(number=next(numbers)))
            station.send(pilot.station() + sent[-1])
            autopilot.send(vehicle.autopilot())
            return (text, 1) in [(m.text, m.get_srcSystem()) for m in map(decode, station.of("STATUSTEXT"))]

        nat.cut = True
        until(lambda: told("mavsec: lte is lost"), 0.2)
        nat.cut = False
        until(lambda: told("mavsec: lte is back"), 0.2)
        with ptys.control() as radios:
            radios.outage(1000)
        until(lambda: told("mavsec: sik is lost"), 0.2)
        autopilot.expect(sent[-1])
        assert [frame for frame in autopilot.frames if frame in sent] == sent


def test_a_network_path_follows_the_newest_authentic_address_and_tells_strangers_nothing(world):
    port, (air_node, ground_node) = free_port(), make_pair()
    nat = world.keep(Nat(port))
    air, autopilot = start(world, air_node, NETWORK | {"device": f"udpout:{HOST}:{nat.port}"})
    ground, station = start(world, ground_node, NETWORK | {"device": f"udpin:{HOST}:{port}"})
    ground.wait().wait_for_link()
    both_ways(autopilot, station)
    stranger = world.udp(port)
    for data in (*nat.upward[-2:], *(os.urandom(200) for _ in range(2000))):
        stranger.send(data)
    nat.move()
    both_ways(autopilot, station)
    assert (links(air)[0]["handshakes"], ground.radio()["refused"] > 0) == (1, True)

    ground.stop()
    ground, station = start(world, ground_node, NETWORK | {"device": f"udpin:{HOST}:{port}"})
    until(lambda: stranger.send(os.urandom(50)) or links(ground.wait())[0]["state"] == "up", 0.1)
    both_ways(autopilot, station)
    with pytest.raises(BlockingIOError):
        stranger.socket.recv(2000)


def test_vehicles_share_one_port_and_none_speaks_under_anothers_system_id(world):
    port, fleet = free_port(), Fleet.create()
    ground_node = fleet.issue("ground", "ground")
    nodes = [fleet.issue(name, "air", peers=["ground"]) for name in ("alpha", "bravo")]
    radio = NETWORK | {"device": f"udpin:{HOST}:{port}", "name": "lte", "shared": True}
    ground, station = start(world, ground_node.updated(fleet.update()), radio)
    alpha, bravo = (start(world, node, NETWORK | {"device": f"udpout:{HOST}:{port}"})[1] for node in nodes)
    until(lambda: [link["state"] for link in links(ground.wait())] == ["up", "up"])
    assert [radio["name"] for radio in ground.status()["radios"]] == ["lte/alpha", "lte/bravo"]
    for system, autopilot in enumerate((alpha, bravo), 1):
        autopilot.reach(station, Voice(system).autopilot)
    station.reach(alpha, Voice(255, 190).command)
    station.reach(bravo, Voice(255, 190).station)
    assert bravo.of("COMMAND_LONG") == [] == [frame for frame in bravo.frames if frame[5] == 1]

    bravo.send(forged := Voice(1).attitude(77))
    warning = until(lambda: links(ground)[1]["warning"])
    assert (warning["cause"], "bravo sends as system 1, as alpha does" in warning["text"]) == ("system_taken", True)
    assert forged not in station.frames

    ground.settings["radio"][0]["systems"] = {"alpha": 1}
    ground.reload()
    assert [(link["state"], link["handshakes"]) for link in links(ground)] == [("up", 1)]
