"""A lossless codec for MAVLink frames. docs/internals/codec-format.md gives the format.

An Encoder gathers frames into blocks, and learns from them. Its Decoder must get every block, once and in order.
Neither may be used from two threads at once.
"""

from itertools import accumulate, pairwise
from typing import Any

from ._native import ffi, lib

__all__ = ["MAX_FRAMES", "MAX_OVERHEAD", "VERSION", "CodecError", "Decoder", "Encoder"]

VERSION: int = lib.MVC_VERSION
"""Of the format. Both ends need the same."""
MAX_FRAMES: int = lib.MVC_MAX_FRAMES
"""In one block."""
MAX_OVERHEAD: int = lib.MVC_MAX_OVERHEAD
"""The most bytes by which a block exceeds its frames."""

_COST_OF_A_BYTE = 8 * 256


class CodecError(Exception):
    """A block is damaged or out of step. Both ends need new objects."""


def _new_codec(compress: bool) -> Any:
    codec = lib.mvc_new(compress)
    if not codec:
        raise MemoryError
    return ffi.gc(codec, lib.mvc_free)


class Encoder:
    """Turns frames into blocks. With `compress` off, a block is its frames and a check."""

    def __init__(self, compress: bool = True) -> None:
        self._codec = _new_codec(compress)
        self._block = ffi.new("const uint8_t **")

    def add(self, frame: bytes) -> float:
        """Adds a frame to the open block, and returns the bytes that coding it took.

        Raises ValueError, and changes nothing, if this is not one whole frame or the block is full.
        """
        cost = lib.mvc_add(self._codec, frame, len(frame))
        if cost == lib.MVC_NOT_A_FRAME:
            raise ValueError(f"these {len(frame)} bytes are not one whole MAVLink frame")
        if cost == lib.MVC_BLOCK_FULL:
            raise ValueError(f"a block holds at most {MAX_FRAMES} frames")
        return cost / _COST_OF_A_BYTE

    @property
    def size(self) -> int:
        """The length of the block if it were finished now."""
        return lib.mvc_size(self._codec)

    def finish(self) -> bytes:
        """Returns the open block, which is empty if it has no frames, and opens the next."""
        size = lib.mvc_finish(self._block, self._codec)
        return bytes(ffi.buffer(self._block[0], size))


class Decoder:
    """Turns one Encoder's blocks, compressed or not, back into frames."""

    def __init__(self) -> None:
        self._codec = _new_codec(True)
        self._frames = ffi.new("const uint8_t **")
        self._sizes = ffi.new("const uint16_t **")

    def decode(self, block: bytes) -> list[bytes]:
        """Returns all of the block's frames or raises CodecError, as it then does for every later block."""
        count = lib.mvc_decode(self._frames, self._sizes, self._codec, block, len(block))
        if count == lib.MVC_BAD_BLOCK:
            raise CodecError("the block is damaged, or the decoder is out of step with its encoder")
        edges = [0, *accumulate(self._sizes[0][0:count])]
        frames = bytes(ffi.buffer(self._frames[0], edges[-1]))
        return [frames[start:end] for start, end in pairwise(edges)]
