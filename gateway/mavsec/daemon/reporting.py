"""Builds the answer to `status`."""

import dataclasses
import os
import time
from typing import Any, cast

from mavsec.control import report as types
from mavsec.control.protocol import VERSION
from mavsec.daemon.endpoint import Endpoint
from mavsec.daemon.gateway import Gateway
from mavsec.daemon.logs import Recent
from mavsec.daemon.radio import Radio
from mavsec.keys import Certificate, Node
from mavsec.link import Status
from mavsec.mavlink.definitions import message_name
from mavsec.mavlink.vehicles import Vehicle, enum_name

MAX_SEEN = 64
MAX_COSTS = 32


def report(gateway: Gateway, recent: Recent, obstacles: list[str], now: float) -> types.Report:
    router, node, accelerator = gateway.router, gateway.setup.node, gateway.devices.accelerator
    return types.Report(
        version=VERSION,
        pid=os.getpid(),
        uptime=now - gateway.started,
        config=str(gateway.setup.path),
        obstacles=obstacles,
        node=_node(node) if node else None,
        coprocessor=gateway.devices.coprocessor.state if gateway.devices.coprocessor else None,
        coprocessor_protection=gateway.devices.coprocessor.protection if gateway.devices.coprocessor else None,
        coprocessor_crowded=bool(gateway.devices.handshaker and gateway.devices.handshaker.crowded),
        accelerator=cast(types.AcceleratorReport, dataclasses.asdict(accelerator.status())) if accelerator else None,
        armed=bool(router.vehicles.armed),
        guards=gateway.guard.report(),
        radios=[_radio(radio, router.owners.problem(radio.port, now), now) for radio in gateway.radios.values()],
        endpoints=[_endpoint(endpoint, now) for endpoint in gateway.endpoints.values()],
        vehicles=[_vehicle(*ids, vehicle, now) for ids, vehicle in sorted(router.vehicles.known.items())],
        duplicates=router.duplicates,
        unroutable=router.unroutable,
        tlog=_tlog(gateway),
        rtk=gateway.companion.corrections.report(now),
        autopilot_log=gateway.companion.log_report(now),
        events=recent.report(now),
    )


def _tlog(gateway: Gateway) -> types.TlogReport | None:
    if (setup := gateway.setup).sealing_fault:
        folder = str(setup.config.tlog.folder)
        return types.TlogReport(folder=folder, file=None, files=[], frames=0, dropped=0, problem=setup.tlog_problem)
    return gateway.recorder.report() if gateway.recorder else None


def _identity(certificate: Certificate, name: str | None) -> types.Identity:
    return types.Identity(name=name, id=certificate.node_id, role=certificate.role, fingerprint=certificate.fingerprint)


def _node(node: Node) -> types.NodeReport:
    return {
        **_identity(node.certificate, node.name),
        "fleet": node.fleet_fingerprint,
        "epoch": node.epoch,
        "expiry_warning": node.certificate.expiry_warning(time.time()),
        "revoked": node.is_revoked,
        "unmerged": node.unmerged,
    }


def _port(part: Radio | Endpoint, peers: list[str], now: float) -> types.PortReport:
    transport, counts = part.transport, part.counts
    senders = [item for port in part.ports for item in list(port.routes.present(now).items())[:MAX_SEEN]][:MAX_SEEN]
    return types.PortReport(
        name=part.config.label,
        state=transport.state,
        problem=types.Problem(cause=transport.fault.cause, text=transport.fault.text) if transport.fault else None,
        exposed=transport.address.exposed,
        peers=peers,
        seen=[
            types.Seen(system=system, component=component, kind=sender.kind, age=now - sender.heard)
            for (system, component), sender in sorted(senders, key=lambda item: item[0])
        ],
        frames_in=counts.frames_in,
        bytes_in=counts.bytes_in,
        frames_out=counts.frames_out,
        bytes_out=counts.bytes_out,
        looped=counts.looped,
        looped_age=None if counts.looped_at is None else now - counts.looped_at,
        filtered_in=counts.filtered_in,
        filtered_out=counts.filtered_out,
        rate_in=part.rates.incoming,
        rate_out=part.rates.outgoing,
        noise_bytes=counts.noise_bytes,
        dropped=transport.dropped,
        refused=transport.refused,
    )


def _endpoint(endpoint: Endpoint, now: float) -> types.EndpointReport:
    port = _port(endpoint, [peer.channel.name for peer in endpoint.peers], now)
    return {**port, "url": endpoint.config.url, "read_only": endpoint.config.read_only, "baud": endpoint.baud}


def _radio(radio: Radio, clash: str | None, now: float) -> types.RadioReport:
    port = _port(radio, [line.channel.name for line in radio.transceiver.lines], now)
    if radio.phase != "running" and not port["problem"]:
        port["state"] = radio.phase
    settings = radio.transceiver.settings
    assert radio.setup.node is not None
    link = _link(radio.status(now), radio.setup.node)
    if clash:
        link["warning"] = types.Problem(cause="system_taken", text=clash)
    return {
        **port,
        "vehicle": radio.setup.node.peer_names[radio.seat.node_id] if radio.seat else None,
        "device": radio.config.device,
        "model": radio.config.model,
        "baud": settings.radio.baud,
        "packet_size": settings.radio.packet_size,
        "packet_timeout_ms": settings.radio.packet_timeout * 1000,
        "line_capacity": settings.radio.rate,
        "padding": settings.padding,
        "compression": settings.compression,
        "duty_cycle": settings.duty_cycle,
        "fixed_rate": settings.fixed_rate,
        "plain_frames": radio.transceiver.plain_frames,
        "plain_age": None if radio.transceiver.plain_heard is None else now - radio.transceiver.plain_heard,
        "link": link,
    }


def _link(status: Status, node: Node) -> types.LinkReport:
    fields: dict[str, Any] = dict(vars(status))
    if status.peer is not None:
        peer = Certificate.from_bytes(status.peer)
        fields["peer"] = _identity(peer, node.peer_names.get(peer.node_id))
    for key in ("problem", "warning"):
        if event := fields[key]:
            fields[key] = types.Problem(cause=event.kind, text=event.text)
    if signal := status.signal:
        if not signal.remote_rssi:  # a SiK that hears nothing keeps its last figure, and only the far one goes to 0
            signal = signal.but(rssi=0)
        fields["signal"] = vars(signal) | {"dbm": signal.dbm, "remote_dbm": signal.remote_dbm}
        fields["signal"] |= {"margin": signal.margin}
    fields["sent"], fields["received"] = vars(status.sent), vars(status.received)
    fields["costs"] = [{**vars(cost), "name": message_name(cost.message_id)} for cost in status.costs[:MAX_COSTS]]
    return cast(types.LinkReport, fields)


def _vehicle(system: int, component: int, vehicle: Vehicle, now: float) -> types.VehicleReport:
    return types.VehicleReport(
        system=system,
        component=component,
        via=vehicle.via,
        age=vehicle.silence(now),
        autopilot=enum_name("MAV_AUTOPILOT", vehicle.heartbeat.autopilot),
        type=enum_name("MAV_TYPE", vehicle.heartbeat.type),
        mode=vehicle.heartbeat.mode,
        armed=vehicle.heartbeat.armed,
        volts=vehicle.volts,
        amps=vehicle.amps,
        battery_percent=vehicle.battery_percent,
        battery_age=vehicle.battery_age(now),
    )
