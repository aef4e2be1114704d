"""Fetching a log without pause, beside a vehicle's traffic."""

import math
import random

import pytest

from mavsec.management.end import PART
from mavsec.management.exchange import Exchange, Message
from mavsec.management.pipes import Sessions
from rfbench.audit import Audit
from rfbench.vehicle import traffic
from tests.gateway.link.rig import linked, radios

SECONDS = 40


def fly(model, load, fetching=True, armed=False, loss=0.0):
    """The audit's figures, and the bytes a second that were fetched."""
    pair, rng, replies = linked(on=radios(57_600, loss, model=model)), random.Random(1), []

    def manage(end):
        sessions = Sessions()
        sessions.follow([("radio", end.link, True)], {}, end.now)
        exchange = Exchange(lambda message: sessions.send(1, message), lambda _: Message({}, rng.randbytes(PART)))

        def turn():
            for message in end.link.messages():
                exchange.receive(message, end.now)
            if end is pair.ground and (not replies or replies[-1].done()):
                replies.append(exchange.ask(Message({"kind": "read"}), end.now))
            sessions.feed(armed, end.now)
            end.wake()

        pair.clock.every(0.02, turn)

    if fetching:
        manage(pair.air), manage(pair.ground)
    audit = Audit(pair)
    audit.play(traffic(SECONDS + 10, load))
    began = pair.now
    figures = audit.measure(SECONDS)
    assert audit.violations == []
    return figures, sum(len(reply.result().data) for reply in replies if reply.done()) / (pair.now - began)


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_a_fetch_takes_spare_room_on_the_ground_and_a_trickle_in_flight(model):
    (alone, _), (beside, rate), (flying, trickle) = (
        fly(model, 1500, False),
        fly(model, 1500),
        fly(model, 1500, armed=True),
    )
    print(f"\n{model}: {rate:.0f} B/s disarmed, {trickle:.0f} B/s armed", alone, beside, flying, sep="\n")
    assert rate > 300 and trickle < 100
    for figures in (beside, flying):
        assert math.isclose(figures.delivered, alone.delivered, abs_tol=0.005) and figures.commands_answered == 1


def test_it_keeps_off_a_lossy_link():
    assert fly("sik", 1500, loss=0.3)[1] < 100
