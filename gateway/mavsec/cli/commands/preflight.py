"""Say whether the link is fit to fly."""

import dataclasses
import json
from typing import Annotated

import typer

from mavsec import doctor
from mavsec.cli import companion_view
from mavsec.cli.commands._findings import print_findings, settings_of, update_findings, watch
from mavsec.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from mavsec.control.client import NotAnsweringError
from mavsec.doctor.gateway import NOT_ANSWERING
from mavsec.doctor.margins import WINDOW
from mavsec.operations.far import with_far_end

app = typer.Typer()


@app.command()
def preflight(
    config: ConfigOption = DEFAULT_CONFIG,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to measure.")] = WINDOW,
    as_json: JsonOption = False,
) -> None:
    """Measure the running link's margins, and from the ground check both ends. Exits 0 only if it is fit to fly."""
    rtk = None
    try:
        loaded, statuses = settings_of(config), watch(config, seconds)
        verdict = with_far_end(doctor.preflight(loaded, statuses), config, statuses)
        rtk = statuses[-1]["rtk"] if statuses else None
    except NotAnsweringError:
        verdict = doctor.Verdict(False, [], [NOT_ANSWERING])
    if updating := update_findings():
        verdict = doctor.Verdict(False, verdict.margins, updating + verdict.findings)
    if as_json:
        typer.echo(json.dumps(dataclasses.asdict(verdict) | ({"rtk": rtk} if rtk else {}), indent=2))
    else:
        for margin in verdict.margins:
            mark = typer.style("ok     ", fg="green") if margin.ok else typer.style("fails  ", fg="red", bold=True)
            measured, limit = _amount(margin.measured, margin.unit), _amount(margin.limit, margin.unit)
            typer.echo(f"{mark}  {margin.name:16} {measured:>8}  at most {limit:7} {margin.subject}")
        for line in companion_view.fixes(rtk):
            typer.echo(line)
        print_findings(verdict.findings)
        typer.echo("The link is fit to fly." if verdict.fit else "It is NOT fit to fly.")
    raise typer.Exit(int(not verdict.fit))


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return "unknown"
    return f"{value:.2f} s" if unit == "s" else f"{value:.0f}{unit}"
