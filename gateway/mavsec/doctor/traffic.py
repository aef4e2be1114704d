"""A running gateway's other side: its endpoints, who is heard on them, its keys and its log."""

from collections.abc import Iterator, Sequence

from mavsec.control import Report
from mavsec.control.report import NodeReport
from mavsec.doctor import companion, devices
from mavsec.doctor.finding import Finding, of_port, settling
from mavsec.doctor.margins import autopilot_age, is_silent, silences, station_age
from mavsec.doctor.vehicles import is_lost

_ENOUGH_NOISE = 64
_LOOP_MEMORY = 10.0


def check(statuses: Sequence[Report]) -> Iterator[Finding]:
    status = statuses[-1]
    for endpoint in status["endpoints"]:
        if problem := endpoint["problem"]:
            passing = problem["cause"] in ("unreachable", "closed")  # a server may come and go, and is retried
            yield of_port(endpoint["name"], problem["cause"], problem["text"], "warning" if passing else "fault")
        elif endpoint["url"].startswith("serial:") and endpoint["noise_bytes"] > _ENOUGH_NOISE and not endpoint["seen"]:
            cure = "set the autopilot's port to MAVLink 2, and allow 40 s in which the gateway tries each baud"
            yield Finding("wrong_baud", endpoint["name"], "bytes arrive, but none of them is MAVLink", cure)
    yield from _absentees(status)
    yield from _loops(status)
    for period, present in zip(silences(statuses), silences([status]), strict=True):
        if present.ok and not period.ok:
            gap = f"was missing for {period.measured:.0f} s, and is back" if period.measured else "has only just begun"
            yield settling(period.subject, f"its heartbeat {gap}")
    yield from devices.check(status)
    yield from companion.check(status)
    for radio in status["radios"]:
        if radio["link"]["old_epoch"]:
            cause = "the keys are in a newer epoch than the link, which is kept only because its vehicle is armed"
            cure = "land and disarm; the link then begins anew, and both ends need the update"
            yield Finding("old_epoch", radio["name"], cause, cure)
    if status["node"]:
        yield from _keys(status["node"])
    if status["tlog"] and (failure := status["tlog"]["problem"]):
        yield Finding.from_line("log_failing", "telemetry log", failure, "warning")


def _keys(node: NodeReport) -> Iterator[Finding]:
    if node["revoked"]:
        cause = "this gateway's own key is revoked, so it links with nobody"
        yield Finding("bad_keys", "keys", cause, "install a new node's bundle")
    if node["unmerged"]:
        cause = "the fleet was changed in two places, so some nodes may not link"
        yield Finding(
            "bad_keys", "keys", cause, "open the master key under Keys, or run `mavsec fleet merge`", "warning"
        )
    if node["expiry_warning"]:
        yield Finding.from_line("expiring_key", "keys", node["expiry_warning"], "warning")


def _loops(status: Report) -> Iterator[Finding]:
    for port in (*status["radios"], *status["endpoints"]):
        if (age := port["looped_age"]) is not None and age < _LOOP_MEMORY:
            cause = f"{port['looped']:,} frames that this gateway had forwarded came in again there, and were dropped"
            cure = "remove the second route between the gateways, or switch off MAVLink forwarding in the station"
            yield Finding("loop", port["name"], cause, cure, "warning")


def _absentees(status: Report) -> Iterator[Finding]:
    """Whoever is beyond a link that is down is not missed: the link's own finding says why."""
    role = status["node"]["role"] if status["node"] and status["radios"] else None
    linked = any(radio["link"]["state"] == "up" for radio in status["radios"])
    urls = ", ".join(endpoint["url"] for endpoint in status["endpoints"])
    here = f"at {urls}" if urls else "once the configuration has an [[endpoint]] for it"
    named = any(map(is_lost, status["vehicles"]))
    if is_silent(age := autopilot_age(status)) and (role != "ground" or linked) and not named:
        cure = (
            f"power it, and have it send MAVLink {here}" if role != "ground" else "run `mavsec doctor` on the vehicle"
        )
        yield Finding("no_autopilot", "autopilot", f"no autopilot's heartbeat {_since(age)}", cure)
    if is_silent(age := station_age(status)) and (role != "air" or linked):
        cure = f"start one, and connect it {here}" if role != "air" else "connect one to the ground gateway"
        yield Finding("no_ground_station", "ground station", f"no ground station's heartbeat {_since(age)}", cure)


def _since(age: float | None) -> str:
    return "is heard" if age is None else f"for {age:.0f} s"
