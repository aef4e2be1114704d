"""RTK corrections and the autopilot's own log, as text."""

from collections.abc import Iterator

from mavsec.control.companion import AutopilotLogReport, RoverReport, RtkReport


def corrections(rtk: RtkReport) -> Iterator[tuple[str, str]]:
    if source := rtk["source"]:
        yield "source", source["address"]
        yield "problem", source["problem"]["text"] if source["problem"] else ""
        counts = f"{source['messages']:,} messages, {source['damaged']:,} damaged"
        yield "received", f"{sum(source['rates'].values()):,.0f} B/s, {counts}"
        yield "messages", ", ".join(f"{number} ({rate:,.0f} B/s)" for number, rate in source["rates"].items())
    for rover in rtk["vehicles"]:
        yield f"vehicle {rover['system']}", _rover(rover)


def fixes(rtk: RtkReport | None) -> list[str]:
    return [f"RTK      vehicle {rover['system']}: {_rover(rover)}" for rover in rtk["vehicles"]] if rtk else []


def autopilot_log(log: AutopilotLogReport | None) -> str:
    if log is None:
        return ""
    state = log["file"] or ("its log is ready for the next flight" if log["ready"] else "waiting for its log")
    return log["problem"] or f"{state}, {log['bytes']:,} bytes received, gaps {log['gaps']:,}"


def _rover(rover: RoverReport) -> str:
    facts = [
        rover["fix"] or "fix unknown",
        "" if rover["satellites"] is None else f"{rover['satellites']} satellites",
        "no corrections confirmed" if rover["age"] is None else f"corrections {rover['age']:.1f} s old",
        "" if rover["arriving"] is None else f"{rover['arriving']:.0%} arrive",
    ]
    return ", ".join(filter(None, facts))
