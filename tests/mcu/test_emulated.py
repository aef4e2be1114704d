"""The AVR's real binary in simavr, and the Cortex-M4's firmware in QEMU, each through its serial port."""

import os
import socket
import time

import pytest

from mavsec.handshake import Terms
from mavsec.keys import Fleet
from mavsec.mcu import Chip, ChipError, RefusedError, run_selftest
from rfbench.demo import Rig
from rfbench.frames import Talker
from rfbench.mcu import EmulatedChip
from tests.core.fourq_vectors import GROUPS, run_group
from tests.core.support import load_vectors
from tests.mcu.waiting import wait_for

RAM = {"cortex-m4": 128 * 1024, "atmega2560": 8 * 1024}


def test_fourq_vectors(emulated, shared):
    def calculate(operation, *operands):
        try:
            return chip.calculate(operation, *operands)
        except RefusedError:
            return None

    with Chip(str(emulated.device)) as chip:
        chip.info()
        for group in GROUPS:
            run_group(group, calculate, load_vectors(shared, "fourq"))


def test_handshakes_with_software_across_resets_leave_a_fifth_of_the_ram(emulated):
    fleet = Fleet.create()
    peer, node = fleet.issue("ground", "ground"), emulated.enrol(fleet)
    prologue, software, ephemerals = b"\xc0\xdb" * 178, peer.handshaker(), set()
    ours, theirs = (
        Terms(bytes(peer.certificate), node.psk, prologue),
        Terms(bytes(node.certificate), node.psk, prologue),
    )
    with Chip(str(emulated.device)) as chip:
        for _ in range(2):
            assert all(check.passed for check in run_selftest(chip))
            assert RAM[emulated.chip] / 5 <= chip.info().ram_untouched < RAM[emulated.chip] - 4096
            emulated.reset()
            assert chip.info().certificate == bytes(node.certificate)

            first = chip.initiate(ours, bytes(32))
            reply, secrets = software.respond(theirs, os.urandom(32), first).result()
            assert chip.finish(reply).send == secrets.receive

            initiation = software.initiate(theirs, os.urandom(32)).result()
            second, secrets = chip.respond(ours, bytes(32), initiation.message)
            assert initiation.finish(second).result().send == secrets.receive
            ephemerals |= {first[:32], second[:32]}
        assert chip.info().bpv_picks == (57 if emulated.chip == "cortex-m4" else 0)
    assert len(ephemerals) == 4


def crosses(rig):
    """Whether MAVLink gets over the radio both ways."""
    with socket.socket(type=socket.SOCK_DGRAM) as air, socket.socket(type=socket.SOCK_DGRAM) as ground:
        ends, heard = [(air, rig.air, Talker(1, 1), []), (ground, rig.ground, Talker(255, 190), [])], set()
        for end, *_ in ends:
            end.bind(("127.0.0.1", 0))
            end.settimeout(0.2)
        deadline = time.monotonic() + 60
        while len(heard) < 2 and time.monotonic() < deadline:
            for (end, gateway, talker, sent), other in zip(ends, ends[::-1], strict=True):
                talker.say.heartbeat_send(2, 3, 0, 0, 3)
                sent += talker.take()
                end.sendto(sent[-1], gateway.address)
                try:
                    data = end.recv(4096)
                except TimeoutError:
                    continue
                heard |= {gateway.name for frame in other[3] if frame in data}
        return len(heard) == 2


@pytest.mark.parametrize("role", ["air", "ground"])
def test_mavlink_flows_and_an_unplugged_chip_costs_no_session(emulated, tmp_path, role):
    fleet, other_role = Fleet.create(), "ground" if role == "air" else "air"
    other = fleet.issue(other_role, other_role)
    nodes = {role: emulated.enrol(fleet, role, role, [other_role]), other_role: other.updated(fleet.update())}
    assert nodes[role].private_key is None
    setting = {role: {"node": {"coprocessor": str(emulated.device)}}}
    with Rig(folder=tmp_path, nodes=(nodes["air"], nodes["ground"]), **setting) as rig:
        gateway, peer = getattr(rig, role), getattr(rig, other_role)
        assert gateway.status()["coprocessor"] == "ready"
        assert crosses(rig)

        emulated.unplug()
        wait_for(lambda: "no such device" in gateway.status()["coprocessor"])
        assert "A running session goes on" in gateway.log.read_text()
        assert crosses(rig)

        peer.stop()
        peer.start()
        time.sleep(3)
        assert not peer.is_up()
        emulated.replug()
        wait_for(peer.is_up, 120)
        assert crosses(rig)
        assert gateway.status()["coprocessor"] == "ready"


@pytest.mark.parametrize(
    ("fuses", "expected"),
    [("62ffff99", ("open", False)), ("fffcfcd9", ("storage", True)), ("fffcfcd1", ("open", True))],
)
def test_the_avr_reads_its_lock_bits_and_cannot_set_them(firmware, tmp_path, monkeypatch, fuses, expected):
    monkeypatch.setenv("AVR_FUSES", fuses)
    monkeypatch.setattr("mavsec.mcu.chip._INFO_PATIENCE", (2.0, 15))
    with EmulatedChip("atmega2560", tmp_path) as emulated, Chip(str(emulated.device)) as chip:
        assert tuple(vars(chip.safeguards()).values()) == expected
        with pytest.raises(ChipError, match="avrdude"):
            chip.protect("full")
