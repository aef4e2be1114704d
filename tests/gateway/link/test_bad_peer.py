"""Hostile bytes, through the binding. tests/core/engine/fuzz_link.c does the same to the engine under sanitizers."""

import random

import pytest

from mavsec.ciphers import NAMES, software
from mavsec.link import Link
from rfbench.audit import Audit
from rfbench.vehicle import traffic
from tests.gateway.link.rig import Speaker, kinds, linked, pieces, record_air, status, unlinked


def test_fuzzed_units_change_nothing():
    rng, pair = random.Random(1), linked()
    pair.run(2)  # the first units go as shards
    heard = record_air(pair)
    pair.ground.send(Speaker().command())
    pair.run(0.5)
    original = pieces(heard["ground"])[0]
    for _ in range(20_000):
        fragment, shard = b"\x22\xf0" + rng.randbytes(32), bytes([200]) + rng.randbytes(10)
        piece = bytearray(rng.choice([original, rng.randbytes(rng.randint(0, 600)), fragment, shard]) + b"\0")
        at = rng.randint(0, len(piece))
        piece[at : at + rng.randint(0, 3)] = rng.randbytes(rng.randint(0, 3))
        pair.air.link.receive(bytes(piece), pair.air.now)
    pair.ground.send(last := Speaker().command(2))
    pair.run(2)
    assert (pair.air.frames[1:], kinds(pair.air)) == ([last], ["up"])
    assert set(status(pair.air).refused) == {"malformed", "unauthentic", "replayed"}


def with_faulty_air(spoil):
    """The air's plaintexts pass through `spoil` before they are sealed."""

    class Faulty(software(NAMES[0])):
        def seal(self, counter, header, plaintext):
            return super().seal(counter, header, spoil(plaintext))

    pair = unlinked()
    pair.air.link = Link(pair.settings, pair.nodes[0], cipher=Faulty, random=random.Random(1).randbytes)
    assert pair.connect()
    return pair


@pytest.mark.parametrize("at", [0, -1, -6], ids=["an item", "the codec's check", "the codec's block"])
def test_authentic_nonsense_gives_no_wrong_frame_and_the_stream_begins_again(at):
    faults = []

    def spoil(plaintext):
        spoilt = bytearray(plaintext)
        if len(plaintext) > 40 and faults:
            spoilt[at] ^= faults.pop()
        return bytes(spoilt)

    pair = with_faulty_air(spoil)
    audit = Audit(pair)
    audit.play(traffic(20))
    pair.clock.after(8, lambda: faults.append(0x40))
    assert (audit.measure(10).delivered, audit.violations) == (1, [])
    assert (kinds(pair.ground), status(pair.ground).refused["nonsense"]) == (["up", "codec_reset"], 1)


def test_a_cipher_that_raises_is_not_swallowed():
    faults = []
    pair = with_faulty_air(lambda plaintext: 1 // 0 if faults else plaintext)
    faults.append(True)
    pair.air.send(Speaker().command())
    with pytest.raises(ZeroDivisionError):
        pair.run(1)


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


@pytest.mark.parametrize("side", ["air", "ground"])
def test_noise_with_any_beat_does_not_silence_an_end_that_gets_no_answer(side):
    for beat in range(1, 80, 2):
        pair, speaker = linked(), Speaker(1, 1)
        end = getattr(pair, side)
        pair.radios.outage(100)
        pair.clock.every(beat / 1000, lambda end=end: end.radio.inject(b"noise"))
        for _ in range(4):
            before = end.radio.counters.line_bytes
            end.send(speaker.heartbeat())
            pair.run(3)
            assert end.radio.counters.line_bytes > before, f"every {beat} ms"
