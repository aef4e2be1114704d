"""The status in Prometheus's text format."""

from collections.abc import Iterable, Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from mavsec.control.report import EndpointReport, RadioReport, VehicleReport
from mavsec.web.monitor import Snapshot

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

HELP = {
    "up": "Whether the gateway answers.",
    "fit_to_fly": "Whether the link passes the preflight check.",
    "uptime_seconds": "Time since the gateway started.",
    "link_up": "Whether the radio has a working session.",
    "link_paths": "Sessions with this link's peer, on this radio and others.",
    "link_standby": "Whether this path carries no frames for now, since another works.",
    "link_round_trip_seconds": "Smoothed round trip of a record.",
    "link_queue_delay_seconds": "Mean wait of a frame before it is sent.",
    "link_air_time_ratio": "Share of the time that this transmitter is on.",
    "link_load_ratio": "Traffic offered over what the link can carry.",
    "link_loss_ratio": "Share of records lost on the air, before retransmission.",
    "link_quality_ratio": "Share of the radio's packets that arrive.",
    "link_signal_dbm": "Signal strength, where the radio reports it.",
    "link_signal_margin_db": "By how much the weaker direction's signal stands above its noise.",
    "link_capacity_bytes_per_second": "What the radio was found to carry away from this end.",
    "link_frames_total": "MAVLink frames that crossed the link.",
    "link_frame_bytes_total": "MAVLink bytes that crossed the link.",
    "link_line_bytes_total": "Bytes on the radio's serial line.",
    "link_retransmissions_total": "Records sent again.",
    "link_handshakes_total": "Sessions begun.",
    "link_refused_records_total": "Records refused, by cause.",
    "link_dropped_frames_total": "Frames dropped, by cause.",
    "looped_frames_total": "Frames that came back at a radio or an endpoint, and were dropped.",
    "endpoint_open": "Whether the endpoint's device or socket is open.",
    "endpoint_frames_total": "Frames at an endpoint; in is towards the gateway.",
    "endpoint_bytes_total": "Bytes at an endpoint; in is towards the gateway.",
    "vehicle_armed": "Whether the vehicle was armed when last heard.",
    "vehicle_heartbeat_age_seconds": "Time since the vehicle's last heartbeat.",
    "vehicle_battery_volts": "The battery's voltage.",
}

Sample = tuple[str, dict[str, str], float | None]


def render(snapshot: Snapshot) -> str:
    return generate_latest(_Reading(snapshot)).decode()


class _Reading(Collector):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterable[Metric]:
        families: dict[str, Metric] = {}
        for name, labels, value in _samples(self._snapshot):
            if value is not None:
                kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                family = families.setdefault(name, kind(f"mavsec_{name}", HELP[name]))
                family.add_sample(f"mavsec_{name}", labels, value)
        return families.values()


def _samples(snapshot: Snapshot) -> Iterator[Sample]:
    yield "up", {}, snapshot.status is not None
    yield "fit_to_fly", {}, snapshot.fit
    if status := snapshot.status:
        yield "uptime_seconds", {}, status["uptime"]
        for radio in status["radios"]:
            yield from _radio(radio)
        for endpoint in status["endpoints"]:
            yield from _endpoint(endpoint)
        for port in (*status["radios"], *status["endpoints"]):
            yield "looped_frames_total", {"port": port["name"]}, port["looped"]
        for vehicle in status["vehicles"]:
            yield from _vehicle(vehicle)


def _radio(radio: RadioReport) -> Iterator[Sample]:
    link, labels = radio["link"], {"radio": radio["name"]}
    yield "link_up", labels, link["state"] == "up"
    yield "link_paths", labels, link["paths"]
    yield "link_standby", labels, link["standby"]
    yield "link_round_trip_seconds", labels, link["round_trip"]
    yield "link_queue_delay_seconds", labels, link["queue_delay"]
    yield "link_air_time_ratio", labels, link["air_time"]
    yield "link_load_ratio", labels, link["utilisation"]
    yield "link_retransmissions_total", labels, link["retransmissions"]
    yield "link_handshakes_total", labels, link["handshakes"]
    yield "link_capacity_bytes_per_second", labels, link["capacity"]
    sent, received = labels | {"direction": "sent"}, labels | {"direction": "received"}
    yield "link_quality_ratio", sent, link["remote_quality"]
    yield "link_quality_ratio", received, link["quality"]
    if signal := link["signal"]:
        yield "link_signal_dbm", sent, signal["remote_dbm"]
        yield "link_signal_dbm", received, signal["dbm"]
        yield "link_signal_margin_db", labels, signal["margin"]
    for direction, flow in (("sent", link["sent"]), ("received", link["received"])):
        way = labels | {"direction": direction}
        yield "link_loss_ratio", way, flow["loss"]
        yield "link_frames_total", way, flow["frames"]
        yield "link_frame_bytes_total", way, flow["frame_bytes"]
        yield "link_line_bytes_total", way, flow["line_bytes"]
    for name, counts in (
        ("link_refused_records_total", link["refused"]),
        ("link_dropped_frames_total", link["dropped"]),
    ):
        for cause, count in counts.items():
            yield name, labels | {"cause": cause}, count


def _endpoint(endpoint: EndpointReport) -> Iterator[Sample]:
    labels = {"endpoint": endpoint["name"]}
    inward, outward = labels | {"direction": "in"}, labels | {"direction": "out"}
    yield "endpoint_open", labels, endpoint["state"] == "open"
    yield "endpoint_frames_total", inward, endpoint["frames_in"]
    yield "endpoint_frames_total", outward, endpoint["frames_out"]
    yield "endpoint_bytes_total", inward, endpoint["bytes_in"]
    yield "endpoint_bytes_total", outward, endpoint["bytes_out"]


def _vehicle(vehicle: VehicleReport) -> Iterator[Sample]:
    labels = {"system": str(vehicle["system"]), "component": str(vehicle["component"])}
    yield "vehicle_armed", labels, vehicle["armed"]
    yield "vehicle_heartbeat_age_seconds", labels, vehicle["age"]
    yield "vehicle_battery_volts", labels, vehicle["volts"]
