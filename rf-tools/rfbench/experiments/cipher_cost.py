"""One cipher's CPU time and memory, in a process of its own so that no other's libraries or heap count.

As a program it takes a cipher's name, reads frames as hexadecimal lines, and prints two numbers.
"""

import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mavsec import ciphers
from mavsec.system import process
from rfbench.frames import checksum, checksum_holds

PLAIN = "plain"
CPU_SECONDS = 0.15


class Cost(NamedTuple):
    seconds: float
    """CPU time to send and receive one frame, in the fastest pass over the frames."""
    resident: float
    """The process's peak, in bytes."""


def cost(name: str, frames: Sequence[bytes]) -> Cost:
    text = "\n".join(frame.hex() for frame in frames)
    child = subprocess.run(
        [sys.executable, "-m", __name__, name], input=text, text=True, capture_output=True, check=True
    )
    return Cost(*map(float, child.stdout.split()))


def _crossing(name: str) -> Callable[[int, bytes], object]:
    """Each includes making and checking MAVLink's checksum, as the two ends of a plain link do."""
    if name == PLAIN:
        return lambda _, frame: (checksum(frame), checksum_holds(frame))
    if name in ciphers.NAMES:
        record = ciphers.software(name)(bytes(32))

        def cross(counter: int, frame: bytes) -> object:
            sealed = record.seal(counter, b"\0\0", frame).result()
            return checksum(frame), checksum_holds(frame), record.open(counter, b"\0\0", sealed).result()

        return cross
    from rfbench.experiments.payload_ciphers import PayloadCipher

    cipher = PayloadCipher(name)
    return lambda _, frame: cipher.open(cipher.seal(frame))


def _main(name: str) -> None:
    frames, cross = [bytes.fromhex(line) for line in sys.stdin], _crossing(name)
    cross(0, frames[0])
    counter, passes = itertools.count(1), list[float]()
    while sum(passes) < CPU_SECONDS:
        start = time.process_time()
        for frame in frames:
            cross(next(counter), frame)
        passes.append(time.process_time() - start)
    print(min(passes) / len(frames), process.peak_memory())


if __name__ == "__main__":
    _main(sys.argv[1])
