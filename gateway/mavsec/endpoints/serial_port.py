"""`serial:`: a serial device, opened again whenever it comes back."""

import asyncio
import contextlib
import errno
import os
from functools import partial
from typing import NoReturn

from mavsec.config import Address
from mavsec.endpoints import limits
from mavsec.endpoints.base import Attach, Transport
from mavsec.endpoints.stream import Stream
from mavsec.mavlink.frame import MAX_SIZE
from mavsec.system.ports import Wire, is_usb_cdc
from mavsec.system.threads import in_thread

_KERNEL_QUEUE = 0.03  # seconds of output that the driver may hold


class _Line(Stream):
    stall_time = limits.OUTBOX_AGE

    def __init__(self, transport: Transport, wire: Wire) -> None:
        self._wire = wire
        self.time_for(transport.address.port)
        super().__init__(transport, wire, transport.address.host)

    def time_for(self, baud: int) -> None:
        byte_time = 10 / baud
        self.frame_time = 0.05 + MAX_SIZE * byte_time
        self._room = max(64, _KERNEL_QUEUE / byte_time)

    def _has_room(self) -> bool:
        return self._wire.queued() < self._room

    def _stalled(self) -> None:
        self._wire.discard_output()  # or an old command would be obeyed when the line moves again

    def _ended(self) -> OSError:
        return OSError(errno.ENODEV, os.strerror(errno.ENODEV))


class SerialPort(Transport):
    def __init__(self, address: Address, label: str, attach: Attach, flow_control: bool) -> None:
        super().__init__(address, label, attach)
        self._flow_control = flow_control
        self.baud = address.port
        """Set it to change the line's. That takes up to `limits.RETRY`, and outlasts a replug."""
        self.has_uart = False
        """Whether the baud means anything to the device that was last opened."""

    async def _serve(self) -> NoReturn:
        # USB drivers can sleep in open and close, so both happen off the loop.
        opening = in_thread(lambda: open_serial(self.address, self._flow_control))
        try:
            wire = await asyncio.shield(opening)
        except asyncio.CancelledError:
            with contextlib.suppress(OSError):
                await _close(await opening)
            raise
        self._opened()
        line, baud = _Line(self, wire), self.address.port
        self.has_uart = not is_usb_cdc(self.address.host)
        try:
            while not line.failed.done():
                if baud != self.baud:
                    line.time_for(baud := self.baud)
                    with contextlib.suppress(OSError):  # not every adapter has every baud
                        await in_thread(partial(wire.set_baud, baud))
                await asyncio.wait([line.failed], timeout=limits.RETRY)
                wire.check()
            raise line.failed.result()
        finally:
            line.detach()
            await _close(wire)


def open_serial(address: Address, flow_control: bool = False) -> Wire:
    return Wire(address.host, address.port, flow_control)


async def _close(wire: Wire) -> None:
    wire.discard_output()
    with contextlib.suppress(OSError):
        await in_thread(wire.close)
