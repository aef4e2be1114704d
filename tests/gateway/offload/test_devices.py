"""The accelerator on real file descriptors: a spidev whose ioctl drives the RTL's pins, and serial ports."""

import ctypes
import fcntl
import os
import select
import struct
import threading
import tty

import pytest

from fpga.sim.models import CYCLE, SpiPins
from fpga.sim.soc import SimulatedSoc
from mavsec import slip
from mavsec.offload import soc
from mavsec.offload.device import DeviceError
from tests.gateway.offload.conftest import wait_for
from tests.gateway.offload.test_accelerator import KEY, round_trip

# From linux/spi/spidev.h.
MESSAGE, MODE, BITS_PER_WORD, MAX_SPEED = 0x40206B00, 0x40016B01, 0x40016B03, 0x40046B04


class Spidev:
    """What the kernel would do with the driver's ioctls, with a core at 50 MHz on the bus."""

    def __init__(self, path):
        self.path, self.pins, self.settings, self.stuck = path, SpiPins(), {}, None
        path.touch()

    def ioctl(self, descriptor, request, argument, mutate=True):
        if request != MESSAGE:
            self.settings[request] = argument[0]
            return 0
        sent, received, size = struct.unpack_from("QQI", bytes(argument))
        self.pins.half_period = round(CYCLE * 50e6 / self.settings[MAX_SPEED] / 2)
        answer = self.pins.transfer(ctypes.string_at(sent, size))
        ctypes.memmove(received, self.stuck * size if self.stuck else answer, size)
        return size


@pytest.fixture
def spidev(tmp_path, monkeypatch):
    spidev = Spidev(tmp_path / "spidev0.0")
    monkeypatch.setattr(fcntl, "ioctl", spidev.ioctl)
    return spidev


@pytest.mark.parametrize(("rate", "clock"), [(None, 4_000_000), (6_250_000, 6_250_000)])
def test_the_spi_driver_against_the_pins(spidev, start, tmp_path, rate, clock):
    (tmp_path / "fpga").symlink_to(spidev.path)
    accelerator = start(tmp_path / "fpga", rate=rate, check_every=1000)
    round_trip(accelerator.cipher(KEY), 1, text=bytes(482))
    status = accelerator.status()
    assert (status.kind, status.device_records, status.checks) == ("spi", 3, 3)
    assert spidev.settings == {MODE: 0, BITS_PER_WORD: 8, MAX_SPEED: clock}


def test_two_gateways_cannot_share_a_spidev(spidev, start):
    first, second = start(spidev.path), start(spidev.path, ready=False)
    wait_for(lambda: second.status().problem == "another program has it open")
    first.close()
    wait_for(lambda: second.status().in_use == "device")


@pytest.mark.parametrize("level", [b"\x00", b"\xff"])
def test_an_spi_wire_that_comes_off_and_is_put_back(spidev, start, level):
    accelerator = start(spidev.path)
    cipher = accelerator.cipher(KEY)
    spidev.stuck = level
    round_trip(cipher, 1)
    wait_for(lambda: accelerator.status().problem == "no accelerator answers there")
    spidev.stuck = None
    wait_for(lambda: accelerator.status().in_use == "device")
    round_trip(cipher, 2)
    assert accelerator.status().device_records == 3


def test_an_spi_core_that_stays_busy(spidev, start):
    spidev.stuck = b"\x00"
    accelerator = start(spidev.path, timeout=0.05, ready=False)
    transfer = spidev.pins.transfer
    spidev.pins.transfer = lambda data: b"\0\0\x80" if data[0] == 0xF0 else transfer(data)
    spidev.stuck = None
    wait_for(lambda: accelerator.status().problem == "it did not answer within 50 ms")


def test_a_soc_that_is_absent_then_plugged_in_and_unplugged(start, tmp_path):
    accelerator = start(tmp_path / "fpga", ready=False)
    cipher = accelerator.cipher(KEY)
    round_trip(cipher, 1)
    wait_for(lambda: accelerator.status().problem == "it cannot be used: no such file or directory")
    with SimulatedSoc() as simulated:
        (tmp_path / "fpga").symlink_to(simulated.device)
        wait_for(lambda: accelerator.status().in_use == "device")
        round_trip(cipher, 2)

        other = start(simulated.device, ready=False)
        wait_for(lambda: other.status().problem == "another program has it open")
        other.close()

        simulated.unplug()
        round_trip(cipher, 3)
        wait_for(lambda: accelerator.status().faults == 1)
    assert accelerator.status().device_records == 3


def test_a_file_that_is_no_port_is_left_as_it_was(start, tmp_path):
    (tmp_path / "notes").write_text("mine")
    accelerator = start(tmp_path / "notes", ready=False)
    wait_for(lambda: accelerator.lines)
    assert accelerator.status().problem == "it is not a serial port"
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.fixture
def line():
    """A serial port, and a list of functions that make its far end's replies from a sequence number."""
    far, near = os.openpty()
    tty.setraw(near)
    answers, done = [], threading.Event()

    def serve():
        while not done.is_set():
            if select.select([far], [], [], 0.01)[0]:
                request = slip.unframe(os.read(far, 4096)[1:-1])
                os.write(far, answers.pop(0)(request[3]))

    thread = threading.Thread(target=serve)
    thread.start()
    yield os.ttyname(near), answers
    done.set()
    thread.join()
    os.close(far)
    os.close(near)


def reply(sequence, status=0):
    return slip.frame(bytes([1, status, 0, sequence % 256]) + b"GCM\x01")


def test_replies_to_earlier_requests_are_passed_over(line):
    path, answers = line
    answers.append(lambda sequence: b"noise" + reply(sequence - 1, status=6) + reply(sequence))
    assert soc.SocDevice(path, 120).identity() == b"GCM\x01"


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (lambda sequence: reply(sequence).replace(b"GCM", b"GCN"), "damaged a message"),
        (lambda sequence: reply(sequence + 1), "damaged a message"),
        (lambda sequence: reply(sequence, status=2), "lost its keys"),
        (lambda sequence: reply(sequence, status=99), "unknown error 99"),
    ],
)
def test_a_bad_reply_is_a_fault_at_once(line, answer, problem):
    path, answers = line
    answers += [reply, answer]
    device = soc.SocDevice(path, 120)
    device.identity()
    with pytest.raises(DeviceError, match=problem):
        device.identity()


@pytest.mark.parametrize("answer", [b"", reply(0)[:-3], b"\xfd" * 3000], ids=["silence", "half", "no frames"])
def test_no_whole_reply_is_a_timeout(line, answer):
    path, answers = line
    answers.append(lambda sequence: answer)
    with pytest.raises(DeviceError, match="did not answer within 50 ms"):
        soc.SocDevice(path, 0.05).identity()
