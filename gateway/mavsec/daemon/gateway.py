"""Owns the radios, the endpoints and the router, and keeps them in line with a setup."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, Protocol

from mavsec.config import RadioConfig
from mavsec.control.protocol import ControlError
from mavsec.control.report import Reloaded
from mavsec.daemon import radio_status
from mavsec.daemon.changes import compare
from mavsec.daemon.companion import Companion
from mavsec.daemon.devices import Devices
from mavsec.daemon.endpoint import Endpoint
from mavsec.daemon.guard import Guard, require_disarmed
from mavsec.daemon.notices import Notices
from mavsec.daemon.radio import Radio, Services
from mavsec.daemon.seating import Seating
from mavsec.daemon.setup import Setup
from mavsec.daemon.transceiver import Transceiver
from mavsec.link import Bonds
from mavsec.mavlink.definitions import use_dialects
from mavsec.routing import Router
from mavsec.system import clock
from mavsec.system.reactor import stay_alert
from mavsec.system.threads import in_thread
from mavsec.tlog.recorder import Recorder

log = logging.getLogger(__name__)


class Management(Protocol):
    """What runs one end from the other, over the link."""

    def tick(self) -> None: ...
    def heard(self, radio: Radio, messages: list[bytes]) -> None: ...
    async def ask(self, kind: str, peer: str | None, fields: dict[str, Any]) -> dict[str, Any]: ...


class Gateway:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.started = clock.now()
        self.router = Router(setup.config.routing)
        self.router.on_addressed = stay_alert
        self.radios: dict[str, Radio] = {}
        """Each link, by its device; on a shared radio, with the vehicle's node id."""
        self.guard = Guard(self.router.vehicles, self.radios.values())
        self.endpoints: dict[str, Endpoint] = {}
        """By URL."""
        self.recorder: Recorder | None = None
        self.companion = Companion(self.router)
        self.request_stop: Callable[[], None] = lambda: None
        """Set by the process that runs the gateway, which then ends cleanly."""
        self.management: Management | None = None
        """Set before the start."""
        self._notices = Notices(self.router, self.endpoints.values(), self.radios.values())
        self._seatings: dict[str, Seating] = {}
        self._services = Services(
            self.router, Devices(setup), Bonds(), self._notices.link_changed, self._heard, self._steer
        )

    @property
    def devices(self) -> Devices:
        return self._services.devices

    def _heard(self, radio: Radio, messages: list[bytes]) -> None:
        if self.management:
            self.management.heard(radio, messages)

    def start(self) -> None:
        self._follow_keys()
        self._open()

    async def stop(self) -> None:
        await self.companion.stop()
        await asyncio.gather(*(seating.stop() for seating in self._seatings.values()))
        await asyncio.gather(*(endpoint.transport.stop() for endpoint in self.endpoints.values()))
        await asyncio.gather(self.devices.close(), self._stop_recorder())

    def tick(self, now: float) -> None:
        """Call once a second: autopilots step their rates once a report, so that is the gain which the link assumes."""
        self.router.expire(now)
        self._notices.tick(now)
        self._end_old_epochs(now)
        self.companion.tick(now)
        if self.management:
            self.management.tick()
        for radio in self.radios.values():
            radio.rates.sample(now)
        reports = self._reports(now)
        for endpoint in self.endpoints.values():
            endpoint.rates.sample(now)
            endpoint.seek_baud(now)
            endpoint.find_telemetry()
            endpoint.send_radio_status(*reports, now)
            if reports[0] or (not self.radios and len(self.endpoints) > 1):  # then a vehicle may be waiting
                endpoint.knock(self.router.free_ids(), now)

    def _reports(self, now: float) -> tuple[radio_status.RadioStatus | None, radio_status.RadioStatus | None]:
        return radio_status.choose({x.config.label: x.status(now) for x in self.radios.values()}, self.router, now)

    def _steer(self, now: float) -> None:
        steering, _ = self._reports(now)
        for endpoint in self.endpoints.values():
            endpoint.send_radio_status(steering, None, now)

    def preview(self, setup: Setup) -> Reloaded:
        in_use = {url for url, endpoint in self.endpoints.items() if endpoint.in_use(clock.now())}
        return compare(self.setup, setup, in_use, self.guard.report())

    async def apply(self, setup: Setup, force: bool) -> Reloaded:
        """Touches only what differs. One call at a time."""
        if not force:
            setup.require_sealing(self.setup)
        outcome = self.preview(setup)
        require_disarmed(outcome["endangers"], f"this could cut its link ({'; '.join(outcome['changes'])})", force)
        for radio in (seating.transceiver for seating in self._seatings.values()):
            if radio.phase == "released" and not self._keeps(radio, setup):
                raise ControlError("busy", f"another program has borrowed {radio.config.label}; wait for it")
        old, self.setup = self.setup, setup
        self._follow_keys()
        if setup.config.routing != old.config.routing:
            self.router.apply(setup.config.routing)
        await self.companion.stop_what_differs(old, setup)
        await self._update_radios()
        if setup.identity != old.identity:  # then no radio is left that uses the old ones
            await self.devices.close()
            self._services.devices = Devices(setup)
        await self._update_endpoints()
        if (setup.config.tlog, setup.recipient) != (old.config.tlog, old.recipient):
            await self._stop_recorder()
        self._open()
        return outcome

    def _follow_keys(self) -> None:
        node = self.guard.node = self.setup.node
        self.router.keep_peers(node.peers - node.revoked if node else ())

    @staticmethod
    def _keeps(radio: Transceiver, setup: Setup) -> RadioConfig | None:
        """The radio's new settings, if its link can go on with them."""
        config = next((config for config in setup.config.radio if config.device == radio.config.device), None)
        return config if config and setup.link_terms(config) == radio.setup.link_terms(radio.config) else None

    async def _update_radios(self) -> None:
        for device, seating in list(self._seatings.items()):
            if config := self._keeps(seating.transceiver, self.setup):
                seating.apply(config, self.setup, clock.now())
            else:
                await self._seatings.pop(device).stop()
            self._list_radios()
        self._end_old_epochs(clock.now())

    def _list_radios(self) -> None:
        self.radios.clear()
        for device, seating in self._seatings.items():
            self.radios |= {device if key is None else f"{device}/{key:08x}": x for key, x in seating.radios.items()}

    def _end_old_epochs(self, now: float) -> None:
        """Such a session would run on, and fail at its next handshake, perhaps in flight. So it ends on the ground."""
        for radio in (radio for radio in self.radios.values() if radio.link.old_epoch and not self.guard.holds(radio)):
            label = radio.config.label
            log.warning("%s: the keys are in a new epoch, so the link begins anew; its peer needs them too", label)
            radio.end_session(now)

    async def _update_endpoints(self) -> None:
        wanted = {config.url: config for config in self.setup.config.endpoint}
        for url, endpoint in list(self.endpoints.items()):
            config = wanted.get(url)
            if config is None or config.flow_control != endpoint.config.flow_control:
                await self.endpoints.pop(url).transport.stop()
            elif config != endpoint.config:
                endpoint.apply(config)

    def _open(self) -> None:
        """Starts whatever the setup names and is not running, and puts all in the file's order."""
        config = self.setup.config
        use_dialects(self.setup.dialects)
        for radio in config.radio:
            if radio.device not in self._seatings:
                seating = self._seatings[radio.device] = Seating(radio, self.setup, self._services)
                seating.apply(radio, self.setup, clock.now())
                seating.transceiver.resume()
            self._seatings[radio.device] = self._seatings.pop(radio.device)
        self._list_radios()
        for endpoint in config.endpoint:
            if endpoint.url not in self.endpoints:
                self.endpoints[endpoint.url] = Endpoint(endpoint, self.router)
                self.endpoints[endpoint.url].transport.start()
            self.endpoints[endpoint.url] = self.endpoints.pop(endpoint.url)
        if config.tlog.folder and not self.setup.sealing_fault and self.recorder is None:
            self.recorder = Recorder(config.tlog, self.setup.path, self.router.vehicles, self.setup.recipient)
            self.router.taps.append(self.recorder.record)
        self.companion.start(self.setup, self.recorder.folder if self.recorder else None)

    async def _stop_recorder(self) -> None:
        if recorder := self.recorder:
            self.recorder = None
            self.router.taps.remove(recorder.record)
            await in_thread(recorder.close)
