"""The image for a real STM32F405 in Unicorn, with a model of the registers that QEMU leaves out.

It holds the firmware to the order of steps in the reference manual. It knows nothing of time, and of the supply only
whether the voltage detector finds it low.
"""

import math
import random
from collections import deque

from unicorn import arm_const

from tests.mcu.support import Commands
from tools.probe.cortex_m4 import FLASH, load

RCC, FLASH_CONTROL, USART2, IWDG, RNG = 0x40023800, 0x40023C00, 0x40004400, 0x40003000, 0x50060800
GPIOA, NVIC_ISER1 = 0x40020000, 0xE000E104
STORAGE, SECTOR, LOCK = 0x08008000, 0x4000, 1 << 31
PWR, OPTIONS, NEW_CHIP = 0x40007000, FLASH_CONTROL + 0x14, 0x0FFFAAED
DETECTOR_LEVELS = {4: (2.82, 2.59), 5: (2.99, 2.75), 6: (3.10, 2.85), 7: (3.21, 2.95)}
RETURN = FLASH + 0x7FF0


class Stm32(Commands):
    def __init__(self, image, storage, crystal=8e6, generator=None, options=NEW_CHIP):
        self.options, self.option_writes, self.good_writes = options, 0, math.inf
        """The supply sags after `good_writes` more."""
        self.storage, self._crystal = storage, crystal
        self._random = generator or (lambda source=random.Random(bytes(storage)): source.getrandbits(32))  # noqa: B008
        self.registers = {RCC + 4: 0x24003010, FLASH_CONTROL + 0x10: LOCK, OPTIONS: options}
        self.watchdog, self._keys, self._received, self._sent = [], [], deque(), bytearray()
        self._cpu, _ = load(image)
        self._cpu.mem_unmap(STORAGE, 2 * SECTOR)
        self._cpu.mmio_map(STORAGE, 2 * SECTOR, self._read_storage, None, self._program, None)
        for base in (0x40000000, 0x50060000, 0xE0000000):
            self._cpu.mmio_map(base, 0x30000, self._read, base, self._write, base)
        self._cpu.reg_write(arm_const.UC_ARM_REG_SP, self._vector(0))
        self._cpu.emu_start(self._vector(1), 0)

    def feed(self, data):
        """Each byte is an interrupt of the sleeping firmware."""
        assert self[NVIC_ISER1] == 1 << 6 and self[USART2 + 0x0C] == 0x202C
        self._sent.clear()
        for byte in data:
            self._received.append(byte)
            asleep, resume = self._cpu.context_save(), self._cpu.reg_read(arm_const.UC_ARM_REG_PC)
            self._cpu.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
            self._cpu.emu_start(self._vector(16 + 38), RETURN)
            self._cpu.context_restore(asleep)
            self._cpu.emu_start(resume | 1, 0)
        return bytes(self._sent)

    def __getitem__(self, address):
        return self.registers.get(address, 0)

    def clocks(self):
        """Of the processor, the generator and the UART's bits, in hertz."""
        pll = self[RCC + 4]
        assert self[RCC + 8] & 0xF3 == 2
        oscillator = (self._crystal if pll >> 22 & 1 else 16e6) / (pll & 63) * (pll >> 6 & 511)
        processor = oscillator / (2 + 2 * (pll >> 16 & 3))
        return (
            processor,
            oscillator / (pll >> 24 & 15),
            processor / 2 ** ((self[RCC + 8] >> 10 & 7) - 3) / self[USART2 + 8],
        )

    def _vector(self, number):
        return int.from_bytes(self._cpu.mem_read(FLASH + 4 * number, 4), "little")

    def _check_clock(self, address):
        for base, enable, bit in ((GPIOA, 0x30, 0), (RNG, 0x34, 6), (USART2, 0x40, 17), (PWR, 0x40, 28)):
            assert not 0 <= address - base < 0x400 or self[RCC + enable] >> bit & 1, "a peripheral without its clock"

    def _read(self, _cpu, offset, _size, base):
        address, value = base + offset, self[base + offset]
        self._check_clock(address)
        if address == RCC:
            return value | (value & (1 << 24 | bool(self._crystal) << 16)) << 1
        if address == RCC + 8:
            return value & ~12 | (value & 3) << 2
        if address == USART2:
            return 1 << 7 | bool(self._received) << 5
        if address == USART2 + 4:
            return self._received.popleft()
        if address == PWR + 4:
            return self._finds_supply_low() << 2
        if address == RNG + 4:
            return self[RNG] >> 2 & 1
        if address == RNG + 8:
            return self._random()
        return 0 if address == FLASH_CONTROL + 0x0C else value

    def _write(self, _cpu, offset, _size, value, base):
        address = base + offset
        self._check_clock(address)
        if address == RCC + 4:
            assert not self[RCC] >> 24 & 1, "the PLL is changed while it runs"
        elif address == RCC + 8 and value & 3 == 2:
            assert self[RCC] >> 24 & 1 and self[FLASH_CONTROL] & 7 >= 5, "full speed before the wait states"
        elif address == USART2 + 4:
            self._sent.append(value)
        elif address == IWDG:
            self.watchdog.append(value)
        elif address in (IWDG + 4, IWDG + 8):
            assert self.watchdog[-1] == 0x5555, "the watchdog's registers are protected"
        elif address == FLASH_CONTROL + 4:
            assert self[FLASH_CONTROL + 0x10] & LOCK
            self._keys.append(value)
            if self._keys[-2:] == [0x45670123, 0xCDEF89AB]:
                self.registers[FLASH_CONTROL + 0x10] = 0
        elif address == FLASH_CONTROL + 8:
            self._keys.append(value)
            if self._keys[-2:] == [0x08192A3B, 0x4C5D6E7F]:
                self.registers[OPTIONS] &= ~1
        elif address == OPTIONS:
            assert not self[address] & 1, "the option bytes are locked"
            if value & 2:
                assert self.options >> 8 & 255 != 0xCC, "level 2 has frozen the option bytes"
                assert self.good_writes > 0, "the option bytes are written on a low supply"
                value &= ~2
                self.options, self.option_writes = value | 1, self.option_writes + 1
        elif address == FLASH_CONTROL + 0x10:
            assert not self[address] & LOCK, "the flash is locked"
            if value >> 16 & 1:
                sector = value >> 3 & 15
                assert value & 7 == 2 and sector in (2, 3), "an erase outside the storage"
                self._draw_current()
                self.storage[(sector - 2) * SECTOR : (sector - 1) * SECTOR] = b"\xff" * SECTOR
        self.registers[address] = value

    def _finds_supply_low(self):
        """The worst chip that the datasheet allows, on a board at 3.0 V which sags to just below what flash needs."""
        good_above, low_below = DETECTOR_LEVELS[self[PWR] >> 5 & 7]
        return bool(self[PWR] & 16) and (low_below > 2.69 if self.good_writes <= 0 else good_above > 3.0)

    def _draw_current(self):
        assert self.good_writes > 0, "a write begins on a low supply"
        assert not self.options & 12, "a write without the brown-out reset"
        self.good_writes -= 1

    def _read_storage(self, _cpu, offset, size, _):
        return int.from_bytes(self.storage[offset : offset + size], "little")

    def _program(self, _cpu, offset, size, value, _):
        assert (self[FLASH_CONTROL + 0x10], size) == (0x201, 4), "a write that is not set up for 32 bits"
        self._draw_current()
        self.storage[offset : offset + 4] = (self._read_storage(None, offset, 4, None) & value).to_bytes(4, "little")
