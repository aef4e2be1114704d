"""Input that waited in the system's buffers, and parties that wait for each other."""

import signal
import time
from contextlib import contextmanager

import psutil
import pytest

from mavsec.keys import make_pair, save_node
from mavsec.radios import MODELS, probe
from mavsec.routing.router import TOO_LATE
from rfbench.demo import Rig
from rfbench.sim import RadioPair
from tests.gateway.frames import Voice, decode, kind
from tests.gateway.parties import HOST, both_ways, free_port, until


@contextmanager
def suspended(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        until(lambda: psutil.Process(daemon.process.pid).status() == psutil.STATUS_STOPPED)
        yield
        time.sleep(TOO_LATE + 0.5)
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_what_waited_in_any_buffer_reaches_a_station_but_no_autopilot(world):
    (autopilot, to_autopilot), (udp, to_udp), (other, to_other) = world.caller(), world.caller(), world.caller()
    serial, port, voice = world.serial(), free_port(), Voice(255, 190)
    daemon = world.start(to_autopilot, to_udp, to_other, serial.url, f"tcpin:{HOST}:{port}")
    senders = [udp, serial, world.tcp(port)]
    for sender in (*senders, other):
        both_ways(autopilot, sender)
    with suspended(daemon):
        senders.append(world.tcp(port))  # which waits to be accepted
        stale = [voice.command(0, 0, 1000 + number) for number in range(60 * len(senders))]  # more than one turn's
        for number, frame in enumerate(stale):
            senders[number % len(senders)].send(frame)
    until(lambda: set(stale) <= set(other.frames))
    for sender in senders:
        sender.reach(autopilot, voice.command)
    assert not set(stale) & set(autopilot.frames)


@pytest.mark.parametrize("radio", [False, True])
def test_an_autopilot_and_a_station_that_each_wait_for_the_other_connect(world, link, radio):
    """As PX4 does on USB, and QGroundControl on UDP."""
    station, table = world.listener()
    if radio:
        pair = link()
        pair.ground.settings["endpoint"] = [table]
        pair.ground.reload()
        autopilot = pair.autopilot
    else:
        autopilot = world.serial()
        world.start(autopilot.url, table)
    assert kind(until(lambda: station.frames)[0]) == "RADIO_STATUS"
    assert not station.of("HEARTBEAT") + autopilot.of("HEARTBEAT")
    both_ways(autopilot, station)


def test_no_station_is_called_while_the_link_is_down_or_against_the_settings(world):
    save_node(world.folder / "ground", make_pair()[1])
    (unlinked, first), (wanted, third) = world.listener(), world.listener()
    unwanted, second = world.listener(radio_status=False)
    world.start(first, node={"state": "ground"}, radio=[{"device": str(world.serial().path), "model": "serial"}])
    world.start(second, third)
    until(lambda: len(wanted.frames) > 1)
    assert decode(wanted.frames[0]).txbuf == 50
    assert not unlinked.frames + unwanted.frames


def test_a_radio_that_does_not_answer_gets_its_link_before_other_bauds_are_tried(world):
    probing = {"radio": {"model": "sik", "probe": True}}
    with Rig(RadioPair("serial", MODELS["sik"].profile()), world.folder, air=probing, ground=probing) as rig:
        until(lambda: probe.was_asked(rig.air.state, str(rig.ptys.air), "sik"), 0.2)
        assert rig.air.is_up()
        assert "Going on without a probe" not in rig.air.log.read_text()
