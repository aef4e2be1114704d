import gc
import math
import random
import weakref

import pytest

from rfbench.sim import Clock, RadioPair, Timer
from rfbench.sim.native import Line


def test_actions_run_by_time_and_then_in_the_order_set():
    clock, seen = Clock(), []
    for time, name in [(2, "c"), (1, "a"), (1, "b"), (3, "late")]:
        clock.at(time, lambda name=name: seen.append((clock.now, name)))
    clock.run(2.5)
    assert (seen, clock.now) == ([(1, "a"), (1, "b"), (2, "c")], 2.5)


def test_a_run_stops_as_soon_as_its_condition_holds():
    clock, ticks = Clock(), []
    clock.every(0.5, lambda: ticks.append(clock.now), until=3)
    assert clock.run_until(lambda: len(ticks) == 3, timeout=10)
    assert clock.now == 1
    assert not clock.run_until(lambda: len(ticks) == 7, timeout=10)
    assert (ticks, clock.now) == ([0, 0.5, 1, 1.5, 2, 2.5], 11)


@pytest.mark.parametrize(("times", "fired"), [([1, 3], [3]), ([3, 1], [1]), ([3, 1, 3], [3]), ([1, None], [])])
def test_a_timer_fires_once_at_the_last_time_set(times, fired):
    clock, seen = Clock(), []
    timer = Timer(clock, lambda: seen.append(clock.now))
    for time in times:
        timer.cancel() if time is None else timer.set(time)
    clock.run(10)
    assert seen == fired


def test_many_actions_run_as_a_stable_sort_would_order_them():
    clock, dice, seen = Clock(), random.Random(1), []
    times = [dice.randrange(200) / 8 for _ in range(3000)]
    for place, time in enumerate(times):
        clock.at(time, lambda place=place: seen.append(place))
    assert clock.next_time == min(times)
    clock.run(25)
    assert seen == sorted(range(len(times)), key=times.__getitem__)
    assert clock.next_time == math.inf


def test_what_is_set_in_the_past_runs_now():
    clock, seen = Clock(), []
    clock.run(5)
    clock.at(1, lambda: seen.append(clock.now))
    Timer(clock, lambda: seen.append(clock.now)).set(2)
    clock.run_to(3)
    assert (seen, clock.now) == ([], 5)
    clock.run(0)
    assert seen == [5, 5]


def test_a_failure_stops_the_run_at_its_time_and_the_rest_can_follow():
    clock, seen = Clock(), []
    clock.at(1, lambda: 1 / 0)
    Timer(clock, lambda: 1 / 0).set(2)
    Line(clock, 10, 100, lambda data: 1 / 0).push(b"abc")
    clock.at(4, lambda: seen.append(clock.now))
    for time in 1, 2, 3:
        with pytest.raises(ZeroDivisionError):
            clock.run_to(10)
        assert clock.now == time
    with pytest.raises(ZeroDivisionError):
        clock.run_to(10, lambda: 1 / 0)
    clock.run_to(10)
    assert seen == [4]


def test_radios_are_freed_with_their_events_still_to_come():
    radios = RadioPair("sik")
    radios.air.write(bytes(1000))
    radios.clock.run(0.1)
    left = weakref.ref(radios.air), weakref.ref(radios.clock)
    del radios
    gc.collect()
    assert [ref() for ref in left] == [None, None]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda clock: clock.at(1),
        lambda clock: clock.at("soon", print),
        lambda clock: clock.run_to(),
        lambda clock: Timer(None, print),
        lambda clock: Timer(clock, print).set(None),
        lambda clock: Line(None, 9600, 1),
        lambda clock: Line(clock, 9600, 1).push("text"),
        lambda clock: Line(clock, 9600, 1).take(-1),
        lambda clock: Line(clock, 9600, 1).ready(1),
    ],
)
def test_a_wrong_argument_raises(mistake):
    with pytest.raises((TypeError, ValueError)):
        mistake(Clock())
