"""Writes the codec's prior, core/codec/prior.c, from rfbench's vehicle and the logs of simulators that are named.

Name no log of a real flight: those are for judging the result. The prior is wire format, so replace it only together
with a new MVC_VERSION. Run this from the repository's root.

Fields and counters are what cold starts met most. The mixer's weights say how far to trust them, and are learned partly
on each simulator under a prior made from the others alone, since a real vehicle is like none of them.
"""

import ctypes
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mavsec.mavlink import Frame
from tools.codec_flights import Sends, Stretch, draw, simulators

PRIOR = Path("core/codec/prior.c")
SHORT, LONG = 6_000, 60_000
"""Bytes of a stretch: a cold start, and a run that settles."""
COLD_STARTS, LONG_RUNS = 120, 10
"""For each simulator."""
LEAST_STRETCHES = 3
"""A counter that fewer have met is chance."""
QUARTER_OCTAVE = 64

Array = NDArray[Any]


class Codec:
    """The codec, compiled with a prior that can be changed."""

    def __init__(self, folder: Path) -> None:
        sources = [path for path in sorted(PRIOR.parent.glob("*.c")) if path.name not in (PRIOR.name, "block.c")]
        flags = ["-std=c11", "-O2", "-shared", "-fPIC", "-DMVC_TRAINING", "-Icore/codec", "-Icore/include"]
        subprocess.run(["cc", *flags, "tools/codec_train.c", *sources, "-o", folder / "train.so"], check=True)
        self._lib = ctypes.CDLL(str(folder / "train.so"))
        weights, buckets, ways, fields, predictors, rows = self._array("sizes", np.int32, 6)
        field = np.dtype([("place", "u4"), ("likely", "u4"), ("error", "u1"), ("predictor", "u1")], align=True)
        members = [("weights", "i2", weights), ("counters", "u4", (buckets, ways)), ("field_count", "u4")]
        self.prior = self._array("mvc_prior", np.dtype([*members, ("fields", field, fields)], align=True), 1)[0]
        self._uses = self._array("uses", np.uint32, 4 * rows).reshape(rows, -1)
        self._changes = self._array("changes", np.uint32, (1 + predictors) * rows).reshape(rows, -1)
        self._lib.first_weights()

    def _array(self, name: str, kind: Any, count: int) -> Array:
        return np.frombuffer((ctypes.c_char * (np.dtype(kind).itemsize * count)).in_dll(self._lib, name), kind)

    def fly(self, stretch: Stretch, record: bool = False) -> tuple[Array, Array]:
        """Returns the first uses of each counter and the first changes of each field, as codec_train.c has them."""
        frames, labels = b"".join(stretch.frames), np.array(stretch.labels, np.int32).tobytes()
        self._lib.fly(frames, ctypes.c_size_t(len(frames)), labels, record)
        uses, changes = (self._array(name, np.int32, 1)[0] for name in ("use_count", "change_count"))
        return self._uses[:uses].copy(), self._changes[:changes].copy()

    def numbers(self, message: int) -> list[tuple[int, int]]:
        found = np.zeros((255, 2), np.uint8)
        count = self._lib.numbers_of(ctypes.c_void_p(found.ctypes.data), message)
        return [(int(offset), int(size)) for offset, size in found[:count]]

    def believe(self, fields: Sequence[tuple[int, int, int, int]], counters: Array | int = 0) -> None:
        self.prior["fields"][: len(fields)], self.prior["field_count"] = list(fields), len(fields)
        self.prior["counters"] = counters


def likely_values(codec: Codec, flights: Sequence[Sends]) -> dict[int, int]:
    """By place: a field's value if it mostly has one, or else a middling one."""
    payloads: defaultdict[int, list[bytes]] = defaultdict(list)
    for frame in (Frame(send.frame) for flight in flights for send in flight):
        payloads[frame.message_id].append(frame.payload)
    likely = {}
    for message, seen in payloads.items():
        for offset, size in codec.numbers(message):
            values = sorted(int.from_bytes(payload[offset : offset + size], "little") for payload in seen)
            ((commonest, count),) = Counter(values).most_common(1)
            value = commonest if 3 * count > len(values) else values[len(values) // 2]
            likely[message << 8 | offset] = value if value < 1 << 32 else 0
    return likely


def choose_fields(likely: Sequence[dict[int, int]], changes: Sequence[Array]) -> list[tuple[int, int, int, int]]:
    """The first simulator that has a field gives its value, and all that have it give its error."""
    fields = []
    for place in sorted(set().union(*likely)):
        value = next(known[place] for known in likely if place in known)
        met = [rows for each in changes if len(rows := each[each[:, 0] == place, 1:])]
        errors = np.mean([rows.mean(axis=0) for rows in met], axis=0) if met else np.zeros(1)
        if value or met:
            fields.append((place, value, round(errors.min() / QUARTER_OCTAVE), int(errors.argmin())))
    return fields


def choose_counters(uses: Sequence[Array], buckets: int, ways: int) -> Array:
    """In each bucket, the counters whose chance would have saved the most bits in the first uses."""
    rows = np.concatenate(uses)
    keys, which = np.unique(rows[:, 0], return_inverse=True)
    simulator = np.repeat(np.arange(len(uses)), [len(each) for each in uses])
    weight, mixed, answer = 1 / (1 + rows[:, 1]), rows[:, 2] / 65536, rows[:, 3]

    def by_simulator(values: Array) -> Array:
        return np.bincount(which * len(uses) + simulator, values, len(keys) * len(uses)).reshape(len(keys), -1)

    # Stretches of one simulator are much alike, so many of them are worth only a few.
    seen = by_simulator(weight)
    worth = 1 / np.sqrt(np.maximum(seen, 1))
    chance = ((by_simulator(weight * answer) * worth).sum(axis=1) + 0.3) / ((seen * worth).sum(axis=1) + 0.6)
    saved = np.log2(np.where(answer, chance[which] / mixed, (1 - chance[which]) / (1 - mixed)))
    gain = np.bincount(which, weight * saved) * (np.bincount(which, rows[:, 1] == 0) >= LEAST_STRETCHES)
    count = np.minimum(2 ** (seen > 0).sum(axis=1), 15)
    entries = (keys & 0xFFFF).astype(np.int64) << 16 | count << 12 | (chance * 4096).astype(np.int64)

    table, filled = np.zeros((buckets, ways), np.uint32), [0] * buckets
    for index in np.argsort(-gain, kind="stable")[: np.count_nonzero(gain > 0)]:
        bucket = int(keys[index]) * buckets >> 32
        if filled[bucket] < ways:
            table[bucket, filled[bucket]] = entries[index]
            filled[bucket] += 1
    return table


def train(codec: Codec, flights: Sequence[Sequence[Sends]]) -> None:
    rng, everyone = random.Random(1), list(range(len(flights)))
    cold = [[draw(own, SHORT, rng) for _ in range(COLD_STARTS)] for own in flights]
    lessons = [(which, stretch) for which in everyone for stretch in cold[which]]
    lessons += [(which, draw(flights[which], LONG, rng)) for which in everyone for _ in range(LONG_RUNS)]
    rng.shuffle(lessons)
    for _, stretch in lessons:
        codec.fly(stretch)

    likely = [likely_values(codec, own) for own in flights]
    changes = [np.concatenate([codec.fly(stretch, True)[1] for stretch in own]) for own in cold]
    # The last is the whole prior; each before it leaves one simulator out.
    teachers = [*([other for other in everyone if other != which] for which in everyone), everyone]
    fields = [choose_fields([likely[x] for x in some], [changes[x] for x in some]) for some in teachers]

    def record(which: int, stretch: Stretch) -> Array:
        codec.believe(fields[which if rng.random() < 0.25 else -1])
        return codec.fly(stretch, True)[0]

    uses = [np.concatenate([record(which, stretch) for stretch in cold[which]]) for which in everyone]
    counters = [choose_counters([uses[x] for x in some], *codec.prior["counters"].shape) for some in teachers]

    history = []
    for which, stretch in 2 * lessons:
        chosen = which if rng.random() < 0.5 else -1
        codec.believe(fields[chosen], counters[chosen])
        codec.fly(stretch)
        history.append(codec.prior["weights"].copy())
    codec.believe(fields[-1], counters[-1])
    codec.prior["weights"] = np.mean(history[len(lessons) :], axis=0).round()


def source(prior: Any) -> str:
    def rows(cells: Sequence[str], width: int) -> str:
        return "".join(f"    {','.join(cells[at : at + width])},\n" for at in range(0, len(cells), width))

    buckets = [f"{{{','.join(f'{entry:#x}' for entry in bucket)}}}" for bucket in prior["counters"]]
    fields = ["{{{:#x},{:#x},{{{},{}}}}}".format(*field) for field in prior["fields"][: prior["field_count"]]]
    return (
        "/* Made by tools/codec_prior.py from simulated flights. This is wire format: do not edit. */\n"
        '#include "prior.h"\n\n// clang-format off\nconst prior mvc_prior = {{\n'
        f"{rows([str(weight) for weight in prior['weights']], 18)}}}, {{\n{rows(buckets, 2)}"
        f"}}, {len(fields)}, {{\n{rows(fields, 4)}}}}};\n"
    )


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        codec = Codec(Path(folder))
        train(codec, simulators([Path(log) for log in sys.argv[1:]]))
        PRIOR.write_text(source(codec.prior))


if __name__ == "__main__":
    main()
