"""Fetching a log without pause, beside a vehicle's traffic."""

import math

import pytest

from mavsec.management.end import READ_IN_FLIGHT
from mavsec.management.exchange import Exchange, Message
from mavsec.management.log_stream import Receiver, Sender
from mavsec.management.pipes import Sessions
from rfbench.audit import Audit
from rfbench.vehicle import traffic
from tests.gateway.link.rig import linked, radios
from tests.gateway.management.logs import flight_log

SECONDS = 20


@pytest.fixture(scope="module")
def log():
    return flight_log(400)


def fly(model, load, log=None, armed=False, loss=0.0):
    """The audit's figures, and the bytes of the log that were fetched in a second."""
    pair, asked, fetched = linked(on=radios(57_600, loss, model=model)), [], bytearray()
    sender, receiver = Sender(lambda at, size: log[at : at + size], 0, len(log or b"")), Receiver(0)

    def manage(end):
        sessions = Sessions()
        sessions.follow([("radio", end.link, True)], {}, end.now, flying=["radio"] * armed)
        size = READ_IN_FLIGHT if armed else 12_000
        exchange = Exchange(lambda message: sessions.send(1, message), lambda _: sender.next(size))

        def turn():
            for message in end.link.messages():
                exchange.receive(message, end.now)
            while end is pair.ground and asked and asked[0].done():
                fetched.extend(b"".join(receiver.take(asked.pop(0).result())))
            while end is pair.ground and len(asked) < 3:
                asked.append(exchange.ask(Message({"kind": "stream"}), end.now))
            sessions.feed(end.now)
            end.wake()

        pair.clock.every(0.02, turn)

    if log:
        manage(pair.air), manage(pair.ground)
    audit = Audit(pair)
    audit.play(traffic(SECONDS + 10, load))
    began = pair.now
    figures = audit.measure(SECONDS)
    assert audit.violations == [] and (log or b"").startswith(fetched)
    return figures, len(fetched) / (pair.now - began)


@pytest.mark.parametrize("model", ["sik", "srf"])
def test_a_fetch_takes_the_free_link_on_the_ground_and_a_trickle_in_flight(model, log):
    (alone, _), (beside, rate), (flying, trickle) = (
        fly(model, 1500),
        fly(model, 1500, log),
        fly(model, 1500, log, armed=True),
    )
    print(f"\n{model}: {rate:.0f} B/s disarmed, {trickle:.0f} B/s armed", alone, beside, flying, sep="\n")
    assert rate > 5000 and trickle < 200
    for figures, cost in ((beside, 0.02), (flying, 0.005)):  # on the ground, newer state may replace a few frames
        assert math.isclose(figures.delivered, alone.delivered, abs_tol=cost) and figures.commands_answered == 1


@pytest.mark.parametrize(("loss", "least"), [(0.0, 12_000), (0.15, 4000)])
def test_its_rate_on_an_idle_sik(log, loss, least):
    rate = fly("sik", 100, log, loss=loss)[1]
    print(f"\n{rate:.0f} B/s at a loss of {loss:.0%}")
    assert rate >= least
