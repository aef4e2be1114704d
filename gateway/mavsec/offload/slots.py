"""Which key is in which of a device's slots."""

from mavsec.offload.device import SLOTS, Device


class Slots:
    """A key is loaded when it is first used, over the one that has been idle longest."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._slots: dict[bytes, int] = {}
        self._used: set[int] = set()
        self._used_before: set[int] = set()

    def __contains__(self, key: bytes) -> bool:
        return key in self._slots

    def use(self, key: bytes) -> int:
        self._used.add(hash(key))  # and not the key, which must not outlive its cipher
        slot = self._slots.pop(key, None)
        if slot is None:
            slot = len(self._slots) if len(self._slots) < SLOTS else self._slots.pop(next(iter(self._slots)))
            self._device.load_key(slot, key)
        self._slots[key] = slot
        return slot

    def count_busy(self) -> int:
        """Ends a period, and counts the keys that were used both in it and in the one before."""
        busy = len(self._used & self._used_before)
        self._used, self._used_before = set(), self._used
        return busy

    def wipe(self) -> None:
        self._slots.clear()
        self._device.wipe()
