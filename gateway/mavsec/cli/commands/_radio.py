"""Getting hold of a radio's port without cutting a link unasked."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mavsec.cli.options import DEFAULT_CONFIG
from mavsec.config import Config, RadioConfig, load_config
from mavsec.control import Client, NotRunningError
from mavsec.errors import MavsecError
from mavsec.radios import setup, stored
from mavsec.system import ports
from mavsec.system.interrupts import stopping_like_ctrl_c


@dataclass(frozen=True)
class Target:
    device: str
    radio: RadioConfig | None = None
    """Its table in the configuration, if it has one."""
    state: Path | None = None

    @property
    def bauds(self) -> tuple[int, ...]:
        """The likeliest first."""
        if self.radio is None or self.state is None:
            return setup.BAUDS
        return (self.radio.settings(stored(self.state, self.device, self.radio.model)).radio.baud, *setup.BAUDS)


def find_target(device: str | None, path: Path) -> Target:
    """`device` is a path or a radio's name. The configuration's only radio needs neither."""
    config = Config.model_validate({}) if path == DEFAULT_CONFIG and not os.path.exists(path) else load_config(path)
    radios = [radio for radio in config.radio if radio.address().scheme == "serial"]
    if device is None and len(radios) != 1:
        known = ", ".join(radio.label for radio in radios)
        raise MavsecError(f"name the radio's device: {known or '`mavsec radio scan` lists them'}")
    for radio in radios:
        if device is None or device == radio.name or ports.identity(device) == ports.identity(radio.device):
            return Target(radio.device, radio, config.node.state)
    return Target(str(device))


@contextlib.contextmanager
def gateway_unless_armed(path: Path, force: bool) -> Iterator[Client | None]:
    try:
        client = Client(path)
    except NotRunningError:
        yield None
        return
    with client:
        if client.status()["armed"] and not force:
            raise MavsecError("a vehicle is armed, and a radio in command mode carries nothing; disarm, or add --force")
        yield client


@contextlib.contextmanager
def opened(target: Target, path: Path, borrow: bool, force: bool) -> Iterator[setup.Port]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(stopping_like_ctrl_c())
        gateway = stack.enter_context(gateway_unless_armed(path, force))
        if gateway and any(radio["device"] == target.device for radio in gateway.status()["radios"]):
            if not borrow:
                raise MavsecError(f"the gateway is using {target.device}; stop it, or add --borrow to pause its link")
            stack.enter_context(gateway.released(target.device, force))
        try:
            yield stack.enter_context(setup.SerialPort(target.device))
        except OSError as error:
            raise MavsecError(setup.explain(target.device, error)) from error
