"""The files that an RP2350's boot ROM takes. As a script, it makes the bare firmware from the linker's image."""

import struct
import sys
from collections.abc import Mapping
from pathlib import Path

FLASH = 0x1000_0000
SECTOR = 4096
PROVISION_AT = 0x10_0000
"""Where mcu-firmware/gateway/storage.h looks for the keys."""

_PAGE = 256
_BLOCK = struct.Struct("<8I476sI")
_FIRST, _SECOND, _LAST = 0x0A32_4655, 0x9E5D_5157, 0x0AB1_6F30
_HAS_FAMILY, _ARM_SECURE = 0x2000, 0xE48B_FF59


def pack(image: bytes, provision: bytes = b"") -> bytes:
    """Without a provision, the file wipes the keys that a board has."""
    pages = _pages(0, image) | _pages(PROVISION_AT, provision.ljust(SECTOR, b"\0"))
    return b"".join(
        _BLOCK.pack(_FIRST, _SECOND, _HAS_FAMILY, FLASH + at, _PAGE, number, len(pages), _ARM_SECURE, page, _LAST)
        for number, (at, page) in enumerate(pages.items())
    )


def unpack(file: bytes) -> dict[int, bytes]:
    """The pages, by their offset in the flash. Raises ValueError if it is not whole."""
    blocks = [] if len(file) % _BLOCK.size else list(_BLOCK.iter_unpack(file))
    shapes = {(block[0], block[1], block[4], block[6], block[7], block[9]) for block in blocks}
    if shapes != {(_FIRST, _SECOND, _PAGE, len(blocks), _ARM_SECURE, _LAST)}:
        raise ValueError("it is no whole UF2 file for an RP2350")
    return {block[3] - FLASH: block[8][:_PAGE] for block in blocks}


def image_of(pages: Mapping[int, bytes]) -> bytes:
    return b"".join(page for at, page in sorted(pages.items()) if at < PROVISION_AT)


def _pages(start: int, data: bytes) -> dict[int, bytes]:
    """Whole sectors, since the boot ROM erases by the sector."""
    data += b"\xff" * (-len(data) % SECTOR)
    return {start + at: data[at : at + _PAGE] for at in range(0, len(data), _PAGE)}


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(pack(Path(sys.argv[1]).read_bytes()))
