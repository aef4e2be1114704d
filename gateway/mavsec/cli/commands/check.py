"""Check a configuration without running it."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from mavsec.errors import MavsecError, printable

if TYPE_CHECKING:
    from mavsec.daemon.setup import Setup

app = typer.Typer()


@app.command()
def check(config: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """Check a configuration file and its keys, and show what they mean. Opens no device or port."""
    from mavsec.daemon.setup import Setup

    setup = Setup.load(config)
    if setup.sealing_fault:
        raise MavsecError(setup.sealing_fault)
    warnings = [*_devices(setup), *setup.warnings()]
    if as_json:
        typer.echo(json.dumps({"version": 1, "config": setup.config.model_dump(mode="json"), "warnings": warnings}))
        return
    for line in (*_summary(setup), *(f"warning: {warning}" for warning in warnings), f"{config}: ok"):
        typer.echo(printable(line))


def _summary(setup: "Setup") -> Iterator[str]:
    config = setup.config
    if node := setup.node:
        yield f"node      {node.name} ({node.certificate.role}), key {node.certificate.fingerprint}"
    for radio in config.radio:
        settings = radio.settings(setup.probed[radio.device])
        profile = settings.radio
        yield (
            f"radio     {radio.device}: {radio.model}, {profile.baud} baud, packets of {profile.packet_size} bytes, "
            f"timeout {profile.packet_timeout * 1000:.3g} ms, {settings.cipher}"
            + (f", duty cycle {settings.duty_cycle * 100:g}%" if settings.duty_cycle else "")
        )
    for endpoint in config.endpoint:
        yield f"endpoint  {endpoint.url}" + (", read-only" if endpoint.read_only else "")
    if config.tlog.folder:
        yield f"tlog      {config.tlog.folder}, {config.tlog.when}, at most {config.tlog.budget_mb:g} MB"
    if config.tlog.autopilot:
        yield f"tlog      the autopilot's own log too, {config.tlog.autopilot}"
    if config.rtk.source:
        yield f"rtk       {config.rtk.source}" + (", which is told the position" if config.rtk.send_position else "")
    if config.web.enabled:
        yield f"web       {config.web.listen}"


def _devices(setup: "Setup") -> Iterator[str]:
    from mavsec.endpoints.faults import explain
    from mavsec.system import ports

    for address in (part.address() for parts in (setup.config.radio, setup.config.endpoint) for part in parts):
        if address.scheme == "serial" and (error := ports.obstacle(address.host)):
            yield explain(error, address).text
