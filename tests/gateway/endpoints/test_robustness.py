"""Input and peers under which other routers lose frames, stall or exit, each against a real gateway."""

import contextlib
import fcntl
import itertools
import os
import random
import resource
import signal
import socket
import struct
import termios
import threading
import time

import pytest

from mavsec.endpoints import limits
from mavsec.endpoints.outbox import Outbox
from tests.gateway.frames import Voice, decode, traffic
from tests.gateway.parties import HOST, Tcp, free_port, until, world_in

STRAY_HEADER = b"\xfd\xff\x00\x00\x00\x01\x01\x00\x00\x00"


@pytest.fixture(scope="module", params=["serial", "tcp", "udp"])
def router(request, tmp_path_factory):
    """A source, and the sink that it reaches. Sources share no gateway, where equal frames would look like a loop."""
    with world_in(tmp_path_factory.mktemp("router")) as world:
        port, device = free_port(), world.serial()
        mute = {"outgoing": {"allow_systems": [0]}}
        sink, table = world.listener()
        urls = f"udpin:{HOST}:{port}", f"tcpin:{HOST}:{port}", device.url
        world.start(table, *({"url": url, **mute} for url in urls))
        yield {"udp": world.udp(port), "tcp": world.tcp(port), "serial": device}[request.param], sink


@pytest.fixture
def carry(router):
    """Sends pieces of bytes from one source, and gives all frames that come out."""
    (source, sink), marks = router, Voice(99, 1)

    def carry(pieces):
        start, marked = len(sink.frames), set()
        for batch in range(0, len(pieces), 100):  # few enough for the sockets' buffers
            for piece in pieces[batch : batch + 100]:
                source.send(piece)
            marked.add(mark := marks.attitude(random.getrandbits(32)))
            source.send(mark)
            until(lambda mark=mark: mark in sink.frames[start:], 0.002)
        return [frame for frame in sink.frames[start:] if frame not in marked]

    return carry


def test_noise_before_every_tenth_frame_costs_no_frame(carry):
    rng = random.Random(1)
    frames = traffic(1000, rng, unknown=True)
    assert carry([rng.randbytes(32 * (index % 10 == 9)) + frame for index, frame in enumerate(frames)]) == frames


def test_cutting_every_tenth_frame_costs_no_other(carry):
    frames = traffic(1000, random.Random(2), unknown=True)
    sent = [frame[: len(frame) // 2] if index % 10 == 9 else frame for index, frame in enumerate(frames)]
    assert carry(sent) == [frame for index, frame in enumerate(frames) if index % 10 != 9]


def test_no_noise_is_forwarded(carry):
    rng = random.Random(3)
    assert carry([rng.randbytes(500) for _ in range(512)]) == []


def test_a_stray_header_on_a_quiet_line_holds_nothing_back(carry):
    assert carry([STRAY_HEADER + Voice().autopilot(), STRAY_HEADER]) == [Voice().autopilot()]


@pytest.mark.parametrize("size", [1400, 30_000])
def test_a_large_datagram_loses_no_frame(carry, size):
    voice = Voice()
    frames = [voice.attitude(number) for number in range(size // 40)]
    assert carry([b"".join(frames)]) == frames


def test_a_corrupted_frame_with_the_stations_ids_steals_no_route(world):
    autopilot, (station, table) = world.serial(), world.caller()
    daemon = world.start(autopilot.url, table)
    station.reach(autopilot, Voice(255, 190).station)
    good = Voice().autopilot()
    autopilot.send(good[:5] + bytes([255, 190]) + good[7:] + good)
    station.expect(good)
    station.reach(autopilot, Voice(255, 190).command)
    assert [(seen["system"], seen["component"]) for seen in daemon.endpoint()["seen"]] == [(1, 1)]


def test_a_device_may_be_absent_vanish_return_and_become_another(world):
    autopilot, (station, table) = world.serial(), world.listener()
    autopilot.close()
    daemon = world.start(autopilot.url, table)
    for unplug in (True, True, False):
        if unplug:
            autopilot.close()
            until(lambda: (daemon.endpoint()["problem"] or {}).get("cause") == "absent")
        autopilot.plug()
        autopilot.reach(station, Voice().autopilot)
        station.reach(autopilot, Voice(255, 190).command)


def test_blocked_serial_output_stalls_nothing_and_keeps_new_frames_not_old_ones(world):
    autopilot, (station, table) = world.serial(), world.caller()
    daemon = world.start(autopilot.url, table)
    voice = Voice(255, 190)
    station.reach(autopilot, voice.station)
    termios.tcflow(autopilot.slave, termios.TCOOFF)
    old = voice.command(0, 0, number=1)
    station.send(old)
    autopilot.reach(station, Voice().autopilot)
    until(lambda: daemon.endpoint()["dropped"] or station.send(voice.station()), 0.2)
    new = voice.command(0, 0, number=2)
    station.send(new)
    termios.tcflow(autopilot.slave, termios.TCOON)
    autopilot.expect(new)
    assert old not in autopilot.frames


def test_what_the_driver_of_a_stalled_serial_line_holds_is_discarded(world):
    autopilot, (station, table) = world.serial(), world.caller()
    world.start(autopilot.url, table)
    fcntl.ioctl(autopilot.master, termios.TIOCPKT, struct.pack("i", 1))  # reads then tell of a flush
    termios.tcflow(autopilot.slave, termios.TCOOFF)

    def flushed():
        station.send(Voice(255, 190).station())
        with contextlib.suppress(BlockingIOError):
            return os.read(autopilot.master, 1000)[0] & termios.TIOCPKT_FLUSHWRITE

    until(flushed, 0.2)


@contextlib.contextmanager
def flooding(send, data):
    stop = threading.Event()

    def flood():
        while not stop.is_set():
            with contextlib.suppress(BlockingIOError):
                send(data)
            time.sleep(0)

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def commands_arrive(station, autopilot, count=20):
    """Each is sent once."""
    voice, start = Voice(255, 190), len(autopilot.of("COMMAND_LONG"))
    for number in range(count):
        station.send(command := voice.command(0, 0, number))
        autopilot.expect(command)
    assert [decode(frame).param1 for frame in autopilot.of("COMMAND_LONG")[start:]] == list(range(count))


def test_a_stalled_tcp_client_is_dropped_and_holds_up_nobody(world):
    port, autopilot, (station, table) = free_port(), world.serial(), world.caller(outgoing={"allow_messages": [0]})
    daemon = world.start(f"tcpin:{HOST}:{port}", autopilot.url, table)
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    sock.connect((HOST, port))
    world.keep(Tcp(sock))
    until(lambda: daemon.endpoint()["peers"])
    bulk = Voice().carrying(b"") * 50
    until(lambda: autopilot.send(bulk) or daemon.endpoint()["dropped"])
    commands_arrive(station, autopilot)
    autopilot.reach(station, Voice().autopilot)
    until(lambda: autopilot.send(bulk) or not daemon.endpoint()["peers"], 0.2)


@pytest.mark.parametrize("data", [Voice(7, 7).attitude() * 30, b"\xfe" * 60_000], ids=["frames", "start bytes"])
@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_a_flood_from_one_endpoint_costs_no_command_from_another(world, scheme, data):
    port, autopilot, (station, table) = free_port(), world.serial(), world.caller(outgoing={"allow_messages": [0]})
    daemon = world.start(f"{scheme}in:{HOST}:{port}", autopilot.url, table)
    with flooding(getattr(world, scheme)(port).send, data):
        until(lambda: sum(daemon.endpoint()[key] for key in ("bytes_in", "noise_bytes")) > 2 * limits.OUTBOX_BYTES)
        commands_arrive(station, autopilot, 5)


def test_a_flood_on_a_stations_own_udp_port_costs_none_of_its_commands(world):
    port, autopilot = free_port(), world.serial()
    daemon = world.start({"url": f"udpin:{HOST}:{port}", "group": "stations"}, autopilot.url)
    flooder, frames, command = world.udp(port), Voice(7, 7).attitude() * 30, Voice(255, 190).command(0, 0)
    until(lambda: [flooder.send(frames) for _ in range(300)] and daemon.endpoint()["bytes_in"] > 3 * limits.BUSY_BYTES)
    daemon.process.send_signal(signal.SIGSTOP)  # as if it could not keep up
    for data in [frames] * 5000 + [frames[:40]] * 100:
        flooder.send(data)
    world.udp(port).send(command)
    daemon.process.send_signal(signal.SIGCONT)
    autopilot.expect(command)
    with socket.socket(type=socket.SOCK_DGRAM) as other, pytest.raises(OSError, match="in use"):
        other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        other.bind((HOST, port))


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_a_thousand_peers_displace_no_station_and_lock_out_no_new_one(world, scheme):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 2048)), hard))
    port, autopilot = free_port(), world.serial()
    daemon = world.start(f"{scheme}in:{HOST}:{port}", autopilot.url)
    connect = getattr(world, scheme)
    station, listener, voice = connect(port), connect(port), Voice(255, 190)
    for number in range(1000):
        if number % 50 == 0:
            station.send(beat := voice.station())
            autopilot.expect(beat)
        party = connect(port)
        if scheme == "udp":
            party.send(b"hello")
    commands_arrive(station, autopilot)
    status = until(lambda: (endpoint := daemon.endpoint())["refused"] > 500 and endpoint)
    assert len(status["peers"]) == limits.MAX_PEERS
    assert len(daemon.log.splitlines()) < 200

    def newcomer_is_heard():
        station.send(voice.station())
        with contextlib.suppress(ConnectionError):
            connect(port).send(Voice(254, 1).station())
        return any(decode(frame).get_srcSystem() == 254 for frame in autopilot.frames)

    until(newcomer_is_heard, 0.5)
    autopilot.reach(listener if scheme == "tcp" else station, Voice().autopilot)


def test_sources_take_turns_in_an_outbox_and_the_largest_pays_for_overflow():
    outbox = Outbox()
    outbox.add(b"first command", "station", 0)
    dropped = sum(outbox.add(number.to_bytes(100, "big"), "flood", 0) for number in range(1000))
    outbox.add(b"second command", "station", 0)
    assert outbox.size <= limits.OUTBOX_BYTES
    taken = list(itertools.takewhile(bool, iter(lambda: outbox.size and outbox.take(), None)))
    assert [item for item in taken[:4] if len(item) < 100] == [b"first command", b"second command"]
    assert [int.from_bytes(item, "big") for item in taken if len(item) == 100] == list(range(dropped, 1000))


def test_an_outbox_drops_what_has_waited_too_long():
    outbox = Outbox()
    outbox.add(b"old", "station", 0)
    outbox.add(b"new", "station", 1)
    assert (outbox.expire(limits.OUTBOX_AGE + 0.5), outbox.take(), outbox.size) == (1, b"new", 0)
