"""The coprocessor and the accelerator of a running gateway."""

from collections.abc import Iterator

from mavsec.control.report import AcceleratorReport, Report
from mavsec.doctor.finding import Finding


def check(status: Report) -> Iterator[Finding]:
    if status["coprocessor"] == "ready":
        yield from _coprocessor(status)
    elif status["coprocessor"]:
        yield Finding.from_line("coprocessor", "coprocessor", status["coprocessor"])
    if status["accelerator"]:
        yield from _accelerator(status["accelerator"])


def _coprocessor(status: Report) -> Iterator[Finding]:
    if status["coprocessor_protection"] == "open":
        cause = "its read protection is off, so whoever holds the chip can read its key with a debugger"
        yield Finding("open_chip", "coprocessor", cause, "stop the gateway, and run `mavsec mcu lock`", "warning")
    if status["coprocessor_crowded"]:
        cause = "it has room for one handshake, so vehicles that call together are linked one after another"
        yield Finding("few_slots", "coprocessor", cause, "wait until every vehicle is linked", "warning")


def _accelerator(report: AcceleratorReport) -> Iterator[Finding]:
    remove = "remove [accelerator] from the configuration"
    if report["problem"]:
        cure = f"the link goes on in software; mend the accelerator, or {remove}"
        yield Finding("accelerator", report["device"], report["problem"], cure, "warning")
    elif report["busy_keys"] > report["slots"]:
        cause = (
            f"it has {report['slots']} key slots and the links use {report['busy_keys']} keys, "
            "so keys are loaded again and again, which delays records"
        )
        yield Finding("few_slots", report["device"], cause, f"{remove}, and AES-GCM runs in software", "warning")
