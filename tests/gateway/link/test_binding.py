import itertools

from mavsec.radios import MODELS
from rfbench.sim import RadioPair, SecurePair
from tests.gateway.frames import Voice


def test_any_number_of_frames_may_wait_for_one_poll_and_each_has_its_place():
    pair, voice = SecurePair(RadioPair("serial", MODELS["serial"].profile(baud=921_600))), Voice()
    assert pair.connect()
    pair.run(1)
    heard = []
    pair.radios.ground.on_receive = heard.append
    frames = [voice.attitude(n) for n in range(300)] + [voice.carrying(b"%d" % n) for n in range(60)]
    for frame in frames:
        pair.air.send(frame)
    pair.run(0.2)
    pair.ground.link.receive(b"".join(heard), pair.ground.now)
    output = pair.ground.link.poll(pair.ground.now)
    placed = sorted(zip(output.places, output.frames, strict=True))
    assert placed == list(zip(itertools.count(placed[0][0]), frames))
