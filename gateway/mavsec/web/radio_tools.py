"""Finding radios, and reading and changing their settings. The gateway lends its device meanwhile."""

import dataclasses
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from mavsec.config import RadioConfig
from mavsec.errors import MavsecError
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.running import connected, require_disarmed
from mavsec.radios import probe, setup, stored
from mavsec.radios.setup import scan as scanning
from mavsec.radios.setup.scan import Sighting
from mavsec.system import ports
from mavsec.web.refusals import Refusal, invalid

_DANGER = "a radio in command mode carries nothing"


class RadioTools:
    def __init__(self, file: ConfigFile) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.report: setup.Report | None = None
        """The last one read, for the page to show."""

    @property
    def busy(self) -> bool:
        return self._lock.locked()

    def ports(self) -> list[str]:
        radios = self._file.read().config.radio
        configured = [radio.device for radio in radios if radio.address().scheme == "serial"]
        known = set(map(ports.identity, configured))
        return configured + [port for port in scanning.serial_ports() if ports.identity(port) not in known]

    def scan(self, devices: Sequence[str], force: bool) -> list[Sighting]:
        """Without `devices`, tries every port. Nothing is written to the port of an endpoint."""
        config = self._file.read().config
        taken = {ports.identity(e.address().host) for e in config.endpoint if e.address().scheme == "serial"}
        for device in devices:
            require_serial_port("devices", device)
        wanted = list(dict.fromkeys(devices or self.ports()))
        free = [device for device in wanted if ports.identity(device) not in taken]
        with self._borrowed(free, force):
            found = {each.device: each for each in scanning.scan(free, force=force)}
        return [found.get(device) or Sighting(device, None, "an endpoint uses it") for device in wanted]

    def ask(self, device: str, changes: Mapping[str, int], force: bool) -> setup.Report:
        """Makes the changes, if any, and reads the settings."""
        require_serial_port("device", device)
        radio, state = self._configured(device), self._file.keys_folder()
        device = radio.device if radio else device
        likely = [radio.settings(stored(state, device, radio.model)).radio.baud] if radio else []
        bauds, listener = (*likely, *setup.BAUDS), None if force else scanning.refuse_if_armed
        with self._borrowed([device], force):
            try:
                with setup.SerialPort(device) as port:
                    report = (
                        setup.change(port, changes, bauds, listener) if changes else setup.show(port, bauds, listener)
                    )
            except scanning.Armed as error:
                raise Refusal("armed", str(error).partition("; ")[0]) from error
            except OSError as error:
                raise invalid("device", setup.explain(device, error)) from error
            except MavsecError as error:
                key = str(error).partition(" ")[0]
                raise invalid(f"changes.{key}" if key in changes else "device", str(error)) from error
            notes = self._remember(radio, report) if radio else []
        notes += [
            f"The radio took {key} = {report.settings.get(key)} in place of {value}."
            for key, value in changes.items()
            if report.settings.get(key) != value
        ]
        self.report = dataclasses.replace(report, advice=[*report.advice, *notes])
        return self.report

    def _remember(self, radio: RadioConfig, report: setup.Report) -> list[str]:
        try:
            probe.remember(self._file.keys_folder(), report)
        except MavsecError as error:
            return [f"Not stored for the gateway: {error}."]
        return [
            f"The gateway's settings say {key} = {stated:g}: change that to {value} under Settings, or clear it."
            for key, value in report.profile_settings.items()
            if (stated := getattr(radio, key)) not in (None, value)
        ]

    def _configured(self, device: str) -> RadioConfig | None:
        radios = self._file.read().config.radio
        return next((each for each in radios if ports.identity(each.device) == ports.identity(device)), None)

    @contextmanager
    def _borrowed(self, devices: Sequence[str], force: bool) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            raise Refusal("busy", "a radio is being asked already; wait for that")
        with ExitStack() as stack:
            stack.callback(self._lock.release)
            gateway = stack.enter_context(connected(self._file.path))
            wanted = set(map(ports.identity, devices))
            used = {radio["device"] for radio in gateway.status()["radios"]} if gateway else set()
            lent = sorted(device for device in used if ports.identity(device) in wanted)
            require_disarmed(gateway, _DANGER, force, radios=lent)
            for device in lent:
                # A client has one loan, which ends when it closes.
                if lender := stack.enter_context(connected(self._file.path)):
                    stack.enter_context(lender.released(device, force))
            yield


def require_serial_port(field: str, device: str) -> None:
    if not ports.is_port(device):
        raise invalid(field, f"{device!r} is no serial port of this machine; check that the radio is plugged in")
