"""A bench run over a running gateway's link. Probes go through its control socket, and the far gateway echoes them."""

import itertools
import math
import random
import time

from mavsec.control import Client
from mavsec.control.report import RadioReport, Report
from mavsec.errors import MavsecError
from rfbench.experiments.throughput import milliseconds
from rfbench.frames import Talker, decode, mavlink
from rfbench.results import Cell, Plot, Recorder, Table, figure, key
from rfbench.results.statistics import mean

LOADS = (0.05, 0.15, 0.3, 0.5, 0.8)
"""Each way, as a share of the radio's rate."""
PROBE_TYPE = 0xB5EC
NUMBER_SIZE, NOISE_SIZE = 4, 28
PROBE_SIZE = 17 + NUMBER_SIZE + NOISE_SIZE
MOST_PROBES_A_SECOND = 500
USABLE_TRIP_MS, USABLE_LOSS = 1000, 5
"""A load counts as carried if 95% of its round trips are this short, and at most this percentage is lost."""


def find_radio(client: Client, name: str | None) -> RadioReport:
    """A path that is in use, of the link that `name` is a path of. One peer needs no name."""
    status = client.status()
    named = [radio for radio in status["radios"] if name in (None, radio["name"], radio["device"])]
    up = [radio for radio in named if radio["link"]["state"] == "up"]
    if not named or any(radio["link"]["peer"] != up[0]["link"]["peer"] for radio in up):
        raise MavsecError("name one of the gateway's links with --radio; `mavsec status` lists them")
    if not up:
        raise MavsecError(f"the link on {named[0]['name']} is not up; `mavsec doctor` says why")
    paths = paths_of(status, up[0])
    return up[0] if up[0] in paths else paths[0]


def paths_of(status: Report, radio: RadioReport) -> list[RadioReport]:
    """Those that carry frames to this radio's peer. A probe, like any frame, is offered to them all."""
    links = ((each, each["link"]) for each in status["radios"])
    up = [each for each, link in links if link["state"] == "up" and link["peer"] == radio["link"]["peer"]]
    return [each for each in up if not each["link"]["standby"]] or up


class Prober:
    def __init__(self, client: Client, radio: RadioReport) -> None:
        self._client, self._radio, self._patience = client, radio, 3 + 600 / radio["line_capacity"]
        self._paths = _sessions(paths_of(client.status(), radio))
        self._check_due = self._began = time.monotonic()
        self._talker, self._numbers = Talker(253, mavlink.MAV_COMP_ID_TUNNEL_NODE), itertools.count()
        self._waiting: dict[bytes, float] = {}
        self._echoes: list[tuple[float, float]] = []

    def measure(self, rate: float, seconds: float) -> dict[str, Cell]:
        count = max(math.ceil(seconds * min(rate / PROBE_SIZE, MOST_PROBES_A_SECOND)), 1)
        self._waiting, self._echoes, start = {}, [], time.monotonic()
        for index in range(count):
            self._listen(start + index * seconds / count)
            self._send()
        self._listen(start + seconds)
        while self._waiting and self._take(self._patience):
            pass
        self._check_link()
        trips = [trip for _, trip in self._echoes]
        # The first probe's round trip is the path's own delay; any further wait is a queue that the load built.
        span = max(seconds, self._echoes[-1][0] - self._echoes[0][0] + seconds / count) if trips else seconds
        return {
            "offered": count * PROBE_SIZE / seconds,
            "goodput": len(trips) * PROBE_SIZE / span,
            "lost": 100 - 100 * len(trips) / count,
            "trip_p50": milliseconds(trips, 0.5),
            "trip_p95": milliseconds(trips, 0.95),
        }

    def _send(self) -> None:
        body = next(self._numbers).to_bytes(NUMBER_SIZE, "little") + random.randbytes(NOISE_SIZE)
        self._talker.say.tunnel_send(0, 0, PROBE_TYPE, len(body), body.ljust(128, b"\0"))
        self._waiting[body] = time.monotonic()
        self._client.call("probe", frame=self._talker.take()[0].hex())

    def _listen(self, until: float) -> None:
        while self._take(max(until - time.monotonic(), 0)):
            pass

    def _check_link(self) -> None:
        """Figures from a link that was away tell of the outage, and nothing of what the link carries."""
        self._check_due = time.monotonic() + 1
        probed = time.monotonic() - self._began  # before that, an idle link is silent between its keepalives
        paths = paths_of(self._client.status(), self._radio)
        silence = min((path["link"]["silence"] or 0 for path in paths), default=math.inf)
        if _sessions(paths) != self._paths or min(silence, probed) >= self._patience:
            raise MavsecError("the link dropped during the run; run it again once the link is steady")

    def _take(self, timeout: float) -> bool:
        if time.monotonic() >= self._check_due:
            self._check_link()
        event = self._client.event(timeout)
        if event and (echo := decode(bytes.fromhex(event))):
            sent = self._waiting.pop(bytes(echo.payload[: echo.payload_length]), None)
            if sent is not None:
                self._echoes.append((time.monotonic(), time.monotonic() - sent))
        return bool(event)


def _sessions(paths: list[RadioReport]) -> dict[str, int]:
    return {path["name"]: path["link"]["handshakes"] for path in paths}


def run(client: Client, radio: RadioReport, record: Recorder, repeats: int, seconds: float) -> None:
    table = Table(
        name="live",
        title="Over the live link",
        source="measured",
        method=f"Probes of {PROBE_SIZE} bytes, {NOISE_SIZE} of them random, cross the link and come back, beside "
        "whatever else it carries. Figures are each way. Telemetry compresses far better than probes do, so the link "
        "carries several times as much of it. The load stops rising once a round trip takes 2 s.",
        columns=[
            key("load", "Load each way, times the radio's rate"),
            figure("offered", "Offered, B/s"),
            figure("goodput", "Echoed, B/s"),
            figure("lost", "Lost, %", 1),
            figure("trip_p50", "Median round trip, ms"),
            figure("trip_p95", "Round trip p95, ms"),
        ],
        plots=[Plot(title="Echoes against offered load.", x="load", y=["goodput", "lost", "trip_p95"])],
    )
    record.table(table)
    telemetry = _telemetry(client, radio)
    try:
        _measure(Prober(client, radio), radio["line_capacity"], table, record, repeats, seconds)
    except MavsecError as error:
        record.say(f"This run is invalid: {error}.")
        raise
    trip, best = mean(table, "trip_p50", load=LOADS[0]), max(mean(table, "goodput", load=load) or 0 for load in LOADS)
    record.say(f"A round trip takes {trip:,.0f} ms under light load. At most {best:,.0f} B/s of probes came back.")
    record.say(meaning(table, *telemetry))


def meaning(table: Table, rate: float, compression: float) -> str:
    """A floor: only the probes' random bytes count, and the telemetry may have been slowed to make room for them."""
    if rate < PROBE_SIZE:
        return "No vehicle was sending telemetry, so the run does not say how much of it fits."
    carried = [
        mean(table, "goodput", load=load) or 0
        for load in LOADS
        if (mean(table, "trip_p95", load=load) or math.inf) <= USABLE_TRIP_MS
        and (mean(table, "lost", load=load) or 0) <= USABLE_LOSS
    ]
    times = max(carried, default=0) * NOISE_SIZE / PROBE_SIZE / (rate * compression)
    if times < 1.2:
        return f"The run found no sure room beyond this vehicle's {rate:,.0f} B/s of telemetry: do not raise its rates."
    return f"This vehicle's {rate:,.0f} B/s of telemetry fits, and by estimate so would {times:.1f} times as much."


def _telemetry(client: Client, radio: RadioReport) -> tuple[float, float]:
    """The vehicle's rate and compression, before any probe. A frame is sent on each path, and received on one."""
    status = client.status()
    sending = status["node"] and status["node"]["role"] == "air"
    flows = [
        path["link"]["sent"] if sending else path["link"]["received"] for path in paths_of(status, radio) or [radio]
    ]
    busiest = max(flows, key=lambda flow: flow["frame_rate"])
    return busiest["frame_rate"] if sending else sum(flow["frame_rate"] for flow in flows), busiest["compression"] or 1


def _measure(prober: Prober, capacity: float, table: Table, record: Recorder, repeats: int, seconds: float) -> None:
    for repeat in range(repeats):
        for load in record.steps(LOADS, (repeat + 1) / repeats):
            figures = prober.measure(load * capacity, seconds / repeats / len(LOADS))
            table.add(load=load, repeat=repeat, **figures)
            if float(figures["trip_p95"] or math.inf) > 2000:
                break
    if mean(table, "trip_p50", load=LOADS[0]) is None:
        raise MavsecError("no probe came back; check that the link is still up")
