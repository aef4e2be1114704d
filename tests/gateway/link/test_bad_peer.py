"""Noise, and an authentic peer that sends nonsense."""

import random

import pytest

from mavsec.link.medium import framing
from mavsec.link.path.record import Ack, Body
from mavsec.link.session.blocks import Subject
from mavsec.link.wire import item
from rfbench.audit import Audit
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, kinds, linked, record_air, status


def test_fuzzed_records_change_nothing():
    rng, pair = random.Random(1), linked()
    heard = record_air(pair)
    pair.ground.send(Speaker().command())
    pair.run(0.5)
    original = next(each.unit for each in framing.Deframer().feed(bytes(heard["ground"]), 0) if each.unit)
    for _ in range(20_000):
        fragment, shard = b"\xf0" + rng.randbytes(32), bytes([0xE0, rng.randrange(128)]) + rng.randbytes(8)
        record = bytearray(rng.choice([original, rng.randbytes(rng.randint(0, 600)), fragment, shard]))
        at = rng.randint(0, len(record))
        record[at : at + rng.randint(0, 3)] = rng.randbytes(rng.randint(0, 3))
        pair.air.link.receive(rng.choice([framing.stuff(bytes(record))] * 3 + [bytes(record)]), pair.air.now)
    pair.ground.send(last := Speaker().command(2))
    pair.run(2)
    assert (pair.air.frames[1:], kinds(pair.air)) == ([last], ["up"])
    assert set(status(pair.air).refused) == {"malformed", "unauthentic", "replayed"}


def forge(pair, plaintext):
    head, rest = pair.ground.link._session.records.seal(1, plaintext, pair.ground.now)
    pair.air.link.receive(framing.stuff(head + rest.result()), pair.air.now)
    pair.air.wake()


@pytest.mark.parametrize("layer", ["record", "datagram", "stream", "item"])
def test_authentic_nonsense_gives_no_frame_and_the_link_returns(layer):
    rng, pair = random.Random(2), linked()
    for _ in range(150):
        session, junk = pair.ground.link._session, rng.randbytes(rng.choice([0, 1, 3, 48, 200]))
        if session and layer == "record":
            forge(pair, junk)
        elif session and layer == "datagram":
            forge(pair, Body(datagram=junk).encode(2))
        elif session and layer == "stream":
            session.outgoing.write(junk)
        elif session:
            session.outgoing.write(item(rng.randrange(8), junk))

        pair.ground.wake()
        pair.run(0.5)
    assert pair.air.frames == []
    assert status(pair.air).refused["nonsense"] > 0
    pair.ground.reboot()
    pair.run(2)
    assert Audit(pair).measure(5, 0, 1).commands_answered == 1


def test_a_peer_that_asks_and_never_acknowledges_cannot_grow_our_memory():
    pair, requests = linked(), item(0, bytes([Subject.RESET_REQUEST])) * 200
    for number in range(200):
        forge(pair, Body(Ack(0, [], False), offset=400 * number, data=requests).encode(2))
    pair.run(0.001)
    assert kinds(pair.air) == ["up", "down"]


def test_a_codec_out_of_step_gives_no_wrong_frame_and_resets():
    pair = linked()
    audit = Audit(pair)
    audit.play(traffic(20))

    def put_out_of_step():
        encoder = pair.air.link._session.writer._encoder
        for _, _, frame in traffic(1, seed=9)[:30]:
            encoder.add(frame)
        encoder.finish()

    pair.clock.after(8, put_out_of_step)
    figures = audit.measure(10)
    assert audit.violations == []
    assert 0.95 < figures.delivered < 1
    assert kinds(pair.ground) == ["up", "codec_reset"]


def test_what_is_not_a_frame_is_refused():
    with pytest.raises(ValueError, match="whole MAVLink frame"):
        linked().air.send(Speaker().heartbeat()[:-1])


def test_endless_noise_does_not_silence_the_sender():
    pair = linked()
    pair.clock.every(0.001, lambda: pair.radios.air.inject(b"noise"))
    pair.run(0.1)
    pair.air.send(frame := Speaker(1, 1).heartbeat())
    pair.run(2)
    assert pair.ground.frames == [frame]
