"""The firmware's protocol, on the simulated SoC's UART."""

import os
import random
import struct
import time

import pytest

from fpga.bench import cycles
from fpga.sim.soc import SimulatedSoc
from mavsec import slip
from mavsec.offload import checks, soc
from mavsec.offload.device import DeviceError
from tests.fpga.reference import Record, flipped

FORGED, NO_KEY, TOO_LONG, BUSY, COMMAND, FRAMING, INCOMPLETE, VERSION = range(1, 9)
RECORD = Record.random(0, 2, 20)


@pytest.fixture(scope="module")
def simulated():
    with SimulatedSoc() as simulated:
        yield simulated


@pytest.fixture
def device(simulated):
    device = soc.SocDevice(str(simulated.device), timeout=120)
    device.wipe()
    device.load_key(0, RECORD.key)
    yield device
    device.close()


def exchange(simulated, data):
    """The first reply to raw bytes."""
    with open(os.open(simulated.device, os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as line:
        line.write(data)
        heard = b""
        while heard.count(b"\xc0") < 2:
            heard += line.read(1) or b""
            time.sleep(0.001)
    return heard


def test_the_bytes_on_the_wire(simulated):
    assert exchange(simulated, bytes.fromhex("c0 010100dbdc fe105e03 c0")) == bytes.fromhex(
        "c0 010000dbdc 47434d01 ef655206 c0"
    )


@pytest.mark.parametrize(
    ("command", "slot", "body", "status"),
    [
        (0, 0, b"", COMMAND),
        (200, 0, bytes(20), COMMAND),
        (soc.LOAD_KEY, 0, bytes(31), FRAMING),
        (soc.LOAD_KEY, 4, bytes(32), NO_KEY),
        (soc.SEAL, 1, bytes(16), NO_KEY),
        (soc.SEAL, 4, bytes(16), NO_KEY),
        (soc.SEAL, 0, bytes(15), FRAMING),
        (soc.SEAL, 0, struct.pack("<HH", 20, 2) + bytes(12), FRAMING),
        (soc.SEAL, 0, bytes(17), FRAMING),
        (soc.SEAL, 0, struct.pack("<HH", 65535, 65535) + bytes(12), TOO_LONG),
        (soc.SEAL, 0, soc.record(bytes(12), b"", b"", bytes(993)), TOO_LONG),
        (soc.SEAL, 0, soc.record(bytes(12), b"", b"", bytes(1500)), TOO_LONG),
        (soc.OPEN, 0, bytes(31), FRAMING),
        (soc.OPEN, 0, soc.record(RECORD.nonce, bytes(16), RECORD.aad, RECORD.sealed[:-16]), FORGED),
    ],
    ids=lambda value: f"{len(value)} bytes" if isinstance(value, bytes) else None,
)
def test_a_bad_request_gets_its_error_and_no_data(device, command, slot, body, status):
    assert RECORD.open_on(device) == RECORD.plaintext
    assert device.request(command, slot, body) == (status, b"")
    assert RECORD.seal_on(device) == RECORD.sealed


def test_another_version_is_refused(simulated):
    reply = exchange(simulated, slip.frame(bytes([2, soc.IDENTIFY, 0, 7])))
    assert slip.unframe(reply[1:-1]) == bytes([1, VERSION, 0, 7])


def test_a_damaged_request_is_not_carried_out(simulated, device):
    reply = exchange(simulated, flipped(slip.frame(bytes([1, soc.WIPE, 0, 7])), 9))
    assert slip.unframe(reply[1:-1]) == bytes([1, FRAMING, 0, 7])
    assert RECORD.seal_on(device) == RECORD.sealed


def test_bytes_that_need_escaping(device):
    Record(b"\xc0" * 32, b"\xdb" * 12, b"\xdb\xdc\xdb\xdd", b"\xc0\xdb\xdd\xdc" * 8).check(device)


def test_a_new_host_finds_its_place_after_noise_and_half_a_request(simulated):
    with open(os.open(simulated.device, os.O_WRONLY | os.O_NOCTTY), "wb") as line:
        line.write(random.Random(0).randbytes(100) + slip.frame(bytes([1, soc.SEAL, 0, 0]) + bytes(40))[:20] + b"\xdb")
    device = soc.SocDevice(str(simulated.device), timeout=120)
    checks.admit(device)
    device.close()


def test_a_wipe_removes_every_key(device):
    device.wipe()
    with pytest.raises(DeviceError, match="lost its keys"):
        RECORD.seal_on(device)


def test_a_reset_in_mid_request_removes_every_key():
    with SimulatedSoc() as simulated:
        device = soc.SocDevice(str(simulated.device), timeout=120)
        RECORD.check(device)
        device.close()
        # Once the first request is answered, the second is on the line.
        exchange(simulated, slip.frame(bytes([1, soc.IDENTIFY, 0, 0])) + slip.frame(bytes(900))[:-1])
        simulated.reset()
        device = soc.SocDevice(str(simulated.device), timeout=120)
        assert device.request(soc.SEAL, 0, bytes(16)) == (NO_KEY, b"")
        RECORD.check(device)
        device.close()


def test_the_firmware_seals_the_papers_frame_within_the_papers_cycles():
    counted = cycles.of_firmware(checks.AAD, checks.PLAINTEXT)
    assert counted.seal <= 874 < counted.soft_seal
