"""MAVLink's checksum, which covers a frame and one more byte that depends on its message."""

from mavsec._engine import lib


def checksum(covered: bytes, extra: int) -> bytes:
    """The checksum of a frame's bytes from after its first to the end of its payload."""
    value: int = lib.mavlink_checksum(covered, len(covered), extra)
    return value.to_bytes(2, "little")


def find_extra(checked: bytes) -> int | None:
    """The one extra byte that makes covered bytes and the checksum after them agree, if there is one.

    Random bytes have one with a chance of 1 in 256, so even a frame of an unknown message can be half checked.
    """
    extra: int = lib.mavlink_find_extra(checked, len(checked))
    return None if extra < 0 else extra
