"""A SiK and a mobile network between the same two gateways."""

import random

import pytest

from bench.paths import BOTH, fly, make_paths
from mavsec.link import Bonds
from rfbench.audit import Audit
from tests.gateway.link.rig import Speaker, mean_of, status
from tests.gateway.link.test_safety import Chatter, storm


@pytest.mark.parametrize("cut", BOTH)
@pytest.mark.parametrize("seed", range(3))
def test_either_path_may_be_cut_at_any_moment(cut, seed):
    paths = make_paths(BOTH, seed, stalls=cut == "lte")
    paths.clock.after(random.Random(seed).uniform(5, 11), lambda: paths.pairs[BOTH.index(cut)].radios.outage(100))
    figures, violations = fly(paths, 10, seed=seed)
    assert (figures.commands_answered, violations) == (1, [])
    assert figures.delivered > 0.995
    assert figures.heartbeat_gap < 1.5


def test_both_are_no_worse_than_the_better_alone_and_under_loss_more_arrives_in_time():
    for loss in (0, 0.5):
        *alone, both = (
            mean_of(fly(make_paths(names, seed), 25, loss)[0] for seed in range(1, 16))
            for names in (["sik"], ["lte"], BOTH)
        )
        assert both.in_time >= max(each.in_time for each in alone) + 0.03 * bool(loss)
        assert both.commands_answered >= max(each.commands_answered for each in alone)
        for name in ("command_p90", "attitude_age_p95", "heartbeat_gap"):
            assert getattr(both, name) <= min(getattr(each, name) for each in alone) + 0.05


@pytest.mark.parametrize("standby", [(), (1,)])
@pytest.mark.parametrize("seed", range(2))
def test_frames_come_once_in_order_and_young_whichever_path_carried_them(seed, standby):
    rng, paths = random.Random(seed), make_paths(BOTH, seed, standby, stalls=False)
    chatter = Chatter(rng, paths.clock, paths.ground.send, paths.air.send)
    while paths.now < 45:
        paths.run(max(storm(rng, pair.radios) for pair in paths.pairs))
    chatter.check(paths.air.arrivals, uplink=True)
    chatter.check(paths.ground.arrivals, uplink=False)


def test_a_frame_that_is_sent_twice_arrives_twice():
    paths, frame = make_paths(BOTH, 1), Speaker().command()
    paths.ground.send(frame)
    paths.ground.send(frame)
    paths.run(2)
    assert [frame for _, frame in paths.air.arrivals] == [frame] * 2


def test_a_transfer_uses_the_sum_of_the_paths():
    def seconds(names):
        paths, vehicle = make_paths(names, 1, stalls=False), Speaker(1, 1)
        for index in range(3000):
            paths.air.send(vehicle.parameter(index))
        start = paths.now
        assert paths.clock.run_until(lambda: len(paths.ground.arrivals) == 3000, 60)
        return paths.now - start

    assert seconds(["sik", "sik"]) < 0.62 * seconds(["sik"])


def test_a_standby_path_carries_only_keepalives_until_the_other_fails_and_then_loses_no_command():
    paths = make_paths(BOTH, 1, standby=[1], stalls=False)
    audit, spare = Audit(paths), paths.pairs[1]
    audit.measure(5)
    assert [(status(end).sent.frames, status(end).standby) for end in (spare.air, spare.ground)] == [(0, True)] * 2
    paths.clock.after(7, lambda: paths.pairs[0].radios.outage(8))
    figures = audit.measure(15)
    assert (figures.commands_answered, audit.violations) == (1, [])
    assert figures.heartbeat_gap < 2.2
    carried = status(spare.air).sent.frames
    paths.run(5)
    assert status(spare.air).sent.frames == carried > 0


def test_a_gateway_that_restarts_is_heard_again_on_both_paths_though_its_numbers_begin_anew():
    paths = make_paths(BOTH, 1, stalls=False)
    audit = Audit(paths)
    paths.run(10)
    paths.bonds[0] = Bonds(random.Random(9).randbytes)
    for end in paths.air.ends:
        end.reboot()
    figures = audit.measure(5)
    assert (figures.delivered, audit.violations) == (1, [])
    assert [status(end).paths for end in (*paths.air.ends, *paths.ground.ends)] == [2] * 4
