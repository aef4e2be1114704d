"""The vehicle and the station at the two ends of a simulated link, in virtual time."""

import random
from typing import Any

from rfbench.frames import Talker, mavlink
from rfbench.sim import End, Pair, SecurePair, Timer
from rfbench.vehicle.autopilot import Vehicle
from rfbench.vehicle.station import Job, Station

JITTER = 0.01


class Sortie:
    """Takes over both ends' `on_frame`. Over a mavsec link, the vehicle gets RADIO_STATUS as from a gateway."""

    def __init__(
        self, pair: Pair[Any], vehicle: Vehicle | None = None, station: Station | None = None, flow_control: bool = True
    ) -> None:
        self.pair, self.vehicle, self.station = pair, vehicle or Vehicle(), station or Station()
        self.offered = self.delivered = 0
        """The vehicle's bytes."""
        self._random = random.Random(pair.radios.seed)
        self._timers = [Timer(pair.clock, self._poll_vehicle), Timer(pair.clock, self._poll_station)]
        pair.air.on_frame, pair.ground.on_frame = self._to_vehicle, self._to_station
        for timer in self._timers:
            timer.set(pair.now)
        if flow_control and isinstance(pair, SecurePair):
            self._radio = Talker(51, mavlink.MAV_COMP_ID_TELEMETRY_RADIO)
            pair.air.on_steer = lambda: self._report(pair.air)
            pair.clock.every(1.0, pair.air.on_steer)

    @property
    def now(self) -> float:
        return self.pair.now

    def finish(self, job: Job, timeout: float = 600.0) -> Job:
        """Runs until a job that was just started on the station is done, or the time is up."""
        self._timers[1].set(self.now)
        self.pair.run_until(lambda: job.done, timeout)
        return job

    def _about(self, deadline: float) -> float:
        """Real timers are a little late. Exact ones would make a retry collide with the same frame every time."""
        return deadline + self._random.uniform(0, JITTER) if deadline > self.now else deadline

    def _report(self, end: End[Any]) -> None:
        if end.running:
            self._radio.say.radio_status_send(255, 255, end.link.status(end.now).txbuf, 255, 255, 0, 0)
            self._to_vehicle(*self._radio.take())

    def _to_vehicle(self, frame: bytes) -> None:
        self.vehicle.receive(frame, self.now)
        self._timers[0].set(self._about(self.vehicle.deadline))

    def _to_station(self, frame: bytes) -> None:
        self.delivered += len(frame)
        self.station.receive(frame, self.now)
        self._timers[1].set(self._about(self.station.deadline))

    def _poll_vehicle(self) -> None:
        for frame in self.vehicle.poll(self.now):
            self.offered += len(frame)
            self.pair.air.send(frame)
        self._timers[0].set(self._about(self.vehicle.deadline))

    def _poll_station(self) -> None:
        for frame in self.station.poll(self.now):
            self.pair.ground.send(frame)
        self._timers[1].set(self._about(self.station.deadline))
