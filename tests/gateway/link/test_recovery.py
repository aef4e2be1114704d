"""Whatever befalls a handshake or a rekey, at whatever message, the link is up within 3 s of the channel clearing.

After a long fade that is once two SiKs have found each other again.

`make test-recovery` tries every combination. Otherwise a seeded sample of them is tried.
"""

import itertools
import os
import random
from dataclasses import replace

import pytest

from mavsec.link import Link
from tests.gateway.link.rig import HOLD_PEER, KEEPALIVE, REKEY_RETRY, STALL, Speaker, linked, radios, status, unlinked

TIMERS = (0.25, STALL, KEEPALIVE, 10, HOLD_PEER, REKEY_RETRY, 60)
FADES = [timer * factor for timer in TIMERS for factor in (0.95, 1.05)]
RADIOS = {"srf": lambda: radios(57600), "sik": lambda: radios(57600, model="sik")}


def first_start(radio):
    return unlinked(on=RADIOS[radio]()), lambda pair: True


def after_a_restart_of(side):
    def begin(radio):
        pair = linked(on=RADIOS[radio]())
        pair.run(0.3)
        getattr(pair, side).reboot()
        return pair, lambda pair: status(getattr(pair, side)).handshakes

    return begin


def rekey(radio):
    pair = linked(on=RADIOS[radio](), rekey_seconds=1.5)
    pair.run(1.2)
    return pair, lambda pair: status(pair.air).rekeys and status(pair.ground).rekeys


STARTS = {
    "start": first_start,
    "air": after_a_restart_of("air"),
    "ground": after_a_restart_of("ground"),
    "rekey": rekey,
}


def meddle(pair, number, action):
    """Hands the write of that number, of either end, to `action`. Returns the count of writes so far, in a list."""
    count = [0]
    for radio in (pair.radios.air, pair.radios.ground):

        def write(data, write=radio.write):
            count[0] += 1
            action(write, data) if count[0] == number else write(data)
            return len(data)

        radio.write = write
    return count


def combinations(*choices):
    every = list(itertools.product(*choices))
    return every if os.environ.get("EXHAUSTIVE") else random.Random(repr(every)).sample(every, 6)


def messages(start, radio):
    pair, done = STARTS[start](radio)
    count = meddle(pair, 0, None)
    pair.run(0.001)
    while not (done(pair) and pair.connect(0)):
        pair.run(0.01)
    assert count[0] >= 3
    return range(1, count[0] + 1)


def recovers(pair, done):
    """A command crosses each way within 3 s, as a station would send it: again and again."""
    assert pair.run_until(
        lambda: not any(getattr(radio, "searching", False) for radio in (pair.radios.air, pair.radios.ground))
    )
    station, vehicle, deadline = Speaker(), Speaker(1, 1), pair.now + 3
    pair.air.arrivals.clear()
    pair.ground.arrivals.clear()
    while not (pair.air.arrivals and pair.ground.arrivals and pair.connect(0)):
        if pair.now > deadline:
            return False
        pair.ground.send(station.command())
        pair.air.send(vehicle.ack())
        pair.run(0.1)
    return any(done(pair) or pair.run(0.5) for _ in range(2 * int(REKEY_RETRY + 3)))


@pytest.mark.parametrize(("start", "radio"), list(itertools.product(STARTS, RADIOS)))
def test_each_message_may_be_lost_doubled_or_delayed(start, radio):
    for number, fate in combinations(messages(start, radio), ["lost", "doubled", 0.2, 0.6, 2, 11]):
        pair, done = STARTS[start](radio)
        delay = 0 if isinstance(fate, str) else fate

        def act(write, data, fate=fate, delay=delay, pair=pair):
            if fate != "lost":
                pair.clock.after(delay, lambda: write(data * (1 + (fate == "doubled"))))

        count = meddle(pair, number, act)
        assert pair.run_until(lambda count=count, number=number: count[0] >= number)
        pair.run(delay)
        assert recovers(pair, done), (number, fate)


@pytest.mark.parametrize("restarting", [None, "air", "ground"])
@pytest.mark.parametrize(("start", "radio"), list(itertools.product(STARTS, RADIOS)))
def test_a_fade_of_any_length_may_begin_at_each_message_and_either_end_restart(start, radio, restarting):
    """The fade takes that message, so it follows the one before."""
    for number, fade in combinations(messages(start, radio), [0, *FADES]):
        pair, done = STARTS[start](radio)
        count = meddle(pair, 0, None)
        assert pair.run_until(lambda count=count, number=number: count[0] >= number)
        pair.radios.outage(fade)
        if restarting:
            getattr(pair, restarting).reboot()
        pair.run(fade)
        assert recovers(pair, (lambda pair: True) if restarting else done), (number, fade)


@pytest.mark.parametrize("seed", range(3))
def test_heartbeats_that_fall_together_do_not_collide_for_ever(seed):
    pair, speaker = linked(57600, seed=seed), Speaker()
    pair.clock.every(1, lambda: (pair.air.send(speaker.heartbeat()), pair.ground.send(speaker.heartbeat())))
    pair.run(1.3)
    pair.radios.outage(15)
    pair.run(15)
    assert pair.connect(3)


@pytest.mark.parametrize("limited", ["air", "ground"])
def test_the_link_comes_up_with_a_duty_limit_at_one_end(limited):
    limits = {"duty_cycle": 0.01}, {"duty_cycle": None}
    air, ground = limits if limited == "air" else reversed(limits)
    assert unlinked(57600, ground=ground, **air).connect(10)


@pytest.mark.parametrize("seed", range(12))
def test_a_ground_that_restarts_without_padding_gets_a_word_in(seed):
    pair, vehicle = linked(57600, seed=seed), Speaker(1, 1)
    pair.clock.every(0.05, lambda: pair.air.send(vehicle.attitude()))
    pair.clock.every(1, lambda: pair.air.send(vehicle.heartbeat()))
    pair.run(2)
    unpadded = replace(pair.settings, padding=False)
    pair.ground.boot = lambda end: Link(unpadded, pair.nodes[1], random=random.Random(seed).randbytes, wake=end.wake)
    pair.ground.reboot()
    pair.run(0.05)
    assert pair.connect(6)
