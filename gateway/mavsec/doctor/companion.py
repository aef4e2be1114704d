"""RTK corrections, the autopilot's own log, and the wire to the autopilot.

None of these makes a link unfit, since a vehicle flies safely without them.
"""

from collections.abc import Iterator

from mavsec.config import Address
from mavsec.control import Report
from mavsec.control.companion import RoverReport, SourceReport
from mavsec.control.report import EndpointReport
from mavsec.doctor.finding import Code, Finding
from mavsec.doctor.margins import is_silent
from mavsec.mavlink.signing import SIGNING_ADVICE
from mavsec.rtk.rtcm import BASE_POSITION, CONSTELLATIONS, OBSERVATIONS

OLD_CORRECTIONS = 5.0
"""Seconds. Receivers bridge longer gaps, with a growing error."""
NO_BASE = 60.0
LEAST_ARRIVING = 0.9
FULL_WIRE = 0.8
PX4_FULL_WIRE = 0.45
"""PX4 keeps to half of a line's rate unless it is told otherwise."""
ADVISED_BAUD = 460_800

_SOURCE_CODES: dict[str, Code] = {"password": "rtk_login", "no_password": "rtk_login", "mount": "rtk_mount"}
_SOURCE_CODES |= {"silent": "rtk_silent", "not_rtcm": "rtk_silent"}
_MSM4, _MSM4_SHARE = 4, 0.6  # of the size of MSM7


def check(status: Report) -> Iterator[Finding]:
    if (rtk := status["rtk"]) and (source := rtk["source"]):
        heard = {vehicle["system"] for vehicle in status["vehicles"] if not is_silent(vehicle["age"])}
        rovers = [rover for rover in rtk["vehicles"] if rover["system"] in heard]
        yield from list(_source(source)) or (finding for rover in rovers for finding in _rover(rover, source))
    if log := status["autopilot_log"]:
        if log["problem"]:
            yield Finding.from_line("no_autopilot_log", "autopilot's log", log["problem"], "warning")
        elif log["gaps"]:
            cause = f"it has {log['gaps']:,} gap{'s' * (log['gaps'] > 1)}"
            cure = "raise the wire's baud and PX4's MAV_n_RATE, or log less with SDLOG_PROFILE or LOG_MAV_RATEMAX"
            yield Finding("log_gaps", "autopilot's log", cause, cure, "warning")
    for endpoint in status["endpoints"]:
        if (baud := endpoint["baud"]) and any(seen["kind"] == "autopilot" for seen in endpoint["seen"]):
            yield from _wire(endpoint, baud, status)


def _source(source: SourceReport) -> Iterator[Finding]:
    if problem := source["problem"]:
        code = _SOURCE_CODES.get(problem["cause"], "rtk_source")
        yield Finding.from_line(code, "corrections", problem["text"], "warning")
    elif source["age"] is None or source["age"] > OLD_CORRECTIONS:
        cure = "wait some seconds; otherwise check the source, and that the base sends MSM4 messages, such as 1074"
        yield Finding("rtk_silent", "corrections", "no observations are coming from the base", cure, "warning")
    elif (source["flowing"] or 0) > NO_BASE and (source["base_age"] is None or source["base_age"] > NO_BASE):
        cure = "let its survey-in finish, and switch RTCM 1005 on"
        yield Finding("rtk_silent", "corrections", "the base does not send its position", cure, "warning")


def _rover(rover: RoverReport, source: SourceReport) -> Iterator[Finding]:
    name, age, arriving = f"vehicle {rover['system']}", rover["age"], rover["arriving"]
    if rover["fix"] != "RTK fixed" and (advice := SIGNING_ADVICE.get(rover["signing"])):
        yield Finding.from_line("rtk_fix", name, advice, "warning")
    elif arriving is not None and arriving < LEAST_ARRIVING:
        cause = f"only {arriving:.0%} of the base's {sum(source['rates'].values()):,.0f} B/s of corrections reach it"
        yield Finding("rtk_late", name, cause, what_to_switch_off(source), "warning")
    elif (source["flowing"] or 0) > OLD_CORRECTIONS and (age is None or age > OLD_CORRECTIONS):
        cause = "no corrections have reached it" if age is None else f"its corrections are {age:.0f} s old"
        cure = "check the link, and that no filter blocks GPS_RTCM_DATA or TUNNEL"
        yield Finding("rtk_late", name, cause, cure, "warning")
    elif rover["fix"] != "RTK fixed":
        cause = f"its fix is {rover['fix']}, and not RTK fixed" if rover["fix"] else "it reports no fix"
        cure = "give it open sky and a minute, with an RTK receiver and a base within about 20 km"
        yield Finding("rtk_fix", name, cause, cure, "warning")


def what_to_switch_off(source: SourceReport) -> str:
    """The steps that cost least accuracy, with the bytes a second that each saves."""
    rates = {int(number): rate for number, rate in source["rates"].items()}
    msm = {number: rate for number, rate in rates.items() if number // 10 in CONSTELLATIONS}
    steps = []
    if source["epochs"] > 1.5:
        saved = sum(rate for number, rate in rates.items() if number in OBSERVATIONS) * (1 - 1 / source["epochs"])
        steps.append(f"send once a second (saves {saved:,.0f} B/s)")
    if rich := [number for number in msm if number % 10 > _MSM4]:
        saved = sum(msm[number] for number in rich) * (1 - _MSM4_SHARE)
        plain = _listed([number - number % 10 + _MSM4 for number in rich])
        steps.append(f"send {plain} in place of {_listed(rich)} (saves up to {saved:,.0f} B/s)")
    needed = {*(msm or OBSERVATIONS), *BASE_POSITION, 1033, 1230}  # the last two let a receiver use GLONASS
    if needless := [number for number in rates if number not in needed]:
        steps.append(f"switch off {_listed(needless)} (saves {sum(rates[number] for number in needless):,.0f} B/s)")
    if not steps and len(msm) > 2:
        number = max((number for number in msm if CONSTELLATIONS[number // 10] != "GPS"), key=lambda x: msm[x])
        steps.append(f"switch off {number}, which is {CONSTELLATIONS[number // 10]} (saves {msm[number]:,.0f} B/s)")
    if not steps:
        return "make the radio faster, or improve its signal"
    return f"at the base, or by another mount point: {', and '.join(steps)}"


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))


def _wire(endpoint: EndpointReport, baud: int, status: Report) -> Iterator[Finding]:
    name, stated = endpoint["name"], Address.parse(endpoint["url"]).port
    if baud != stated:
        cause = f"the autopilot was found at {baud} baud, and the settings say {stated}, so each start takes longer"
        yield Finding("other_baud", name, cause, f"end the endpoint's address with :{baud}", "warning")
    share = endpoint["rate_in"] / (baud / 10)
    is_px4 = any(vehicle["via"] == name and vehicle["autopilot"] == "PX4" for vehicle in status["vehicles"])
    if share >= (PX4_FULL_WIRE if is_px4 and baud < ADVISED_BAUD else FULL_WIRE):
        cause = (
            f"the wire is the limit: at {baud} baud the autopilot sends all that it can, {endpoint['rate_in']:,.0f} B/s"
        )
        faster = next((each for each in (921_600, 1_500_000) if each > baud), None)
        cure = f"set the autopilot's port to {faster} baud" if faster else "have the autopilot send or log less"
        yield Finding("slow_wire", name, cause, cure, "warning")
