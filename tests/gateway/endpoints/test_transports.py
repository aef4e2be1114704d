"""Each kind of endpoint, on a real gateway without a radio."""

import os
import resource
import socket
import termios
import time
import tty

import pytest

from mavsec.config import Address
from mavsec.endpoints import limits, source_address
from mavsec.endpoints.faults import explain
from mavsec.endpoints.serial_port import open_serial
from tests.gateway.frames import Voice
from tests.gateway.parties import HOST, PATIENCE, Tcp, both_ways, free_port, until, without_privileges


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def test_several_stations_share_a_udp_port_and_each_gets_only_its_own_answers(world):
    port, autopilot = free_port(), world.serial()
    world.start(f"udpin:{HOST}:{port}", autopilot.url)
    stations = {system: world.udp(port) for system in (253, 254, 255)}
    for system, station in stations.items():
        station.send(Voice(system, 190).station())
        autopilot.expect(Voice(system, 190).station())
    answer, broadcast = Voice().command(254, 190), Voice().autopilot()
    autopilot.send(answer + broadcast)
    for system, station in stations.items():
        station.expect(broadcast)
        assert (answer in station.frames) == (system == 254)
        assert Voice(system, 190).station() not in station.frames


def test_a_udp_client_speaks_first_and_hears_only_its_host(world):
    (station, table), autopilot = world.listener(), world.serial()
    daemon = world.start(table, autopilot.url)
    autopilot.reach(station, Voice().autopilot)
    stranger, intruding = world.udp(host="127.0.0.2"), Voice(9, 9).command()
    stranger.socket.sendto(intruding, station.peer)
    both_ways(autopilot, station)
    assert intruding not in autopilot.frames
    assert daemon.endpoint()["refused"] == 1


def sharing(world, port, host="127.255.255.255"):
    """A station that listens for broadcasts on a port, beside others."""
    station = world.udp()
    station.socket.close()
    station.socket = socket.socket(type=socket.SOCK_DGRAM)
    station.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    station.socket.bind((host, port))
    station.socket.setblocking(False)
    return station


def test_a_broadcast_serves_every_station_once_whichever_answers_first(world):
    port, autopilot = free_port(), world.serial()
    tablet, pilot, watcher = (sharing(world, port) for _ in range(3))
    world.start(f"udpbcast:127.255.255.255:{port}", autopilot.url)
    autopilot.reach(tablet, Voice().autopilot)
    both_ways(autopilot, tablet)
    elsewhere = world.udp(tablet.peer[1])
    both_ways(autopilot, elsewhere)
    autopilot.reach(pilot, Voice().attitude)
    voice = Voice(254, 190)
    for command in (voice.command(number=number) for number in range(10)):
        tablet.send(Voice(255, 190).station())
        pilot.send(command)
        autopilot.expect(command)
    autopilot.send(news := Voice().attitude(77))
    autopilot.send(last := Voice().attitude(78))
    for station in (tablet, pilot, watcher, elsewhere):
        station.expect(last)
        assert station.frames.count(news) == 1


def test_a_host_with_two_addresses_may_answer_from_the_other_while_the_first_is_silent(world):
    autopilot, called = world.serial(), world.udp(host="127.0.0.2")
    other = sharing(world, called.port, "127.0.0.3")
    daemon = world.start(f"udpout:127.0.0.2:{called.port}", autopilot.url)
    autopilot.reach(called, Voice().autopilot)
    other.peer = called.peer
    other.reach(autopilot, Voice(255, 190).command)
    called.reach(autopilot, Voice(255, 190).station)
    other.send(Voice(9, 9).command())
    until(lambda: daemon.endpoint()["refused"] == 1)


@pytest.mark.parametrize("family", [socket.AF_INET, *[socket.AF_INET6] * has_ipv6()])
def test_a_socket_on_every_address_answers_from_the_one_that_was_called(family):
    with socket.socket(family, socket.SOCK_DGRAM) as server, socket.socket(type=socket.SOCK_DGRAM) as caller:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        server.bind(("", 0))
        source_address.watch(server)
        caller.settimeout(PATIENCE)
        caller.sendto(b"hello", called := ("127.0.0.2", server.getsockname()[1]))
        source_address.send(server, *source_address.receive(server))
        assert caller.recvfrom(100) == (b"hello", called)


def test_a_silent_autopilot_keeps_its_place_at_a_udp_port(world):
    port = free_port()
    world.start(f"udpin:{HOST}:{port}")
    autopilot, station = world.udp(port), world.udp(port)
    both_ways(autopilot, station)
    time.sleep(limits.PEER_ACTIVE)
    for _ in range(limits.MAX_PEERS):
        world.udp(port).introduce()
        station.introduce()
    station.send(command := Voice(255, 190).command(number=7))
    autopilot.expect(command)


def test_running_out_of_descriptors_drops_no_connected_station(world):
    port, autopilot = free_port(), world.serial()
    daemon = world.start(f"tcpin:{HOST}:{port}", autopilot.url)
    both_ways(autopilot, station := world.tcp(port))
    before = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, before[1]))
    newcomer = world.tcp(port)
    until(lambda: "cannot take another connection" in daemon.log)
    both_ways(autopilot, station)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, before)
    both_ways(autopilot, newcomer)
    both_ways(autopilot, station)


def test_tcp_clients_come_and_go(world):
    port, autopilot = free_port(), world.serial()
    daemon = world.start(f"tcpin:{HOST}:{port}", autopilot.url)
    first, second = world.tcp(port), world.tcp(port)
    both_ways(autopilot, first)
    first.close()
    both_ways(autopilot, second)
    until(lambda: len(daemon.endpoint()["peers"]) == 1)


def test_a_tcp_client_waits_for_its_server_and_connects_again(world):
    port, autopilot = free_port(), world.serial()
    daemon = world.start(f"tcp:localhost:{port}", autopilot.url)
    assert daemon.endpoint()["problem"]["cause"] == "unreachable"
    server = world.keep(socket.create_server((HOST, port)))
    server.settimeout(PATIENCE)
    for _ in range(2):
        station = world.keep(Tcp(server.accept()[0]))
        both_ways(autopilot, station)
        station.close()


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6 loopback")
def test_ipv6(world):
    port, listening, autopilot = free_port(), world.udp(host="::1"), world.serial()
    world.start(f"udpin:[::1]:{port}", f"tcpin:[::1]:{port}", f"udpout:[::1]:{listening.port}", autopilot.url)
    autopilot.reach(listening, Voice().autopilot)
    for station in (world.udp(port, "::1"), world.tcp(port, "::1"), listening):
        both_ways(autopilot, station)


def test_a_name_is_listened_to_on_each_of_its_addresses(world):
    port, autopilot = free_port(), world.serial()
    world.start(f"udpin:localhost:{port}", autopilot.url)
    hosts = {place[0] for *_, place in socket.getaddrinfo("localhost", port)}
    for host in hosts if has_ipv6() else hosts - {"::1"}:
        both_ways(autopilot, world.udp(port, host))


@pytest.mark.parametrize("flow_control", [False, True])
def test_a_serial_line_gets_its_baud_rate_and_flow_control(world, flow_control):
    device = world.serial()
    world.start({"url": f"serial:{device.path}:57600", "flow_control": flow_control})
    mode = termios.tcgetattr(device.slave)
    assert (mode[tty.OSPEED], bool(mode[tty.CFLAG] & termios.CRTSCTS)) == (termios.B57600, flow_control)


def test_a_busy_port_gets_one_line_and_is_taken_when_it_is_free(world):
    squatter, autopilot = world.udp(), world.serial()
    daemon = world.start(f"udpin:{HOST}:{squatter.port}", autopilot.url)
    line = f"port {squatter.port} is already in use; stop the other program or choose another port"
    assert daemon.endpoint()["problem"] == {"cause": "busy", "text": line}
    until(lambda: daemon.status()["uptime"] > 1.5, 0.2)
    squatter.close()
    both_ways(autopilot, world.udp(squatter.port))
    assert daemon.log.count(line) == 1
    assert daemon.endpoint()["problem"] is None


def fault_of(path):
    address = Address("serial", str(path), 9600)
    with pytest.raises(OSError) as caught:
        open_serial(address)
    return explain(caught.value, address)


def test_each_fault_of_a_device_has_its_cause_and_cure(world, tmp_path):
    device = world.serial()
    (tmp_path / "file").touch()
    assert [fault_of(tmp_path / name).cause for name in ("absent", "file", "")] == [
        "absent",
        "not_serial",
        "not_serial",
    ]
    with open_serial(Address("serial", str(device.path), 9600)):
        assert fault_of(device.path) == ("busy", f"{device.path} is in use by another program; stop that program")
    os.fchmod(device.slave, 0)
    with without_privileges():
        fault = fault_of(os.ttyname(device.slave))
    assert fault.cause == "permission"
    assert "usermod -aG dialout" in fault.text
