"""Two real gateway processes on simulated SiKs, with the autopilot on a pseudo-terminal."""

import time

from mavsec.keys import make_pair, save_node
from rfbench.sim import PtyRadios, RadioPair
from tests.gateway.frames import Voice
from tests.gateway.parties import both_ways

SECONDS = 120
RETURN_TO_LAUNCH = 20


def test_a_station_commands_its_vehicle_for_two_minutes_with_the_downlink_dead(world):
    autopilot, (station, table) = world.serial(), world.caller()
    with PtyRadios(RadioPair("sik"), world.folder) as ptys:
        ends = []
        for node, device, endpoint in zip(make_pair(), (ptys.air, ptys.ground), (autopilot.url, table), strict=True):
            save_node(world.folder / node.name, node)
            radio = {"device": str(device), "model": "sik", "probe": False}
            ends.append(world.start(endpoint, node={"state": node.name}, radio=[radio]))
        for daemon in ends:
            daemon.wait_for_link()
        both_ways(autopilot, station)
        with ptys.control() as radios:
            radios.air.outage(10 * SECONDS)
        pilot, vehicle, sent, start = Voice(255, 190), Voice(), [], time.monotonic()
        while time.monotonic() < start + SECONDS:
            sent.append(pilot.say("command_long", 1, 1, RETURN_TO_LAUNCH, 0, len(sent), 0, 0, 0, 0, 0, 0))
            station.send(pilot.station() + sent[-1])
            autopilot.send(vehicle.autopilot(armed=True))
            time.sleep(1)
            assert autopilot.frames
        autopilot.expect(sent[-1])
        assert [frame for frame in autopilot.frames if frame in sent] == sent
        assert ends[1].status()["vehicles"][0]["age"] > SECONDS - 2
