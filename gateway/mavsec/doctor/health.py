"""A link that is up: the cause and the cure of each margin that it misses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from mavsec.control.report import LinkReport, RadioReport
from mavsec.doctor.finding import Finding, settling
from mavsec.doctor.margins import LONGEST_ROUND_TRIP, LinkMargins

_AFTERMATH = 5.0
"""Seconds after an outage in which a link's figures still tell of the outage."""
_BETTER_SIGNAL = "check the antennas and the range, try another channel, and compare both radios' packet size"


def check(radio: RadioReport, history: Sequence[tuple[float, LinkReport]]) -> Iterator[Finding]:
    returns = [
        time
        for (_, before), (time, after) in pairwise(history)
        if after["state"] == "up" and (before["state"] != "up" or before["handshakes"] != after["handshakes"])
    ]
    now = history[-1][0]
    if len(returns) > 1:
        cause = f"the link was lost and came back {len(returns)} times in {now - history[0][0]:.0f} s"
        yield Finding("unsteady", radio["name"], cause, f"check both gateways' power, {_BETTER_SIGNAL}")
    elif returns:
        yield settling(radio["name"], f"the link came up {now - returns[0]:.0f} s ago")
    if steady := [link for time, link in history if not returns or time >= returns[-1] + _AFTERMATH]:
        margins = LinkMargins.of(radio["name"], steady)
        # Loss and load cause delay, which then needs no finding of its own.
        yield from [*_loss(radio, margins), *_load(radio, margins)] or _delay(radio, margins)


def _loss(radio: RadioReport, margins: LinkMargins) -> Iterator[Finding]:
    ways = {"this end sends": margins.loss_sent, "the other end sends": margins.loss_received}
    if lost := [f"{margin.measured:.0f}% of what {way}" for way, margin in ways.items() if not margin.ok]:
        yield Finding("lossy", radio["name"], f"the air loses {', and '.join(lost)}", _BETTER_SIGNAL)


def _load(radio: RadioReport, margins: LinkMargins) -> Iterator[Finding]:
    here = f"a duty cycle of {radio['duty_cycle'] * 100:g}% allows" if radio["duty_cycle"] else "the link carries"
    there = "lower the stream rates at the other end or limit them with max_hz, or make the radio faster"
    for margin, end, limit, cure in (
        (margins.load, "this end", here, _less(radio)),
        (margins.far_load, "the other end", "the link carries", there),
    ):
        if not margin.ok and (load := margin.measured):
            effect = "telemetry is thinned out" if load > 100 else "there is no room to spare"
            yield Finding("overload", radio["name"], f"{end} offers {load:.0f}% of what {limit}, so {effect}", cure)


def _delay(radio: RadioReport, margins: LinkMargins) -> Iterator[Finding]:
    name, present = radio["name"], LinkMargins.of(radio["name"], [radio["link"]])
    if present.round_trip.measured is None:
        yield settling(name, "the round trip is not measured yet")
    elif not present.round_trip.ok:
        cause = (
            f"an answer takes {present.round_trip.measured:.1f} s, "
            f"and a ground station gives up on a command after about {LONGEST_ROUND_TRIP:g} s"
        )
        yield Finding("slow", name, cause, "raise the radios' baud and air rate, or shorten their packet timeout")
    elif not present.queue_delay.ok:
        cause = f"messages wait {present.queue_delay.measured:.1f} s for their turn on the air"
        yield Finding("backlog", name, cause, f"let any download finish; otherwise {_less(radio)}")
    elif not (margins.round_trip.ok and margins.queue_delay.ok):
        yield settling(name, "the link was slow a moment ago")


def _less(radio: RadioReport) -> str:
    dearest = ", ".join(cost["name"] for cost in radio["link"]["costs"][:3])
    return f"lower the stream rates or limit them with max_hz (dearest: {dearest}), or make the radio faster"
