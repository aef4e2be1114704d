"""A status report as text."""

from collections.abc import Iterator, Mapping

from mavsec.cli import companion_view
from mavsec.control.report import EndpointReport, FlowReport, LinkReport, PortReport, RadioReport, Report, VehicleReport
from mavsec.errors import printable

COSTS_SHOWN = 5
SILENT = 3.5

Row = tuple[str, str]


def describe(report: Report) -> str:
    node = report["node"]
    who = f"{node['name']} ({node['role']}), key {node['fingerprint']}" if node else "plain router"
    blocks = [_block(f"{who}, running for {_duration(report['uptime'])}", _gateway(report))]
    blocks += [_block(f"Radio {radio['name']}: {_state(radio)}", _radio(radio)) for radio in report["radios"]]
    blocks += [_block(f"Endpoint {each['name']}: {each['state']}", _endpoint(each)) for each in report["endpoints"]]
    if vehicles := [_vehicle(vehicle) for vehicle in report["vehicles"]]:
        blocks.append("\n".join(vehicles))
    if rtk := report["rtk"]:
        blocks.append(_block("RTK corrections", companion_view.corrections(rtk)))
    return printable("\n\n".join(blocks), lines=True)


def _block(title: str, rows: Iterator[Row]) -> str:
    return "\n".join([title, *(f"  {name:<12}{text}" for name, text in rows if text)])


def _gateway(report: Report) -> Iterator[Row]:
    yield "warning", (report["node"] and report["node"]["expiry_warning"]) or ""
    yield "coprocessor", report["coprocessor"] or ""
    if (accelerator := report["accelerator"]) and accelerator["in_use"] == "device":
        yield "AES-GCM", f"on the accelerator {accelerator['device']} ({accelerator['device_records']:,} records)"
    elif accelerator:
        yield "AES-GCM", f"in software: {accelerator['problem'] or 'the accelerator is starting'}"
    yield from (("next start", obstacle) for obstacle in report["obstacles"])
    yield (
        "routing",
        _counts({"duplicates dropped": report["duplicates"], "for a target not heard": report["unroutable"]}),
    )
    if tlog := report["tlog"]:
        dropped = f", {tlog['dropped']:,} dropped" if tlog["dropped"] else ""
        yield "tlog", tlog["problem"] or f"{tlog['file'] or 'waiting'}, {tlog['frames']:,} frames{dropped}"
    yield "autopilot", companion_view.autopilot_log(report["autopilot_log"])


def _state(radio: RadioReport) -> str:
    return f"link {radio['link']['state']}" if radio["state"] == "open" else radio["state"]


def _radio(radio: RadioReport) -> Iterator[Row]:
    link = radio["link"]
    for problem in (radio["problem"], link["problem"]):
        yield "problem", problem["text"] if problem else ""
    yield from (("warning", text) for text in link_warnings(radio))
    if radio["plain_age"] is not None:
        yield "warning", f"plain MAVLink was on the air {_duration(radio['plain_age'])} ago"
    yield "model", f"{radio['model']}, {radio['baud']} baud, {radio['line_capacity']:,.0f} B/s"
    if peer := link["peer"]:
        yield "peer", f"{peer['name'] or peer['id']} ({peer['role']}), key {peer['fingerprint']}"
    yield "paths", path_text(link)
    yield "cipher", f"{link['cipher']}, handshakes {link['handshakes']}, rekeys {link['rekeys']}"
    if link["state"] != "up":
        yield "last heard", "never" if link["silence"] is None else f"{_duration(link['silence'])} ago"
    yield "signal", signal_text(link)
    yield "round trip", "" if link["round_trip"] is None else f"{link['round_trip'] * 1000:.0f} ms"
    yield "sent", _flow(link["sent"])
    yield "received", _flow(link["received"])
    limit = f" (limit {radio['duty_cycle'] * 100:g}%)" if radio["duty_cycle"] else ""
    yield "air time", f"transmitting {link['air_time']:.1%} of the time{limit}"
    yield "load", f"{link['utilisation']:.0%} from here, {link['far_utilisation']:.0%} from there"
    yield "queue", f"{link['queued']} waiting, delay {link['queue_delay'] * 1000:.0f} ms"
    yield "resent", f"{link['retransmissions']:,} retransmissions"
    yield "refused", _counts(link["refused"]) or "no records"
    yield "dropped", _counts({**link["dropped"], "looped": radio["looped"]})
    yield "seen", _seen(radio)
    total = sum(cost["coded_bytes"] for cost in link["costs"])
    for index, cost in enumerate(link["costs"][:COSTS_SHOWN] if total else []):
        each = f"{cost['coded_bytes'] / cost['frames']:.1f} of {cost['frame_bytes'] / cost['frames']:.0f} bytes a frame"
        yield "" if index else "dearest", f"{cost['coded_bytes'] / total:4.0%} {cost['name']:<24}{each}"


def link_warnings(radio: RadioReport) -> Iterator[str]:
    link = radio["link"]
    if warning := link["warning"]:
        yield warning["text"]
    if link["slower"]:
        yield f"the radio carries about {link['capacity']:,.0f} B/s, far less than its settings promise"
    if link["state"] == "stalled" and link["hears_peer"]:
        yield "the peer is heard, but does not hear this end"


def path_text(link: LinkReport) -> str:
    if link["paths"] < 2:
        return ""
    return f"one of {link['paths']} to this peer{', on standby' if link['standby'] else ''}"


def signal_text(link: LinkReport) -> str:
    parts = []
    if (signal := link["signal"]) and signal["dbm"] is not None:
        there = "" if signal["remote_dbm"] is None else f", {signal['remote_dbm']:.0f} dBm there"
        parts.append(f"{signal['dbm']:.0f} dBm here{there}, {signal['margin']:.0f} dB above the noise")
    if link["quality"] is not None:
        parts.append(f"{link['quality']:.0%} of packets arrive here, {link['remote_quality']:.0%} there")
    return "; ".join(parts)


def _flow(flow: FlowReport) -> str:
    compression = "" if flow["compression"] is None else f", compressed to {flow['compression']:.0%}"
    rates = f"{flow['frame_rate']:,.0f} B/s of MAVLink in {flow['line_rate']:,.0f} B/s on the line"
    return f"{rates}{compression}, loss {flow['loss']:.1%}"


def _endpoint(endpoint: EndpointReport) -> Iterator[Row]:
    yield "problem", endpoint["problem"]["text"] if endpoint["problem"] else ""
    yield "peers", "" if endpoint["url"].startswith("serial:") else ", ".join(endpoint["peers"])
    yield "seen", _seen(endpoint) or "nobody"
    yield "in", f"{endpoint['rate_in']:,.0f} B/s, {endpoint['frames_in']:,} frames"
    yield "out", f"{endpoint['rate_out']:,.0f} B/s, {endpoint['frames_out']:,} frames"
    lost = {
        "filtered": endpoint["filtered_in"] + endpoint["filtered_out"],
        "not taken in time": endpoint["dropped"],
        "past a limit": endpoint["refused"],
        "looped": endpoint["looped"],
        "bytes of noise": endpoint["noise_bytes"],
    }
    yield "dropped", _counts(lost)


def _vehicle(vehicle: VehicleReport) -> str:
    facts = [
        "ARMED" if vehicle["armed"] else "disarmed",
        vehicle["mode"],
        "" if vehicle["volts"] is None else f"{vehicle['volts']:.1f} V",
        "" if vehicle["battery_percent"] is None else f"battery {vehicle['battery_percent']}%",
        f"SILENT for {_duration(vehicle['age'])}" if vehicle["age"] > SILENT else "",
    ]
    return f"Vehicle {vehicle['system']}: {', '.join(filter(None, facts))}"


def _seen(port: PortReport) -> str:
    return ", ".join(f"{seen['system']}/{seen['component']} {seen['kind'] or ''}".strip() for seen in port["seen"])


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in counts.items() if count)


def _duration(seconds: float) -> str:
    minutes = int(seconds // 60)
    return (
        f"{minutes // 60} h {minutes % 60} min"
        if minutes >= 60
        else f"{minutes} min"
        if minutes > 1
        else f"{seconds:.0f} s"
    )
