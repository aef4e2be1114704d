"""Several vehicles on one channel of SRFs, where they do not hear each other."""

import random
from functools import partial
from statistics import median
from types import SimpleNamespace

import pytest

from bench.vehicles import fly, make_flock
from mavsec.futures import ready
from mavsec.link import Floor, Link, Seat
from mavsec.mcu.reservation import OneAtATime
from mavsec.radios import MODELS
from rfbench.sim import Faults, RadioNet
from rfbench.sim.flock import Flock
from tests.gateway.link.rig import Speaker, late, status, unlinked


def linked(count, loss=0.05, seed=1):
    flock = make_flock(count, loss, seed=seed)
    assert flock.connect(30)
    return flock


def test_hidden_radios_collide_at_the_ground_and_two_that_take_turns_do_not():
    net, heard = RadioNet(["a", "b"]), bytearray()
    net.ground.on_receive, net.vehicles[1].on_receive = heard.extend, pytest.fail
    for start, gap in ((0, 0), (1, 0.1)):
        net.clock.at(start, lambda: net.vehicles[0].write(b"a" * 12))
        net.clock.at(start + gap, lambda: net.vehicles[1].write(b"b" * 12))
    net.clock.run(2)
    assert heard == b"a" * 12 + b"b" * 12


def test_five_vehicles_are_served_within_a_second():
    figures = fly(linked(5), [2000] * 5, 8, None, None)
    assert min(figures.in_time) >= 0.99
    assert figures.commands_in_time == 1


@pytest.mark.parametrize("seed", range(2))
def test_thirteen_that_power_up_together_are_linked_within_30_s(seed):
    assert make_flock(13, 0.05, seed=seed).connect(30)


class Chip:
    """Answers late, one request at a time, and keeps only its newest initiation."""

    def __init__(self, node, clock, seconds):
        self.software, self.clock, self.seconds = node.handshaker(), clock, seconds
        self.free_at, self.newest = 0, None

    def answer(self, future):
        self.free_at = max(self.free_at, self.clock.now) + self.seconds
        return late(self.clock, self.free_at - self.clock.now, future)

    def initiate(self, terms, entropy):
        self.newest = own = self.software.initiate(terms, entropy).result()

        def finish(reply):
            return self.answer(own.finish(reply)) if self.newest is own else ready(None)

        return self.answer(ready(SimpleNamespace(message=own.message, finish=finish)))


@pytest.mark.parametrize(("count", "seconds", "within"), [(13, 0.04, 30), (5, 1.2, 17)], ids=["stm32", "avr"])
def test_vehicles_take_turns_at_a_coprocessor(count, seconds, within):
    def some_had_to_wait(seed):
        profile, drivers = MODELS["srf"].profile(baud=115_200), []
        net = RadioNet([f"v{number}" for number in range(count)], "srf", profile, Faults(loss=0.05), seed=seed)

        def device(node):
            drivers.append(OneAtATime(Chip(node, net.clock, seconds), lambda: net.clock.now))
            return drivers[0]

        flock, crowded = Flock(net, device=device), []
        net.clock.every(0.5, lambda: crowded.append(drivers[0].crowded))
        assert flock.connect(within)
        net.clock.run(10)
        assert not drivers[0].crowded
        return any(crowded)

    assert sum(map(some_had_to_wait, range(4))) >= 2


def test_vehicles_that_hear_each_other_share_too():
    flock = Flock(RadioNet(["a", "b", "c"], profile=MODELS["srf"].profile(baud=115_200), hidden=False))
    assert flock.connect(10)
    assert min(fly(flock, [2000] * 3, 3, None, None).in_time) == 1
    assert [status(end).problem for end in flock.vehicles] == [None] * 3


def test_one_that_floods_takes_nothing_from_anothers_share():
    figures = fly(linked(3), [60_000, 2000, 2000], 5, None, None)
    assert min(figures.in_time[1:]) >= 0.99
    assert figures.commands_in_time == 1
    assert figures.rates[0] > 4000


@pytest.mark.parametrize("event", ["fades", "restarts", "joins"])
def test_one_that_comes_or_goes_disturbs_no_other_and_is_linked_again(event):
    """One that has restarted does not know that the channel is shared, so its first hello may hit a turn."""
    assert median(fly_through(event, seed) for seed in (1, 2, 3)) >= 0.99


def fly_through(event, seed):
    flock = make_flock(4, 0.05, seed=seed)
    last = flock.vehicles[-1]
    if event == "joins":
        last.reboot(18)
    assert flock.connect(10)
    flock.clock.run(10 - flock.clock.now)
    trouble = {"fades": lambda: last.radio.leave(5), "restarts": lambda: last.reboot(2), "joins": lambda: None}
    flock.clock.after(6, trouble[event])
    figures = fly(flock, [2000, 2000, 2000, 0], 8, None, None)
    assert figures.commands_in_time == 1
    assert flock.connect(10)
    return min(figures.in_time[:3])


def test_absent_vehicles_cost_little_air_time():
    def rate(count):
        flock = make_flock(count, 0)
        for end in flock.vehicles[1:]:
            end.reboot(1000)
        flock.clock.run(10)
        return fly(flock, [70_000] + [0] * (count - 1), 3, None, None).rates[0]

    assert rate(13) > 0.93 * rate(1)


def test_a_vehicle_gets_only_what_is_for_it_and_what_is_for_all():
    flock, station = linked(2, loss=0), Speaker()
    for system, end in enumerate(flock.vehicles, 1):
        end.send(Speaker(system, 1).heartbeat())
    flock.clock.run(1)
    for frame in (command := station.command()), (beat := station.heartbeat()):
        flock.ground.send(frame)
    flock.clock.run(1)
    assert [set(end.frames) for end in flock.vehicles] == [{command, beat}, {beat}]


def test_a_vehicle_returns_to_a_ground_of_its_own():
    pair = unlinked()
    alone, seat = pair.ground.boot, Seat(Floor(), pair.nodes[0].certificate.node_id)
    for boot in (lambda end: Link(pair.settings, pair.nodes[1], wake=end.wake, seat=seat), alone):
        pair.ground.boot = boot
        pair.ground.reboot()
        pair.run(3)
        pair.air.send(frame := Speaker(1, 1).attitude())
        assert pair.run_until(lambda frame=frame: frame in pair.ground.frames, 0.2)


@pytest.mark.parametrize("seed", range(4))
def test_a_ground_that_begins_to_share_its_radio_keeps_the_vehicle_that_had_it_alone(seed):
    flock = make_flock(2, 0.05, seed=seed)
    seats, first = flock.ground.boot, flock.ground.link.links[0]
    flock.ground.boot = lambda end: Link(
        first.settings, first.node, random=random.Random(seed).randbytes, wake=end.wake
    )
    flock.ground.reboot()
    for system, end in enumerate(flock.vehicles, 1):
        flock.clock.every(0.1, partial(lambda end, vehicle: end.send(vehicle.attitude()), end, Speaker(system, 1)))
    flock.clock.run(20)
    assert sorted(status(end).state for end in flock.vehicles) == ["searching", "up"]
    flock.ground.boot = seats
    flock.ground.reboot()
    flock.clock.run(0.5)
    assert flock.connect(10)
    assert [seat.problem for seat in flock.seats()] == [None, None]


def test_a_fourteenth_vehicle_is_served():
    flock = make_flock(14, 0.05)
    for end in flock.vehicles[1:-1]:
        end.reboot(1000)
    assert flock.connect(15)
    flock.vehicles[-1].send(frame := Speaker(14, 1).heartbeat())
    flock.clock.run(1)
    assert flock.ground.frames == [frame]
