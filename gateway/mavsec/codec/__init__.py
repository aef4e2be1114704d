"""A lossless codec for MAVLink frames. docs/internals/codec.md gives the format.

An Encoder gathers frames into blocks, and learns from them. Its Decoder must get every block, once and in order.
Neither may be used from two threads at once.
"""

from mavsec._engine import ffi, lib

__all__ = ["MAX_FRAMES", "MAX_OVERHEAD", "VERSION", "CodecError", "Decoder", "Encoder"]

VERSION: int = lib.MVC_VERSION
"""Of the format. Both ends need the same."""
MAX_FRAMES: int = lib.MVC_MAX_FRAMES
"""In one block."""
MAX_OVERHEAD: int = lib.MVC_MAX_OVERHEAD
"""The most bytes by which a block exceeds its frames."""

_COST_OF_A_BYTE = 8 * 256
_MAX_FRAME = 280
_NO_LABEL = ffi.new("mvc_label *")[0]


class CodecError(Exception):
    """A block is damaged or out of step. Both ends need new objects."""


class _Codec:
    def __init__(self) -> None:
        self._memory = ffi.new("uint64_t[]", -(-lib.mvc_memory(lib.MVC_DOWNLINK) // 8))
        self._codec = lib.mvc_start(self._memory, lib.MVC_DOWNLINK)


class Encoder(_Codec):
    """Turns frames into blocks. With `compress` off, a block is its frames and a check."""

    def __init__(self, compress: bool = True) -> None:
        super().__init__()
        self._compress = compress
        self._block = ffi.new("uint8_t[]", MAX_FRAMES * _MAX_FRAME + MAX_OVERHEAD)
        self._open()

    def _open(self) -> None:
        lib.mvc_encode(self._codec, self._block, len(self._block), self._compress)

    def add(self, frame: bytes) -> float:
        """Adds a frame to the open block, and returns the bytes that coding it took.

        Raises ValueError, and changes nothing, if this is not one whole frame or the block is full.
        """
        cost: int = lib.mvc_put(self._codec, frame, len(frame), _NO_LABEL)
        if cost == lib.MVC_NOT_A_FRAME:
            raise ValueError(f"these {len(frame)} bytes are not one whole MAVLink frame")
        if cost == lib.MVC_BLOCK_FULL:
            raise ValueError(f"a block holds at most {MAX_FRAMES} frames")
        return cost / _COST_OF_A_BYTE

    @property
    def size(self) -> int:
        """The length of the block if it were finished now."""
        return int(lib.mvc_size(self._codec))

    def finish(self) -> bytes:
        """Returns the open block, which is empty if it has no frames, and opens the next."""
        block = bytes(ffi.buffer(self._block, lib.mvc_finish(self._codec)))
        self._open()
        return block


class Decoder(_Codec):
    """Turns one Encoder's blocks, compressed or not, back into frames."""

    def __init__(self) -> None:
        super().__init__()
        self._frame = ffi.new("uint8_t[]", _MAX_FRAME)
        self._label = ffi.new("mvc_label *")
        self._in_step = True

    def decode(self, block: bytes) -> list[bytes]:
        """Returns all of the block's frames or raises CodecError, as it then does for every later block."""
        frames: list[bytes] = []
        if block and self._in_step:
            lib.mvc_decode(self._codec, block, len(block))
            frame = ffi.buffer(self._frame)
            while size := lib.mvc_get(self._frame, self._label, self._codec):
                frames.append(frame[:size])
            self._in_step = lib.mvc_intact(self._codec)
        if not self._in_step:
            raise CodecError("the block is damaged, or the decoder is out of step with its encoder")
        return frames
