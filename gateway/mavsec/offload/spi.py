"""The bare core, on SPI. fpga/rtl/gcm_spi_commands.v lists the commands."""

import struct
import sys
import time
from typing import Protocol, cast

from mavsec.ciphers.base import TAG_SIZE
from mavsec.offload.device import FORGED, IDENTITY, DeviceError, refusal, silence

CLOCK = 4_000_000

WRITE_KEY, WRITE_NONCE, WRITE_TEXT, WRITE_AAD, WRITE_TAG, SET_LENGTHS, SELECT_KEY = range(0x01, 0x08)
START_SEAL, START_OPEN = 0x10, 0x11
READ_TEXT, READ_TAG = 0x20, 0x21
WIPE = 0x30
READ_STATUS, READ_IDENTITY = 0xF0, 0xF1

_BUSY = 0x80


class Bus(Protocol):
    def transfer(self, data: bytes) -> bytes:
        """One chip select, in both directions."""

    def close(self) -> None: ...


def spidev(path: str, clock: int = CLOCK) -> Bus:
    if sys.platform != "linux":
        raise DeviceError("only Linux has spidev")
    import fcntl

    from periphery import SPI

    bus = SPI(path, mode=0, max_speed=clock)
    try:
        fcntl.flock(bus.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        bus.close()
        raise
    return cast(Bus, bus)


class SpiDevice:
    def __init__(self, bus: Bus, timeout: float) -> None:
        self._bus, self._timeout = bus, timeout

    def identity(self) -> bytes:
        return self._read(READ_IDENTITY, len(IDENTITY))

    def wipe(self) -> None:
        deadline = self._deadline()
        self._write(WIPE)
        self._finish(deadline, (0, 0))

    def load_key(self, slot: int, key: bytes) -> None:
        deadline = self._deadline()
        self._write(SELECT_KEY, bytes([slot]))
        self._write(WRITE_KEY, key)
        self._finish(deadline, (0, 0))

    def seal(self, slot: int, nonce: bytes, aad: bytes, plaintext: bytes) -> bytes:
        deadline = self._deadline()
        self._put(slot, nonce, aad, plaintext)
        self._write(START_SEAL)
        self._finish(deadline, (1, 0))
        return self._read(READ_TEXT, len(plaintext)) + self._read(READ_TAG, TAG_SIZE)

    def open(self, slot: int, nonce: bytes, aad: bytes, sealed: bytes) -> bytes | None:
        deadline, ciphertext = self._deadline(), sealed[:-TAG_SIZE]
        self._put(slot, nonce, aad, ciphertext)
        self._write(WRITE_TAG, sealed[-TAG_SIZE:])
        self._write(START_OPEN)
        return self._read(READ_TEXT, len(ciphertext)) if self._finish(deadline, (1, 0), (0, FORGED)) else None

    def close(self) -> None:
        self._bus.close()

    def _deadline(self) -> float:
        return time.monotonic() + self._timeout

    def _put(self, slot: int, nonce: bytes, aad: bytes, text: bytes) -> None:
        self._write(SELECT_KEY, bytes([slot]))
        self._write(SET_LENGTHS, struct.pack(">HH", len(aad), len(text)))
        self._write(WRITE_NONCE, nonce)
        self._write(WRITE_AAD, aad)
        self._write(WRITE_TEXT, text)

    def _finish(self, deadline: float, *expected: tuple[int, int]) -> bool:
        """Waits for one of the expected pairs of done flag and error, and returns the flag."""
        error, late = 0, False
        while not late:
            late = time.monotonic() > deadline
            done, detail = self._read(READ_STATUS, 2)
            if done > 1 or detail & 0x78:
                raise DeviceError("its status makes no sense; check the wiring and the SPI clock")
            error = error or detail & ~_BUSY
            if not detail & _BUSY:
                if (done, error) in expected:
                    return bool(done)
                raise refusal(error) if error else DeviceError("it did not carry out a command")
        raise silence(self._timeout)

    def _write(self, command: int, data: bytes = b"") -> None:
        self._bus.transfer(bytes([command]) + data)

    def _read(self, command: int, size: int) -> bytes:
        return self._bus.transfer(bytes([command]) + bytes(size))[1:]
