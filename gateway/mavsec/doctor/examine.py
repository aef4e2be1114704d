"""Runs every check that applies. The doctor, preflight and the dashboard all get their findings here."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mavsec.config import Config
from mavsec.control import Report
from mavsec.doctor import consoles, gateway, health, links, paths, settings, signs, traffic, vehicles
from mavsec.doctor.finding import Finding
from mavsec.doctor.margins import history

_PROC = Path("/proc")


def examine(config: Config, status: Report | None, ask_radios: bool = False, proc: Path = _PROC) -> list[Finding]:
    """What is wrong, faults first. `status` is the running gateway's, or None if none runs.

    Only without a gateway are devices opened. Then `ask_radios` also asks each radio with `probe = true` for its
    settings, which takes 3 s, or 30 s if it does not answer.
    """
    return examine_period(config, [status] if status else [], ask_radios, proc)


def examine_period(
    config: Config, statuses: Sequence[Report], ask_radios: bool = False, proc: Path = _PROC
) -> list[Finding]:
    """The same over several statuses, oldest first."""
    findings = [*consoles.check(config, proc), *settings.check(config)]
    if not statuses:
        from mavsec.doctor import stopped  # loads MAVLink's definitions, 8 MB that the web page can do without

        findings += stopped.check(config, ask_radios)
    else:
        findings += map(gateway.cannot_start, statuses[-1]["obstacles"])
        for radio in paths.in_use(statuses[-1]):
            down, past = links.why_down(radio), history(radio["name"], statuses)
            found = [paths.with_spare(down, radio, statuses[-1])] if down else list(health.check(radio, past))
            findings += [*found, *signs.check(radio, past, found)]
        findings += [*paths.absent(statuses[-1]), *vehicles.check(statuses[-1]), *traffic.check(statuses)]
    # Nothing settles beside a fault. Without one, the first cause of settling is the reason for the others.
    needless = [finding for finding in findings if finding.code == "settling"][0 if has_fault(findings) else 1 :]
    return ordered(finding for finding in findings if finding not in needless)


def ordered(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.level != "fault")


def has_fault(findings: Iterable[Finding]) -> bool:
    return any(finding.level == "fault" for finding in findings)
