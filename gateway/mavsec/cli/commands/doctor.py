"""Say why the link does not work."""

import dataclasses
import json
from typing import Annotated

import typer

from mavsec.cli.commands._findings import print_findings, settings_of, update_findings, watch
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from mavsec.control import Report
from mavsec.control.client import NotAnsweringError
from mavsec.doctor.examine import examine_period, has_fault
from mavsec.doctor.gateway import NOT_ANSWERING
from mavsec.operations.far import far_findings

app = typer.Typer()

_PERIOD = 5.0
"""Seconds that are judged together. A single status can catch a bad link at a good moment."""


@app.command()
def doctor(
    config: ConfigOption = DEFAULT_CONFIG,
    wait: Annotated[float, typer.Option(min=0, max=600, help="Seconds that a fault has to clear by itself.")] = 5.0,
    as_json: JsonOption = False,
) -> None:
    """Name what is wrong, from the ground at both ends, and the cure. Exits 1 if it finds a fault."""

    def sound(statuses: list[Report]) -> bool:
        return len(latest := _latest(statuses)) < len(statuses) and not has_fault(examine_period(loaded, latest))

    try:
        loaded = settings_of(config)
        statuses = _latest(watch(config, wait, sound))
        findings = update_findings() + examine_period(loaded, statuses, ask_radios=True)
        findings += far_findings(config, statuses[-1] if statuses else None, findings)
    except NotAnsweringError:
        findings = [NOT_ANSWERING]
    if as_json:
        typer.echo(json.dumps([dataclasses.asdict(finding) for finding in findings], indent=2))
    elif findings:
        print_findings(findings)
    else:
        typer.echo("Nothing is wrong at this end. `mavsec preflight` measures the link's margins.")
    raise typer.Exit(int(has_fault(findings)))


def _latest(statuses: list[Report]) -> list[Report]:
    return [status for status in statuses if statuses[-1]["uptime"] - status["uptime"] <= _PERIOD]
