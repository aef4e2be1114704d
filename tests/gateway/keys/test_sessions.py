"""What a change of keys does to a session that is running."""

import pytest

from mavsec import keys
from tests.gateway.conftest import FAST
from tests.gateway.frames import Voice
from tests.gateway.parties import HOST, free_port, until


def test_a_session_ends_on_the_ground_and_never_in_flight(mavsec, world):
    mavsec("pair .")
    port, (autopilot, endpoint) = free_port(), world.caller()
    air = world.start(endpoint, wait=False, node={"state": "air"}, radio=[{"device": f"udpin:{HOST}:{port}", **FAST}])
    ground = world.start(node={"state": "ground"}, radio=[{"device": f"udpout:{HOST}:{port}", **FAST}], wait=False)
    air.wait(), ground.wait().wait_for_link()

    def arm(armed):
        until(lambda: autopilot.send(Voice().autopilot(armed=armed)) or ground.status()["armed"] == armed, 0.05)

    arm(True)
    mavsec("fleet epoch fleet")
    mavsec("node update ground fleet/fleet.update --force")
    assert "keeps its link with air" in mavsec("fleet revoke fleet air --keep-epoch")
    assert (ground.radio()["link"]["state"], ground.radio()["link"]["handshakes"]) == ("up", 1)
    arm(False)
    until(lambda: "the keys are in a new epoch" in ground.log)
    assert keys.load_node("ground").delivers


def test_revoking_ends_the_session_of_a_gateway_on_this_computer(mavsec, world):
    mavsec("pair .")
    port = free_port()
    world.start(wait=False, node={"state": "air"}, radio=[{"device": f"udpin:{HOST}:{port}", **FAST}])
    ground = world.start(node={"state": "ground"}, radio=[{"device": f"udpout:{HOST}:{port}", **FAST}])
    ground.wait_for_link()
    assert "ground has ended any link with air" in mavsec("fleet revoke fleet air")
    assert ground.radio()["link"]["state"] == "searching"


@pytest.mark.parametrize("armed", [False, True])
def test_a_second_gateway_on_the_same_keys_shuts_the_revoked_vehicle_out_too(mavsec, world, armed):
    mavsec("pair .")
    port, ground, (autopilot, endpoint) = free_port(), {"state": "ground"}, world.caller()
    world.start(endpoint, wait=False, node={"state": "air"}, radio=[{"device": f"udpin:{HOST}:{port}", **FAST}])
    world.start(node=ground, radio=[{"device": f"udpin:{HOST}:{free_port()}", **FAST}])
    second = world.start(node=ground, radio=[{"device": f"udpout:{HOST}:{port}", **FAST}])
    second.wait_for_link()
    assert "another gateway has it" in second.log

    def flying_until(condition):
        until(lambda: autopilot.send(Voice().autopilot(armed=armed)) or condition(), 0.05)

    flying_until(lambda: second.status()["armed"] == armed)
    mavsec("fleet revoke fleet air")
    mavsec("node update ground fleet/fleet.update")
    flying_until(lambda: second.status()["node"]["epoch"] == 2)
    assert second.radio()["link"]["state"] == "searching"
