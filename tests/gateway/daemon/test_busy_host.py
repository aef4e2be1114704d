"""Whole gateways on a network, on hosts that stall. bench/network.py does the same with processes and sockets."""

import itertools
from functools import partial

import pytest

from tests.gateway.virtual import field_in

DELAY, STALL, SECONDS = 0.03, 0.2, 4


def delays(field, vehicles, rate):
    """Of each frame of telemetry, and of each command."""
    clock, station, sent, numbers = field.clock, field.station, {}, itertools.count(1)

    def send(party, make):
        sent[party.send(make(next(numbers)))] = clock.now

    for system, air in enumerate(vehicles, 1):
        clock.every(1 / rate, partial(send, air.autopilot, air.autopilot.voice.attitude), clock.now + SECONDS)
        clock.every(0.31, partial(send, station, partial(station.voice.command, system, 1)), clock.now + SECONDS)
    field.run(SECONDS + 1)
    down, up = (
        [at - sent.pop(frame) for party in parties for at, frame in party.arrivals if frame in sent]
        for parties in ([station], [air.autopilot for air in vehicles])
    )
    assert not sent
    return down, up


@pytest.mark.parametrize(("count", "paths", "rate"), [(13, 1, 10), (1, 8, 50)])
def test_a_stall_of_either_gateway_loses_nothing_and_costs_no_more_than_itself(
    tmp_path, monkeypatch, count, paths, rate
):
    with field_in(tmp_path, monkeypatch) as field:
        vehicles = [field.vehicle(f"air{system}", system, ()) for system in range(1, count + 1)]
        for _ in range(paths):
            field.network(vehicles, DELAY)
        field.start()
        calm = [max(each) for each in delays(field, vehicles, rate)]
        assert calm[1] < DELAY + 0.005  # no command waits for a turn
        for machines in ([field.ground], vehicles):
            for machine in machines:
                field.clock.every(0.9, partial(machine.stall, STALL), field.clock.now + SECONDS)
            for each, before in zip(delays(field, vehicles, rate), calm, strict=True):
                assert STALL / 2 < max(each) < before + STALL + 0.005
        assert {link["handshakes"] for link in field.ground.links()} == {1}
