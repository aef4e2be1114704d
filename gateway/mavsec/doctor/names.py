"""A vehicle's one name: that of its gateway's key, with its system id."""

from mavsec.control import Report
from mavsec.control.report import RadioReport


def vehicle_name(status: Report, system: int) -> str:
    """As `hawk (system 1)`."""
    names = {_carrier(status, vehicle["via"]) for vehicle in status["vehicles"] if vehicle["system"] == system}
    name = names.pop() if len(names) == 1 else None
    return f"{name} (system {system})" if name else f"Vehicle {system}"


def peer_name(status: Report, radio: RadioReport) -> str | None:
    """Of the other end of a link, if that is known. A vehicle's has its system ids, once they are heard."""
    if not (name := _other_end(radio)):
        return None
    systems = sorted({each["system"] for each in status["vehicles"] if _carrier(status, each["via"]) == name})
    return f"{name} (system{'s' * (len(systems) > 1)} {', '.join(map(str, systems))})" if systems else name


def _carrier(status: Report, via: str) -> str | None:
    """The air gateway through which a vehicle is heard."""
    if (node := status["node"]) and node["role"] == "air":
        return node["name"] if any(endpoint["name"] == via for endpoint in status["endpoints"]) else None
    return next((_other_end(radio) for radio in status["radios"] if radio["name"] == via), None)


def _other_end(radio: RadioReport) -> str | None:
    peer = radio["link"]["peer"]
    return radio["vehicle"] or (peer and (peer["name"] or peer["fingerprint"]))
