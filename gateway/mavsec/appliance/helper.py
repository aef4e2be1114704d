"""The privileged helper: all that the page can ask of root. It takes values, never a path or a command.

A connection carries one request and its answer, in the control socket's format.
"""

import inspect
import json
import logging
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mavsec.appliance.disk import fullness
from mavsec.appliance.host import Host, publish
from mavsec.appliance.layout import Layout
from mavsec.appliance.settings import FieldError, Settings, Wifi, clean_name
from mavsec.appliance.system import State
from mavsec.appliance.update.records import Job, Record, require_ready, software
from mavsec.control.protocol import VERSION, encode
from mavsec.errors import MavsecError
from mavsec.management.trial import Phase, Trial

log = logging.getLogger(__name__)

TRIAL_SECONDS = 180.0
GRACE_SECONDS = 1.0
"""Whatever cuts the network waits this long, so that the page's answer gets out first."""
IDLE_SECONDS = 60.0
MAX_REQUEST = 4096
METHODS = (
    *("state", "set_name", "set_wifi", "confirm", "rollback", "restart_gateway", "reboot", "shutdown"),
    *("install_update", "go_back", "dismiss_update"),
)


class Helper:
    """It is the subject of the Wi-Fi's trial, whose settings are not stored, so a power cut takes them back too."""

    def __init__(self, layout: Layout, host: Host, clock: Callable[[], float] = time.monotonic) -> None:
        self._layout, self._host, self._clock = layout, host, clock
        self._settings = Settings()
        with suppress(MavsecError):  # damaged, which is among the notices
            self._settings = Settings.load(layout.settings)
        self._trial: Trial[Wifi] = Trial(self, clock, TRIAL_SECONDS)
        self._later: dict[tuple[str, ...], float] = {}
        self._trial_mark = layout.run / "trial"
        if self._trial_mark.exists():  # a helper died in the middle of one
            self._trial.resume(self._settings.wifi, "trying")
            self._trial.poll()

    def state(self) -> State:
        wifi = self._trial.change or self._settings.wifi
        notices = self._layout.notices.read_text("utf-8").splitlines() if self._layout.notices.exists() else []
        return {
            "name": self._settings.name,
            "wifi": {"mode": wifi.mode, "ssid": wifi.ssid, "country": wifi.country},
            "wifi_present": self._host.has_wifi(),
            "ssh": bool(self._settings.ssh_keys),
            "addresses": self._host.addresses(),
            "trial": self._trial.seconds_left,
            # The sandbox shows the rest of the partition as read-only.
            "notices": notices + fullness(self._layout.system),
            "software": software(self._layout),
        }

    def set_name(self, name: str) -> None:
        try:
            self._store(replace(self._settings, name=clean_name(name)))
        except ValueError as error:
            raise FieldError("name", str(error)) from None
        self._host.set_name(self._settings.name)

    def set_wifi(self, mode: str, ssid: str, password: str | None, country: str) -> None:
        wifi = Wifi.make(mode, ssid, password, country, self._settings.wifi)
        if wifi.mode != "off" and not self._host.has_wifi():
            raise FieldError("mode", "this device has no Wi-Fi, or its image lacks the Wi-Fi firmware")
        self._trial.begin(wifi)
        self._trial.switch_now()

    def confirm(self) -> None:
        if not self._trial.seconds_left:
            raise MavsecError("no Wi-Fi settings are on trial, or their time ran out; enter them again")
        self._trial.settle(keep=True)

    def rollback(self) -> None:
        self._trial.settle(keep=False)
        self._trial.switch_now()

    def restart_gateway(self) -> None:
        self._host.systemctl("restart", "mavsec.service")

    def reboot(self) -> None:
        self._soon("reboot")

    def shutdown(self) -> None:
        self._soon("poweroff")

    def install_update(self, allow_older: bool) -> None:
        self._start(Job("upload", allow_older))

    def go_back(self) -> None:
        self._start(Job("spare"))

    def dismiss_update(self) -> None:
        if software(self._layout)["outcome"]:
            replace(Record.load(self._layout.update_record), dismissed=True).save(self._layout.update_record)

    def tick(self) -> float | None:
        """Does what is due. Returns the seconds until it must be called again, or None if nothing waits."""
        self._trial.poll()
        now = self._clock()
        for command in [command for command, due in self._later.items() if due <= now]:
            del self._later[command]
            self._host.systemctl(*command)
        if not self._trial.change and not self._later:
            self._trial_mark.unlink(missing_ok=True)
        deadlines = [*self._later.values(), *([] if (due := self._trial.due) is None else [due])]
        return min(deadlines) - now if deadlines else None

    def record(self, wifi: Wifi, phase: Phase) -> None:
        self._trial_mark.touch()

    def put_on(self, wifi: Wifi, new: bool) -> None:
        publish(self._layout, replace(self._settings, wifi=wifi) if new else self._settings)
        self._soon("restart", "mavsec-wifi.service")

    def close(self, wifi: Wifi, kept: bool) -> None:
        """`tick` removes the mark, once the Wi-Fi has restarted."""
        if kept:
            self._store(replace(self._settings, wifi=wifi))
        log.info("the new Wi-Fi settings are %s", "kept" if kept else "undone")

    def answer(self, line: bytes) -> bytes:
        try:
            method, params = self._read(line)
            if method != self.state:
                log.info("asked to %s", method.__name__)
            return encode(result=method(**params))
        except (FieldError, MavsecError) as error:
            return encode(error={"code": "invalid", "message": str(error)})

    def _read(self, line: bytes) -> tuple[Callable[..., object], dict[str, Any]]:
        if len(line) > MAX_REQUEST:
            raise MavsecError(f"a request may have {MAX_REQUEST} bytes at most")
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            request = json.loads(line)
            if request["version"] == VERSION and request["method"] in METHODS:
                method, params = getattr(self, request["method"]), request["params"]
                inspect.signature(method).bind(**params)
                if all(isinstance(value, method.__annotations__[name]) for name, value in params.items()):
                    return method, params
        raise MavsecError(f"not a request of version {VERSION} for one of {', '.join(METHODS)}")

    def _start(self, job: Job) -> None:
        require_ready(software(self._layout), going_back=job.source == "spare")
        job.save(self._layout.update_job)
        self._host.systemctl("start", "mavsec-update.service")

    def _store(self, settings: Settings) -> None:
        settings.save(self._layout.settings)
        self._settings = settings

    def _soon(self, *command: str) -> None:
        self._later[command] = self._clock() + GRACE_SECONDS


def serve(listener: socket.socket, helper: Helper, idle: float = IDLE_SECONDS) -> None:
    """Returns once nobody has asked for `idle` seconds and nothing waits. systemd keeps the socket meanwhile."""
    while True:
        wait = helper.tick()
        listener.settimeout(idle if wait is None else wait)
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            if wait is None:
                return
            continue
        connection.settimeout(5)
        with suppress(ConnectionError, TimeoutError), connection, connection.makefile("rb") as stream:
            connection.sendall(helper.answer(stream.readline(MAX_REQUEST + 1)))
