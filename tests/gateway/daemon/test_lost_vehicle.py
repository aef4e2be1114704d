"""Three real gateways, of which one is lost in flight."""

from mavsec.keys import Fleet, load_node
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import NodeKeys
from tests.gateway.daemon.test_paths import NETWORK, start
from tests.gateway.frames import Voice
from tests.gateway.parties import HOST, free_port, until


def test_the_update_that_revokes_a_vehicle_lost_while_armed_reaches_the_others(world):
    fleet, ports = Fleet.create(), {"hawk": free_port(), "owl": free_port()}
    node = fleet.issue("ground", "ground")
    (hawk, autopilot), _ = (
        start(world, fleet.issue(name, "air", peers=["ground"]), NETWORK | {"device": f"udpout:{HOST}:{port}"})
        for name, port in ports.items()
    )
    radios = [NETWORK | {"device": f"udpin:{HOST}:{port}"} for port in ports.values()]
    ground, station = start(world, node.updated(fleet.update()), *radios)
    ground.wait()
    autopilot.reach(station, lambda: Voice().autopilot(armed=True))
    hawk.stop()
    until(lambda: ground.status()["guards"][0]["lost"], 0.2)

    fleet.revoke("hawk")
    fleet.new_epoch()
    assert NodeKeys(world.folder / "ground", ConfigFile(ground.config)).update(fleet.update()).reloaded
    assert not ground.status()["armed"]
    until(lambda: load_node(world.folder / "owl").epoch == fleet.epoch, 0.2)
