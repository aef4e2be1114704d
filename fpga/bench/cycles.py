"""Cycle counts from simulation. A count is returned only if the answer that it timed was right."""

import struct
from dataclasses import dataclass

import serial
from Crypto.Cipher import AES

from fpga.sim.models import Bus
from fpga.sim.soc import SimulatedSoc
from mavsec import slip
from mavsec.offload.checks import KEY, NONCE

_RESULT = 16 + 512


@dataclass(frozen=True)
class CoreCycles:
    load_key: int
    seal: int
    open: int
    seal_after_other_key: int


@dataclass(frozen=True)
class FirmwareCycles:
    load_key: int
    first_seal: int
    seal: int
    open: int
    soft_load_key: int
    soft_seal: int


def _sealed(aad: bytes, plaintext: bytes) -> bytes:
    aes = AES.new(KEY, AES.MODE_GCM, nonce=NONCE)
    aes.update(aad)
    return b"".join(aes.encrypt_and_digest(plaintext))


def _require(answer: bytes | None, expected: bytes) -> None:
    if answer != expected:
        raise RuntimeError("a timed operation gave the wrong answer")


def of_core(aad: bytes, plaintext: bytes) -> CoreCycles:
    bus, sealed = Bus(), _sealed(aad, plaintext)
    bus.load_key(1, bytes(32))
    bus.load_key(0, KEY)
    load_key = bus.cycles
    _require(bus.seal(0, NONCE, aad, plaintext), sealed)
    seal = bus.cycles
    _require(bus.open(0, NONCE, aad, sealed), plaintext)
    opening = bus.cycles
    bus.seal(1, NONCE, aad, plaintext)
    _require(bus.seal(0, NONCE, aad, plaintext), sealed)
    return CoreCycles(load_key, seal, opening, bus.cycles)


def of_firmware(aad: bytes, plaintext: bytes) -> FirmwareCycles:
    """By timing.c, on a SoC just started."""
    request = struct.pack("<HH", len(plaintext), len(aad)) + KEY + NONCE + aad + bytes(-len(aad) % 4) + plaintext
    with SimulatedSoc("timing") as simulated, serial.Serial(str(simulated.device), timeout=300) as port:
        port.write(slip.frame(request))
        port.read_until(b"\xc0")
        reply = slip.unframe(port.read_until(b"\xc0")[:-1]) or b""
    *counts, sealed, opened, soft_sealed = struct.unpack(f"<6I{_RESULT}s{_RESULT}s{_RESULT}s", reply)
    for result in sealed, soft_sealed:
        _require(result[16 : 16 + len(plaintext)] + result[:16], _sealed(aad, plaintext))
    _require(opened[16 : 16 + len(plaintext)], plaintext)
    return FirmwareCycles(*counts)
