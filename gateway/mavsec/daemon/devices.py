"""The optional hardware that works for every link."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from mavsec.daemon.setup import ACCELERATED, Setup
from mavsec.keys import Node
from mavsec.link import Bonds, Link, Seat, Settings
from mavsec.system.threads import in_thread

if TYPE_CHECKING:
    from mavsec.mcu import Coprocessor
    from mavsec.mcu.reservation import OneAtATime
    from mavsec.offload import Accelerator

log = logging.getLogger(__name__)


class Devices:
    """Each is driven by a thread of its own, which retries it while it is absent."""

    def __init__(self, setup: Setup) -> None:
        self.coprocessor: Coprocessor | None = None
        self.handshaker: OneAtATime | None = None
        self.accelerator: Accelerator | None = None
        if setup.node and (device := setup.config.node.coprocessor):
            from mavsec import mcu
            from mavsec.mcu import reservation

            self.coprocessor = mcu.Coprocessor(str(device), setup.node, report=_report)
            self.handshaker = reservation.OneAtATime(self.coprocessor)
        if setup.node and (accelerator := setup.config.accelerator).device:
            from mavsec import offload

            self.accelerator = offload.Accelerator(
                str(accelerator.device),
                rate=accelerator.rate,
                timeout=accelerator.timeout_ms / 1000,
                check_every=accelerator.check_every,
                report=_report,
            )

    def make_link(
        self, settings: Settings, node: Node, wake: Callable[[], None], bonds: Bonds, seat: Seat | None
    ) -> Link:
        cipher = self.accelerator.cipher if self.accelerator and settings.cipher == ACCELERATED else None
        return Link(settings, node, handshaker=self.handshaker, cipher=cipher, wake=wake, bonds=bonds, seat=seat)

    async def close(self) -> None:
        for device in (self.coprocessor, self.accelerator):
            if device:
                await in_thread(device.close)


def _report(line: str) -> None:
    log.warning("%s", line)
