"""The air end, as it reports itself over the link."""

from collections.abc import Iterator
from typing import cast

from mavsec.doctor.finding import Code, Finding, Level
from mavsec.management.status import FarStatus

HOT = 80.0
"""Degrees Celsius, from which a Raspberry Pi slows itself down."""


def check(far: FarStatus, epoch: int) -> Iterator[Finding]:
    """`epoch` is this end's."""
    name = f"{far.name} (air end)"
    for each in far.findings:
        yield Finding(cast(Code, each.code), f"{name}, {each.subject}", each.cause, each.cure, each.level)
    if far.epoch != epoch:
        cause = f"its keys are in epoch {far.epoch} and this end's in {epoch}, so the next handshake will fail"
        yield Finding("old_epoch", name, cause, "disarm, and apply the fleet's newest update at the ground end")
    if far.on_trial:
        yield Finding("on_trial", name, "a change of its settings is on trial, and may be undone", "wait a minute")
    if far.undervoltage in ("now", "earlier"):
        when = "is too low" if far.undervoltage == "now" else "has been too low since it started"
        cure = "give it a regulator of its own, and short, thick wires"
        level: Level = "fault" if far.undervoltage == "now" else "warning"
        yield Finding("undervoltage", name, f"its supply {when}, so it may restart in flight", cure, level)
    if far.temperature is not None and far.temperature >= HOT:
        yield Finding("hot", name, f"its processor is at {far.temperature:.0f} °C", "give it shade and air", "warning")


def unjudged(name: str, code: str, line: str) -> Finding:
    """An air end that cannot be asked may well be fit. One that fails to look at itself is not."""
    level: Level = "warning" if code in ("off", "no_answer") else "fault"
    return Finding.from_line("far_unknown", f"{name} (air end)", f"it was not checked: {line}", level)
