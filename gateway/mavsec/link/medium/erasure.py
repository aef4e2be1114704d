"""A Cauchy Reed-Solomon erasure code over GF(256), modulo x^8 + x^4 + x^3 + x^2 + 1.

Of k data shards, numbered from 0, parity shard j (from k up) is the sum of data shard i times 1 / (i xor j).
Any k different shards give the data back.
"""

from functools import cache

_EXP = [1]
for _ in range(254):
    _EXP.append(_EXP[-1] << 1 ^ (0x11D if _EXP[-1] & 0x80 else 0))
_LOG = {value: power for power, value in enumerate(_EXP)}


def _inverse(value: int) -> int:
    return _EXP[-_LOG[value]]


@cache
def _times(factor: int) -> bytes:
    return bytes(_EXP[(_LOG[factor] + _LOG[value]) % 255] if factor and value else 0 for value in range(256))


def _sum(terms: list[tuple[int, bytes]]) -> bytes:
    total = 0
    for factor, row in terms:
        total ^= int.from_bytes(row.translate(_times(factor)))
    return total.to_bytes(len(terms[0][1]))


def parity(data: list[bytes], number: int) -> bytes:
    return _sum([(_inverse(index ^ number), shard) for index, shard in enumerate(data)])


def recover(shards: dict[int, bytes], count: int) -> list[bytes]:
    """`shards` holds `count` shards of one length, by number."""
    missing = [index for index in range(count) if index not in shards]
    known = {index: shard for index, shard in shards.items() if index < count}
    rows = [  # the factors of the missing shards, then what they add up to
        bytes(_inverse(index ^ number) for index in missing)
        + _sum([(1, shard), *((_inverse(index ^ number), other) for index, other in known.items())])
        for number, shard in shards.items()
        if number >= count
    ]
    for column in range(len(missing)):  # no square part of a Cauchy matrix is singular, so no pivot is zero
        pivot = _sum([(_inverse(rows[column][column]), rows[column])])
        rows = [pivot if at == column else _sum([(1, row), (row[column], pivot)]) for at, row in enumerate(rows)]
    known |= {index: row[len(missing) :] for index, row in zip(missing, rows, strict=True)}
    return [known[index] for index in range(count)]
