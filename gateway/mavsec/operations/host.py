"""This gateway's machine, as management over the link sees it. It runs on a thread of the gateway's own process."""

import logging
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from mavsec import files
from mavsec.config import RadioConfig
from mavsec.control import Client, NotRunningError
from mavsec.daemon.setup import Setup
from mavsec.errors import MavsecError
from mavsec.management.end import Shared
from mavsec.management.journal import Change, Journal, Side
from mavsec.management.status import FarEvent, FarFinding, FarLog, FarPort, FarSettings, FarStatus
from mavsec.operations import journal
from mavsec.operations.config_file import ConfigFile, Saved
from mavsec.operations.far import SHARED_RADIO
from mavsec.operations.node_keys import NodeKeys
from mavsec.operations.refusal import Refusal
from mavsec.operations.running import connected
from mavsec.operations.sensors import Sensors
from mavsec.operations.settings import refuse_slow_radios
from mavsec.operations.tlog_rules import check_far_change
from mavsec.operations.troubles import troubles
from mavsec.radios import last_report, probe, stored
from mavsec.radios import setup as radio_setup
from mavsec.radios.model import choices
from mavsec.tlog.folder import list_logs

log = logging.getLogger(__name__)

_FIXED_TABLES = ("node", "web")
"""They say who may manage the gateway, and are the way to mend it by cable."""


class Host:
    def __init__(self, setup: Callable[[], Setup], restart: Callable[[], None], sensors: Sensors) -> None:
        """`setup` gives what the gateway runs with. It has a node."""
        self._setup, self.restart = setup, restart
        self._file = ConfigFile(setup().path)
        self.sensors = sensors

    @property
    def managed(self) -> bool:
        return self._setup().config.node.managed

    @property
    def delivers(self) -> bool:
        node = self._setup().node
        return bool(node and node.delivers)

    @property
    def _state(self) -> Path:
        return self._setup().config.node.state or self._file.keys_folder()

    def update_for(self, vehicle: int) -> bytes:
        node = self._setup().node
        return node.parts_for(vehicle) if node and node.delivers else b""

    def take_update(self, update: bytes) -> bool:
        """Whether it held anything new."""
        if (node := self._setup().node) and node.updated(update) == node:
            return False
        if failure := NodeKeys(self._state, self._file).update(update).reload_failure:
            raise MavsecError(failure)
        return True

    def status(self, on_trial: bool, events: bool) -> FarStatus:
        from importlib.metadata import version

        from mavsec.doctor import examine

        setup = self._setup()
        assert setup.node is not None
        with self._gateway() as gateway:
            status = gateway.status()
        states = [("radio", each, each["link"]["state"]) for each in status["radios"]]
        return FarStatus(
            name=setup.node.name,
            version=version("mavsec"),
            uptime=round(status["uptime"]),
            epoch=setup.node.epoch,
            serial=setup.node.serial,
            armed=status["armed"],
            temperature=self.sensors.temperature(),
            undervoltage=self.sensors.undervoltage(),
            on_trial=on_trial,
            ports=[
                FarPort.model_validate(
                    {"kind": kind, "name": port["name"], "state": state if port["state"] == "open" else port["state"]}
                    | {"rate_in": round(port["rate_in"]), "rate_out": round(port["rate_out"])}
                )
                for kind, port, state in (*states, *(("endpoint", each, "open") for each in status["endpoints"]))
            ],
            findings=[FarFinding.model_validate(asdict(finding)) for finding in examine(setup.config, status)],
            events=[
                FarEvent(age=round(event["age"]), level=event["level"], text=event["text"])
                for event in (status["events"] if events else ())
            ],
        )

    def troubles(self) -> list[str]:
        with self._gateway() as gateway:
            return troubles(gateway.status())

    def settings(self) -> FarSettings:
        saved = self._file.read()
        return FarSettings(revision=saved.revision, text=saved.text)

    def plan_text(self, device: str, revision: str, text: str) -> Change:
        saved, running = self._file.read(), self._setup()
        if saved.revision != revision:
            raise Refusal("conflict", "the air end's settings were changed after you loaded them, so nothing was saved")
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        new = Setup.load(self._file.path, text)
        if not new.config.radio:
            raise MavsecError("these settings have no [[radio]], so the air end could never be reached again")
        refuse_slow_radios(running.config, new.config, self._file.path.name)
        for table in _FIXED_TABLES:
            if getattr(new.config, table) != getattr(running.config, table):
                raise MavsecError(f"[{table}] cannot be changed over the link; change it on the air end itself")
        check_far_change(running, new)
        if any(radio.device == device and radio.cipher != self._radio(device).cipher for radio in new.config.radio):
            raise MavsecError("both ends must have the same cipher; change it with `mavsec far both`")
        return Change(device=device, before=self._present(saved), after=Side(text=text), notes=self._preview(text))

    def plan_shared(self, device: str, shared: Shared) -> Change:
        if any(each.shared and device.startswith(f"{each.device}/") for each in self._setup().config.radio):
            raise MavsecError(SHARED_RADIO)
        saved, radio = self._file.read(), self._radio(device)
        before = self._present(saved)
        own = _checked(radio, {key: value for key, value in shared.items() if key != "cipher"})
        # A fact that the file states overrules what the radio reports, so it must follow.
        stated = {key: value for key, value in shared.items() if getattr(radio, key, None) is not None}
        tables = tomllib.loads(saved.text)
        after = Side(radio=own)
        tables["radio"][saved.config.radio.index(radio)] |= stated
        after.text = self._file.text_for(tables) if stated else saved.text
        notes = self._preview(after.text) + [f"the radio's {key} is {value}" for key, value in own.items()]
        if own:
            if (last := last_report.load(self._state, device)) and last.model == radio.model:
                radio_setup.operations.check(own, last)  # before the link is paused
            report = self._show(radio)
            radio_setup.operations.check(own, report)
            before.radio = {key: report.settings[key] for key in own}
        return Change(device=device, before=before, after=after, notes=notes)

    def put_on(self, change: Change, new: bool) -> None:
        side, other = (change.after, change.before) if new else (change.before, change.after)
        if side == Side():
            return
        saved = self._file.read()
        if side.text is not None and saved.text == other.text != side.text:  # a person's own edit is never written over
            self._file.write(saved.encode(side.text))
        try:
            if side.radio:
                radio = self._radio(change.device)
                with self._borrowed(radio) as port:
                    probe.remember(self._state, radio_setup.change(port, side.radio, self._bauds(radio)))
        finally:
            with self._gateway() as gateway:
                gateway.reload(force=True)

    def free_radio(self, device: str) -> None:
        self._show(self._radio(device))

    def load_journal(self) -> Journal:
        return journal.load(self._state)

    def save_journal(self, changed: Journal) -> None:
        journal.save(self._state, changed)

    def logs(self) -> list[FarLog]:
        with files.explained("read", self._setup().config.tlog.folder or "the logs"):
            return [FarLog(name=path.name, size=path.stat().st_size) for path in self._logs()]

    def read_log(self, name: str, offset: int, size: int) -> bytes:
        with files.explained("read", name):
            path = next((path for path in self._logs() if path.name == name), None)
            if path is None or not 0 <= offset <= path.stat().st_size:
                raise MavsecError(f"the air end has no log {name!r} of that length; see `mavsec far logs`")
            with path.open("rb") as file:
                file.seek(offset)
                return file.read(size)

    def _logs(self) -> list[Path]:
        folder = self._setup().config.tlog.folder
        return list_logs(folder) if folder and folder.is_dir() else []

    def _present(self, saved: Saved) -> Side:
        """The way back must be what the link runs on now."""
        if saved.error or saved.config != self._setup().config:
            raise Refusal("conflict", f"{self._file.path} differs from what its gateway runs; reload or restart that")
        return Side(text=saved.text)

    def _preview(self, text: str) -> list[str]:
        with self._gateway() as gateway:
            return gateway.preview(text)["changes"]

    def _radio(self, device: str) -> RadioConfig:
        for radio in self._setup().config.radio:
            if radio.device == device:
                return radio
        raise MavsecError(f"the settings no longer have the radio {device}")

    def _show(self, radio: RadioConfig) -> radio_setup.Report:
        with self._borrowed(radio) as port:
            return radio_setup.show(port, self._bauds(radio))

    def _bauds(self, radio: RadioConfig) -> list[int]:
        return [radio.settings(stored(self._state, radio.device, radio.model)).radio.baud]

    @contextmanager
    def _borrowed(self, radio: RadioConfig) -> Iterator[radio_setup.Port]:
        with self._gateway() as gateway, gateway.released(radio.device, force=True):
            try:
                with radio_setup.SerialPort(radio.device) as port:
                    yield port
            except OSError as error:
                raise MavsecError(radio_setup.explain(radio.device, error)) from error

    @contextmanager
    def _gateway(self) -> Iterator[Client]:
        with connected(self._file.path) as gateway:
            if gateway is None:
                raise NotRunningError("the gateway is stopping")
            yield gateway


def _checked(radio: RadioConfig, settings: Shared) -> dict[str, int]:
    """The radio's own settings, if it can take them."""
    if not settings:
        return {}
    if radio.model not in radio_setup.MODELS or radio.address().scheme != "serial":
        raise MavsecError(f"only the cipher can be changed on {radio.label}, which is no SiK or SRF on a serial port")
    if not radio.probe:
        raise MavsecError(f"{radio.label} has probe = false, which forbids its command mode; remove that first")
    allowed = radio_setup.operations.DIALECTS[radio.model].allowed
    radio_setup.operations.check_names(settings, {"cipher", *allowed} - {"baud"}, f"a link of {radio.model} radios")
    for key, value in settings.items():
        if type(value) is not int or value not in allowed[key]:
            raise MavsecError(f"{key} must be {choices(allowed[key])} on a {radio.model}, not {value}")
        if key == "air_rate" and (cause := radio_setup.operations.too_slow(radio.model, value)):
            raise MavsecError(f"{key} {cause}")
    return {key: int(value) for key, value in settings.items()}
