"""The codec's ratio, memory and speed on the telemetry logs named, or else on simulated traffic."""

import json
import random
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mavsec._engine import lib
from mavsec.codec import MAX_FRAMES, Decoder, Encoder
from mavsec.errors import MavsecError
from rfbench import logs
from rfbench.frames import message_id
from rfbench.logs import Send
from rfbench.vehicle import traffic

STARTS = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85)
WARM_UP, STRETCH = 15_000, 90_000  # bytes of frames, both ways together
FIRST_BYTES, FIRST_STARTS = (1_500, 5_000), 24
BLOCK, SMALL_BLOCK = 120, 40
PARAM_VALUE = 22


@dataclass(frozen=True)
class Run:
    ratio: float
    encode_us: float
    decode_us: float


def blocks_of(frames: Sequence[bytes], block_size: int) -> list[tuple[int, bytes]]:
    """Each block, after the number of its frames."""
    encoder, blocks, count = Encoder(), [], 0
    for frame in frames:
        encoder.add(frame)
        count += 1
        if encoder.size >= block_size or count == MAX_FRAMES:
            blocks.append((count, encoder.finish()))
            count = 0
    return [*blocks, (count, encoder.finish())]


def run(sends: Sequence[Send], block_size: int = BLOCK, uncounted: int = 0) -> Run:
    """Codes each direction from cold. Blocks that begin among the first `uncounted` sends are left out of the ratio."""
    plain = coded = 0
    encoding = decoding = 0.0
    for side in "air", "ground":
        frames = [send.frame for send in sends if send.side == side]
        skipped = sum(send.side == side for send in sends[:uncounted])
        start = time.process_time()
        blocks = blocks_of(frames, block_size)
        middle, decoder = time.process_time(), Decoder()
        decoded = [frame for _, block in blocks for frame in decoder.decode(block)]
        encoding, decoding = encoding + middle - start, decoding + time.process_time() - middle
        if decoded != frames:
            raise SystemExit("the frames did not come back as they were")
        at = 0
        for count, block in blocks:
            if at >= skipped:
                plain, coded = plain + sum(map(len, frames[at : at + count])), coded + len(block)
            at += count
    return Run(coded / plain, 1e6 * encoding / len(sends), 1e6 * decoding / len(sends))


def count_within(sends: Sequence[Send], size: int) -> int:
    for count, send in enumerate(sends):
        size -= len(send.frame)
        if size < 0:
            return count
    return len(sends)


def from_cold(sends: Sequence[Send], block_size: int) -> list[float]:
    stretches = [rest[: count_within(rest, STRETCH)] for rest in (sends[int(s * len(sends)) :] for s in STARTS)]
    return [run(stretch, block_size, count_within(stretch, WARM_UP)).ratio for stretch in stretches]


def first_bytes(sends: Sequence[Send], size: int) -> float:
    """The ratio of the downlink's first bytes from a cold start, as a mean over starts throughout the log."""
    down = [send for send in sends if send.side == "air"]
    rests = (down[len(down) * start // (FIRST_STARTS + 1) :] for start in range(1, FIRST_STARTS + 1))
    return sum(run(rest[: count_within(rest, size)]).ratio for rest in rests) / FIRST_STARTS


def measure(name: str, sends: Sequence[Send]) -> dict[str, object]:
    if sum(len(send.frame) for send in sends[int(STARTS[-1] * len(sends)) :]) < 2 * WARM_UP:
        raise MavsecError(f"{name} is too short for cold starts; give a log of 300 kB or more")
    whole, cold, small = run(sends), from_cold(sends, BLOCK), from_cold(sends, SMALL_BLOCK)
    first = [first_bytes(sends, size) for size in FIRST_BYTES]
    parameters = [send for send in sends if message_id(send.frame) == PARAM_VALUE]
    download = run(parameters).ratio if len(parameters) >= 500 else None
    print(
        f"| {name} | {whole.ratio:.4f} | {first[0]:.3f} | {first[1]:.3f} | {sum(cold) / len(cold):.3f} "
        f"| {sum(small) / len(small):.3f} | {f'{download:.3f}' if download else ''} "
        f"| {whole.encode_us:.1f} / {whole.decode_us:.1f} |"
    )
    ratios = {"first": first, "cold": cold, "cold_small_blocks": small, "parameters": download}
    return {"name": name, **asdict(whole), **ratios}


def awkward() -> dict[str, Run]:
    """The longest frames, of a message that has no definition and of file data, filled with noise."""
    rng, results = random.Random(1), {}
    for name, message in ("unknown message", b"\xff\xff\xff"), ("file transfer", b"\x6e\0\0"):
        head = b"\xfd\xfe\0\0\0\1\1" + message
        result = run([Send(0, "air", head + rng.randbytes(256)) for _ in range(1000)])
        results[name] = result
        print(f"Noise as a 266-byte {name}: {result.ratio:.3f}, {result.encode_us:.0f} / {result.decode_us:.0f} µs")
    return results


def main() -> None:
    print("| Log | Whole | First 1.5 kB | First 5 kB | Warm | Small blocks | Parameters | µs a frame |")
    print("|---" * 8 + "|")
    try:
        results = [measure(Path(log).stem, list(logs.crossing(logs.read(Path(log))))) for log in sys.argv[1:]]
    except MavsecError as error:
        raise SystemExit(str(error)) from error
    results = results or [measure("simulated", traffic(400))]
    noise = {name: asdict(result) for name, result in awkward().items()}
    memory = {"downlink": lib.mvc_memory(lib.MVC_DOWNLINK), "uplink": lib.mvc_memory(lib.MVC_UPLINK)}
    print(f"Memory: {memory['downlink']:,} bytes for the downlink, and {memory['uplink']:,} for the uplink")
    output = Path("build/bench/codec.json")
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(json.dumps({"logs": results, "noise": noise, "memory": memory}, indent=1))


if __name__ == "__main__":
    main()
