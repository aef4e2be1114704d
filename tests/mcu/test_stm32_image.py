"""The file that goes on a real STM32F405."""

import subprocess

import pytest

from mavsec.mcu.protocol import Command, Status
from tests.mcu.stm32_model import FLASH_CONTROL, LOCK, NEW_CHIP, OPTIONS, SECTOR, Stm32
from tests.mcu.support import BLANK, ENROLLED
from tools.probe.targets import ROOT, build


def image(crystal_mhz=8):
    return build("mcu-firmware/firmware.mk", f"firmware/stm32f405-{crystal_mhz}mhz.elf")


def erased():
    return bytearray(b"\xff" * 2 * SECTOR)


def test_it_enrols_keeps_its_key_and_erases_it():
    chip = Stm32(image(), erased())
    certificate = chip.enrol()
    chip = Stm32(image(), chip.storage)
    chip.handshake(certificate)
    assert chip[FLASH_CONTROL + 0x10] == LOCK
    assert chip.watchdog[0] == 0xCCCC and chip.watchdog[-1] == 0xAAAA
    chip.ok(Command.ERASE, b"erase")
    assert Stm32(image(), chip.storage).stage() == BLANK
    assert certificate not in chip.storage


@pytest.mark.parametrize(("built_for", "fitted"), [(8, 8e6), (12, 12e6), (8, 0)])
def test_its_clocks(built_for, fitted):
    assert Stm32(image(built_for), erased(), fitted).clocks() == (168e6, 48e6, pytest.approx(115200, rel=0.005))


def test_a_stuck_generator_makes_no_key():
    chip = Stm32(image(), erased(), generator=lambda: 0x12345678)
    assert chip.call(Command.REQUEST, bytes(32)) == (Status.ENTROPY, b"")
    assert chip.storage == erased()


def test_nothing_of_the_emulator_is_in_it():
    assert "bkpt" not in subprocess.run(["arm-none-eabi-objdump", "-d", image()], capture_output=True, text=True).stdout
    for board, flags in (("emulator/qemu_board.c", []), ("boards/stm32f405/board.c", ["-DEMULATOR"])):
        command = ["arm-none-eabi-gcc", "-E", "-Icore/include", "-Icore/src", "-Imcu-firmware/src", *flags]
        result = subprocess.run([*command, f"mcu-firmware/{board}"], cwd=ROOT, capture_output=True, text=True)
        assert "#error" in result.stderr


def test_the_brown_out_level_is_set_once_and_nothing_else_with_it():
    chip = Stm32(image(), erased())
    chip.enrol()
    assert (chip.options, chip.option_writes, chip[OPTIONS] & 1) == (NEW_CHIP & ~12, 1, 1)
    chip = Stm32(image(), chip.storage, options=chip.options)
    assert (chip.stage(), chip.ok(Command.PROTECT), chip.option_writes) == (ENROLLED, b"\1\1", 0)


def test_a_sagging_supply_stops_a_save_and_leaves_the_key():
    chip = Stm32(image(), erased())
    certificate, start = chip.enrol(), chip.storage
    for writes in (0, 1, 38, 39, 40, 77):  # the edges of firming, erasing and writing
        chip = Stm32(image(), bytearray(start))
        chip.good_writes = writes
        assert chip.call(Command.INFO)[0] is Status.STORAGE
        assert certificate in chip.storage
        chip.good_writes = 1000
        assert chip.stage() == ENROLLED and chip.storage.count(certificate) == 2


def test_read_protection_only_rises():
    chip = Stm32(image(), erased())
    for level, rdp, reported in ((2, 0x55, 2), (1, 0x55, 2), (3, 0xCC, 3), (2, 0xCC, 3)):
        assert chip.ok(Command.PROTECT, b"lock" + bytes([level])) == bytes([reported, 1])
        assert chip.options == NEW_CHIP & ~0xFF0C | rdp << 8
    assert chip.stage() == BLANK
