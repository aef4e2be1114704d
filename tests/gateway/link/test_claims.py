"""A third gateway on the channel, with keys of the same fleet, neither takes a link nor blocks one."""

import random
from dataclasses import replace

import pytest

from mavsec.keys import Fleet
from mavsec.link import Link, Settings
from mavsec.radios import MODELS
from rfbench.sim import End, RadioNet
from tests.gateway.link.rig import HOLD_PEER, Speaker, is_fragment, kinds, pieces, radios, status, unlinked


class Field:
    def __init__(self, seed=1):
        self.random = random.Random(seed).randbytes
        fleet = Fleet.create(self.random)
        fleet.issue("ground", "ground")
        self.first, self.second = (fleet.issue(name, "air", peers=["ground"]) for name in ("first", "second"))
        self.net = RadioNet(["first", "second"], profile=MODELS["srf"].profile(baud=57600), hidden=False, seed=seed)
        self.ground_node = fleet.issue("base", "ground", peers=["first", "second"])
        self.first, self.second = self.first.updated(fleet.update()), self.second.updated(fleet.update())
        self.run = self.net.clock.run

    def start(self, name, node, armed=None, entropy=None):
        settings = Settings(self.net.profile)
        end = End(self.net.named[name], lambda end: Link(settings, node, random=entropy or self.random, wake=end.wake))
        if armed is not None:
            vehicle = Speaker(1, 1)
            self.net.clock.every(1, lambda: end.send(vehicle.say("heartbeat", 2, 3, 128 * armed, 0, 4)))
        return end


@pytest.mark.parametrize("armed", [True, False])
def test_a_vehicle_last_seen_armed_keeps_its_place_through_a_fade(armed):
    field = Field()
    ground, first = field.start("ground", field.ground_node), field.start("first", field.first, armed)
    field.run(4)
    ground.link.guarded = armed
    first.radio.leave(4 * HOLD_PEER)
    second = field.start("second", field.second)
    field.run(4 * HOLD_PEER + 3)
    holder, other = (first, second) if armed else (second, first)
    assert status(ground).peer == bytes((field.first if armed else field.second).certificate)
    assert status(ground).state == status(holder).state == "up"
    field.run(HOLD_PEER)
    assert "place_held" in kinds(ground) and "same_role" not in kinds(other)
    assert status(other).problem.kind == "place_held"
    assert not any("restarted" in event.text for _, event in ground.events)


@pytest.mark.parametrize("seed", range(3))
def test_a_node_that_repeats_anothers_challenge_blocks_nothing_and_is_reported(seed):
    field = Field(seed)
    ground = field.start("ground", field.ground_node)
    never_finishes = replace(field.second, private_key=field.ground_node.private_key)
    field.start("second", never_finishes, entropy=random.Random(7).randbytes)
    field.run(3)
    first = field.start("first", field.first, entropy=random.Random(7).randbytes)
    field.run(5)
    assert status(ground).peer == bytes(field.first.certificate)
    assert status(first).state == "up"
    assert "copied_challenge" in kinds(ground)


@pytest.mark.parametrize("seed", range(3))
def test_a_twin_does_not_take_the_link_and_both_ends_report_it(seed):
    field = Field(seed)
    ground, first = field.start("ground", field.ground_node), field.start("first", field.first, armed=True)
    field.run(3)
    twin = field.start("second", field.first)
    field.run(30)
    assert status(ground).handshakes == status(first).handshakes == 1
    assert status(twin).state == "searching"
    beats = [at for at, _ in ground.arrivals]
    assert max(later - at for at, later in zip(beats, [*beats[1:], 33], strict=True)) < 2
    assert status(ground).warning.kind == status(first).warning.kind == status(twin).problem.kind == "twin"


@pytest.mark.parametrize("delay", [0, 0.3])
@pytest.mark.parametrize("seed", range(4))
def test_a_peer_that_missed_our_first_records_and_began_again_is_no_twin(seed, delay):
    pair = unlinked(on=radios(57600, seed=seed, model="sik", delay=delay))
    write, vehicle = pair.radios.air.write, Speaker(1, 1)
    pair.clock.every(0.05, lambda: pair.air.send(vehicle.attitude()))

    def lose_all_before_a_hello(data):
        if sum(map(is_fragment, pieces(data))) > 2:
            pair.radios.air.write = write
            write(data)
        return len(data)

    assert pair.run_until(lambda: status(pair.air).handshakes)
    pair.radios.air.write = lose_all_before_a_hello
    pair.run(15)
    assert status(pair.air).state == status(pair.ground).state == "up"
    assert "twin" not in kinds(pair.air) + kinds(pair.ground)
