"""Which links run on a radio: one, or one for each vehicle that shares it."""

from mavsec.config import RadioConfig
from mavsec.daemon.radio import Radio, Services
from mavsec.daemon.setup import Setup
from mavsec.daemon.transceiver import Transceiver
from mavsec.link import Floor, Seat


class Seating:
    def __init__(self, config: RadioConfig, setup: Setup, services: Services) -> None:
        self.transceiver = Transceiver(config, setup)
        self.radios: dict[int | None, Radio] = {}
        """By the vehicle's node id."""
        self._services, self._floor = services, Floor()

    def apply(self, config: RadioConfig, setup: Setup, now: float) -> None:
        """A vehicle that is added or revoked disturbs no other."""
        self.transceiver.apply(config, setup)
        named = setup.vehicles(config)
        wanted: dict[int | None, RadioConfig] = {
            node_id: config.model_copy(update={"name": f"{config.label}/{name}"}) for node_id, name in named.items()
        }
        wanted = wanted or {None: config}
        for node_id in self.radios.keys() - wanted.keys():
            self.radios.pop(node_id).stop()
        for node_id, own in wanted.items():
            if radio := self.radios.get(node_id):
                radio.apply(own, setup, now)
                continue
            seat = None if node_id is None else Seat(self._floor, node_id)
            self.radios[node_id] = Radio(own, self.transceiver, self._services, seat)

    async def stop(self) -> None:
        await self.transceiver.release()
        for radio in self.radios.values():
            radio.stop()
