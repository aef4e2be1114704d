"""Two real radios as a testbed. The near one is the ground end."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from mavsec.errors import MavsecError
from mavsec.link import Profile
from mavsec.radios import Model, setup
from mavsec.system.interrupts import uninterrupted
from rfbench.results import Cell
from rfbench.sim import RadioPair
from rfbench.testbed.base import Testbed
from rfbench.testbed.device import Device
from rfbench.testbed.realtime import TTY_BUFFER, RealPair

_CHECK = b"rf-bench"
_CHECKS = 5


class Hardware(Testbed):
    """Use it in a `with` block, whose end puts back any radio setting that was changed."""

    source = "measured"

    def __init__(
        self, model: Model, profile: Profile, seed: int, loss: float, near: Device, far: Device, network: float | None
    ) -> None:
        """`network` is the round trip to a far radio that is lent over TCP."""
        super().__init__(model, profile, seed, loss)
        self.device, self._devices, self._network = near.name, (near, far), network
        self._original: dict[Device, dict[str, int]] = {}
        self._applied: dict[Device, dict[str, int]] = {}
        self._wanted: dict[str, int] | None = None

    def __enter__(self) -> Self:
        for source, sink in self._devices, self._devices[::-1]:
            if not any(self._crosses(source, sink) for _ in range(_CHECKS)):
                raise MavsecError(
                    f"nothing sent on {source.name} arrives on {sink.name} at {self.profile.baud} baud; "
                    "check --baud, and that the radios are on the same channel"
                )
        return self

    def __exit__(self, *error: object) -> None:
        self._wanted = None
        with uninterrupted():
            self._apply()

    def describe(self) -> dict[str, Cell]:
        network = {} if self._network is None else {"network_round_trip_ms": round(self._network * 1000, 2)}
        return {**super().describe(), "near": self._devices[0].name, "far": self._devices[1].name, **network}

    @contextmanager
    def changed(self, packet_size: int, timeout: float) -> Iterator[None]:
        for device in self._devices:
            if device not in self._original:
                found = setup.show(device, [self.profile.baud]).settings
                old = {name: value for name, value in found.items() if name in ("packet_size", "packet_timeout_ms")}
                self._original[device] = self._applied[device] = old
        try:
            self._wanted = {"packet_size": packet_size, "packet_timeout_ms": round(timeout * 1000)}
            self._apply()
            with self._profile_changed(packet_size, timeout):
                yield
        finally:
            self._wanted = None  # a change takes seconds, so the old settings return only when they are needed

    def _apply(self) -> None:
        faults = []
        for device, original in self._original.items():
            wanted = self._wanted or original
            if self._applied[device] != wanted:
                self._applied[device] = {}
                try:
                    setup.change(device, wanted, [self.profile.baud])
                    self._applied[device] = wanted
                except MavsecError as error:
                    old = " ".join(f"{name}={value}" for name, value in original.items())
                    faults.append(f"{error}. The radio on {device.name} had {old}; `mavsec radio set` puts that back")
        if faults:
            raise MavsecError("\n".join(faults))

    def _radios(self, seed: int, loss: float) -> RadioPair:
        self._apply()
        self._await_silence()
        return RealPair(self.model.name, self.profile, *self._devices, loss, seed)

    @property
    def _slowest_packet(self) -> float:
        profile = self.profile
        return 0.1 + profile.packet_timeout + profile.latency + 3 * profile.send_time(profile.packet_size)

    def _await_silence(self) -> None:
        start = heard = time.monotonic()
        while time.monotonic() < heard + self._slowest_packet:
            if b"".join(device.read(0.01) for device in self._devices):
                heard = time.monotonic()
            if heard > start + 10 + 4 * TTY_BUFFER / self.profile.rate:
                raise MavsecError("the radios keep receiving data; switch off whatever else sends on their channel")

    def _crosses(self, source: Device, sink: Device) -> bool:
        source.write(_CHECK)
        heard, deadline = b"", time.monotonic() + 1 + self._slowest_packet
        while _CHECK not in heard and time.monotonic() < deadline:
            heard += sink.read(0.05)
        return _CHECK in heard
