"""A running gateway's radios: why a link is not up."""

from typing import cast

from mavsec.config.address import SCHEMES
from mavsec.control.report import RadioReport
from mavsec.doctor.finding import Code, Finding, of_port
from mavsec.doctor.signs import radios_hear_each_other

RECENT = 5.0
"""Seconds. A peer that seeks a link greets more often than this."""
_RADIOS_LINKED = "though the two radios hear each other"
_FAR_GATEWAY = "check that the other gateway has power and runs, and its wires to its radio"


def why_down(radio: RadioReport) -> Finding | None:
    name, link = radio["name"], radio["link"]
    if problem := radio["problem"]:
        return of_port(name, problem["cause"], problem["text"])
    if radio["state"] != "open":
        doing = "lent to `mavsec radio`" if radio["state"] == "released" else "being opened and asked for its settings"
        return Finding("paused", name, f"the radio is {doing}", "wait a few seconds")
    if link["state"] == "up":
        return None
    if problem := link["problem"]:
        return Finding.from_line(cast(Code, problem["cause"]), name, problem["text"])
    if radio["plain_age"] is not None and radio["plain_age"] < RECENT:
        cause = "the radio receives unencrypted MAVLink, which anyone in range can read and forge; none is forwarded"
        cure = "put a mavsec gateway between the far radio and its autopilot or station, or choose another network id"
        return Finding("plain_mavlink", name, cause, cure)
    patience = RECENT + 400 / radio["line_capacity"]  # the slowest radios take many seconds over one greeting
    silent = link["silence"] is None or link["silence"] > patience
    # On a shared radio the bytes may be those of other vehicles.
    crowded = radio["vehicle"] and link["state"] == "stalled"
    garbled = not (silent or crowded) and (
        link["greeted"] is None or link["greeted"] > patience + (link["silence"] or 0)
    )
    if garbled:
        return _why_garbled(radio)
    if link["state"] == "stalled":
        return _why_stalled(radio)
    if silent or link["greeted"] is None or link["greeted"] > patience:
        return _why_silent(radio)
    cure = "if it lasts, run `mavsec doctor` at the other end, which may not hear this one"
    return Finding("no_handshake", name, "a peer is heard, but the handshake has not finished", cure)


def _network_cure(radio: RadioReport) -> str | None:
    """None for a serial radio."""
    scheme, _, place = radio["device"].partition(":")
    if scheme not in SCHEMES:
        return None
    if scheme in ("udpin", "tcpin"):
        way = (
            f"that it calls this machine's port {place.rpartition(':')[2]}, and that routers and firewalls let that in"
        )
    else:
        way = f"that it listens at {place}, and that routers and firewalls let that through"
    return f"check both ends' network connection, that the other gateway runs, {way}"


def _why_silent(radio: RadioReport) -> Finding:
    name, link = radio["name"], radio["link"]
    heard = "nothing" if link["silence"] is None else f"nothing for {link['silence']:.0f} s"
    if cure := _network_cure(radio):
        return Finding("silent_radio", name, f"the network has brought {heard}", cure)
    if radios_hear_each_other(link):
        return Finding("silent_radio", name, f"the radio has received {heard}, {_RADIOS_LINKED}", _FAR_GATEWAY)
    cure = (
        "start the other gateway; check both radios' power, that TX and RX are crossed, and that "
        "`mavsec radio show` gives the configured baud and the same channel, air rate and network id at both ends"
    )
    return Finding("silent_radio", name, f"the radio has received {heard}", cure)


def _why_garbled(radio: RadioReport) -> Finding:
    if cure := _network_cure(radio):
        return Finding("no_handshake", radio["name"], "bytes arrive over the network, but none from a peer", cure)
    cause = f"bytes arrive at {radio['baud']} baud but make no sense; most likely one end's baud is not its radio's"
    cure = "compare `mavsec radio show` with baud at each end; if they agree, look for a far console or loss"
    return Finding("wrong_baud", radio["name"], cause, cure)


def _why_stalled(radio: RadioReport) -> Finding:
    name, link, network = radio["name"], radio["link"], _network_cure(radio)
    if link["hears_peer"]:
        cause = "the link works one way only: the other end is heard, but nothing from this end reaches it"
        cure = "come closer; then check this radio's power setting and its wires, and look for noise at the other end"
        return Finding("one_way", name, cause, network or cure)
    if network:
        return Finding("stalled", name, "the peer has stopped answering over the network", network)
    if radios_hear_each_other(link):
        return Finding("stalled", name, f"the peer has stopped answering, {_RADIOS_LINKED}", _FAR_GATEWAY)
    cure = "check the power of the other gateway and of its radio, the antennas and the range"
    return Finding("stalled", name, "the peer has stopped answering", cure)
