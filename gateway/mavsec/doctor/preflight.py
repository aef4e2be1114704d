"""Whether a link is fit to fly, from its status over some seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

from mavsec.config import Config
from mavsec.control import Report
from mavsec.doctor.examine import examine_period, has_fault
from mavsec.doctor.finding import Finding
from mavsec.doctor.margins import Margin, measure


@dataclass(frozen=True)
class Verdict:
    fit: bool
    margins: list[Margin]
    findings: list[Finding]
    """If it is not fit, one of them is a fault or has the code `settling`."""


def preflight(config: Config, statuses: Sequence[Report]) -> Verdict:
    """`statuses` are a few a second for several seconds, oldest first, or none if no gateway runs."""
    findings, margins = examine_period(config, statuses), measure(statuses)
    if statuses and not statuses[-1]["radios"]:
        findings.insert(0, Finding("no_radio", "gateway", "it has no radio, so no link", "add a [[radio]] table"))
    return Verdict(all(margin.ok for margin in margins) and not has_fault(findings), margins, findings)
