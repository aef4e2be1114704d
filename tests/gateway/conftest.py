from types import SimpleNamespace

import pytest

from mavsec.keys import make_pair, save_node
from tests.gateway.parties import HOST, free_port, world_in

FAST = {"model": "serial", "baud": 921_600, "probe": False}


@pytest.fixture
def world(tmp_path):
    with world_in(tmp_path) as world:
        yield world


@pytest.fixture
def link(world):
    """Starts two gateways whose radio is a socket, with an autopilot at one and a station at the other."""

    def start(air=None, ground=None, schemes=("udpin", "udpout"), wait=True):
        port, ends = free_port(), []
        for node, scheme, extra in zip(make_pair(), schemes, (air or {}, ground or {}), strict=True):
            save_node(world.folder / node.name, node)
            party, table = world.caller(**extra.get("endpoint", {}))
            settings = extra | {
                "node": {"state": node.name},
                "radio": [{"device": f"{scheme}:{HOST}:{port}", **FAST, **extra.get("radio", {})}],
            }
            settings.pop("endpoint", None)
            ends += world.start(table, wait=False, **settings), party
        pair = SimpleNamespace(**dict(zip(("air", "autopilot", "ground", "station"), ends, strict=True)))
        for daemon in (pair.air.wait(), pair.ground.wait()):
            if wait:
                daemon.wait_for_link()
        return pair

    return start


@pytest.fixture
def field(tmp_path, monkeypatch, caplog):
    """Whole gateways in virtual time."""
    from tests.gateway.virtual import field_in

    with field_in(tmp_path, monkeypatch) as field:
        yield field
    assert not [record for record in caplog.get_records("call") if record.exc_info]
