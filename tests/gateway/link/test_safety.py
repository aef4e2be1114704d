"""The flight-safety rules as properties, in weather that moves frames between the stream and datagrams."""

import random

import pytest

from rfbench.frames import message_id, sender
from rfbench.sim import Faults
from tests.gateway.link.rig import Speaker, linked, radios

HEARTBEAT, WRITE, ATTITUDE, STICK, COMMAND, SETPOINT = 0, 23, 30, 69, 76, 84
LIFETIMES = {HEARTBEAT: 2, WRITE: 2, ATTITUDE: 2, COMMAND: 2, STICK: 1, SETPOINT: 1}


class Chatter:
    """Senders on both ends, one of each pair signing, whose frames all differ."""

    def __init__(self, rng, clock, send_up, send_down):
        self.sent, self._rng, self._clock = {}, rng, clock
        self._stations = Speaker(255, 190), Speaker(254, 190, signed=True)
        self._vehicles = Speaker(1, 1), Speaker(1, 100, signed=True)
        clock.every(0.07, lambda: self._say(send_up, self._order(rng.choice(self._stations), len(self.sent))))
        clock.every(0.04, lambda: self._say(send_down, self._news(rng.choice(self._vehicles), len(self.sent))))

    def _order(self, station, n):
        makers = [station.command, station.stick, station.setpoint, station.write, lambda n: station.unknown(20, 777)]
        return self._rng.choice([*makers, lambda n: station.say("heartbeat", 6, 8, 0, n, 4)])(n % 30_000)

    def _news(self, vehicle, n):
        makers = [vehicle.attitude, vehicle.attitude, vehicle.vibration, vehicle.parameter]
        return self._rng.choice([*makers, lambda n: vehicle.say("heartbeat", 2, 3, 0, n, 4)])(n % 30_000)

    def _say(self, send, frame):
        self.sent[frame] = len(self.sent), self._clock.now
        send(frame)

    def check(self, arrivals, uplink):
        frames, newest = [frame for _, frame in arrivals], {}
        assert len(frames) == len(set(frames)) > 50
        for at, frame in arrivals:
            (number, sent_at), message, signed = self.sent[frame], message_id(frame), frame[2] & 1
            assert at - sent_at <= LIFETIMES.get(message, 2 if uplink else 1e9), message
            together = signed or message in (WRITE, STICK, COMMAND, SETPOINT)
            order = sender(frame), None if together else message
            if together or message != 22:
                assert number > newest.get(order, -1), message
                newest[order] = number


def storm(rng, radios):
    seconds, radio = rng.choice([0.2, 0.8, 1.5, 2.5, 6]), rng.choice([radios.air, radios.ground])
    radios.faults = Faults(rng.choice([0, 0, 0.1, 0.4, 0.7]), rng.choice([1, 5]), delay=rng.choice([0, 0, 0.4]))
    rng.choice([radios.outage, radio.outage, radio.withhold, float])(seconds)
    return seconds + rng.uniform(0.01, 3)


@pytest.mark.parametrize("model", ["sik", "srf", "serial"])
@pytest.mark.parametrize("seed", range(3))
def test_frames_come_once_in_order_and_young_or_never(model, seed):
    rng, pair = random.Random(seed), linked(on=radios(57600, model=model, seed=seed), rekey_seconds=15, drift=1e-4)
    chatter = Chatter(rng, pair.clock, pair.ground.send, pair.air.send)
    while pair.now < 60:
        pair.run(storm(rng, pair.radios))
    chatter.check(pair.air.arrivals, uplink=True)
    chatter.check(pair.ground.arrivals, uplink=False)


def test_a_frame_that_waited_in_a_buffer_is_as_old_as_its_wait():
    pair, station = linked(), Speaker()
    for waited in (0.5, 2.1):
        pair.ground.link.send(station.command(waited), pair.ground.now, arrived=pair.ground.now - waited)
        pair.ground.wake()
    pair.run(3)
    assert len(pair.air.frames) == 1
