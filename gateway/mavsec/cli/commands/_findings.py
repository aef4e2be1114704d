"""What `doctor` and `preflight` share: watching a gateway, and printing findings."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import typer

from mavsec.appliance import system
from mavsec.config import Config, ConfigError, load_config
from mavsec.control import Client, NotRunningError, Report
from mavsec.control.client import NotAnsweringError
from mavsec.doctor import Finding, changes
from mavsec.errors import MavsecError, printable

_PERIOD = 0.25
_PATIENCE = 5.0


def watch(
    config: Path, seconds: float, enough: Callable[[list[Report]], bool] = lambda statuses: False
) -> list[Report]:
    """The gateway's status, four times a second. Empty if it is not running, or stops meanwhile.

    Raises NotAnsweringError if it hangs.
    """
    end = time.monotonic() + seconds
    try:
        with Client(config, _PATIENCE) as client:
            statuses = [client.status()]
            while time.monotonic() < end and not enough(statuses):
                time.sleep(_PERIOD)
                statuses.append(client.status())
    except NotAnsweringError:
        raise
    except NotRunningError:
        return []
    return statuses


def settings_of(path: Path) -> Config:
    """A gateway that still runs tells of a damaged or deleted file itself, so there that is a finding and no error."""
    try:
        return load_config(path)
    except ConfigError:
        if watch(path, 0):
            return Config()
        raise


def update_findings() -> list[Finding]:
    """On an appliance, and for a user who may ask its helper."""
    with suppress(MavsecError):
        return changes.of_update(system.state()["software"]["phase"]) if system.available() else []
    return []


def print_findings(findings: Sequence[Finding]) -> None:
    for finding in findings:
        level = typer.style(f"{finding.level:7}", fg="red" if finding.level == "fault" else "yellow", bold=True)
        typer.echo(f"{level}  " + printable(f"{finding.subject}: {finding.cause} [{finding.code}]"))
        typer.echo(printable(f"{'':7}  {finding.cure[:1].upper()}{finding.cure[1:]}."))
