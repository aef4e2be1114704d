"""The numbers that every layer's format is made of."""


class ProtocolViolation(ValueError):
    """An authentic peer sent something that the protocol does not allow."""


def varint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def read_varint(data: bytes | bytearray, at: int) -> tuple[int, int]:
    """The value and the place after it. IndexError if the data ends first."""
    value = 0
    for shift in range(0, 56, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ProtocolViolation("a number is too long")


def zigzag(step: int) -> bytes:
    return varint(2 * step if step >= 0 else -2 * step - 1)


def read_zigzag(data: bytes, at: int) -> tuple[int, int]:
    value, at = read_varint(data, at)
    return ~(value >> 1) if value & 1 else value >> 1, at


def item(kind: int, body: bytes = b"") -> bytes:
    return varint(len(body) << 3 | kind) + body
