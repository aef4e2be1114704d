import tracemalloc
from types import SimpleNamespace

from mavsec.management.exchange import Exchange, Message
from mavsec.management.pipes import MOST_WAITING, Sessions
from rfbench.sim import RadioPair, SecurePair


def test_a_vehicle_that_floods_the_ground_with_requests_takes_bounded_memory(caplog):
    pair = SecurePair(RadioPair("sik"))
    assert pair.connect()
    sessions, link, refusal = Sessions(), pair.ground.link, SimpleNamespace(pack=lambda: bytes(100))
    sessions.follow([("radio", link, True)], {}, 0.0)
    exchange = Exchange(lambda message: sessions.send(sessions.peers[0].session, message), lambda request: refusal)
    request = bytes([1, 0, 1, 0]) + Message({"kind": "status"}).pack()
    tracemalloc.start()
    for _ in range(2 * MOST_WAITING):
        exchange.receive(request, 0.0)
    held, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200_000 and most < 4_000_000
    assert caplog.text.count("floods this gateway") == 1
