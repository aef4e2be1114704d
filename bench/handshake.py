"""A handshake's CPU time, and FourQ beside libsodium's X25519. Writes build/bench/handshake.json."""

import json
import os
import platform
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from time import thread_time

from nacl import bindings as sodium

from mavsec import crypto
from mavsec.handshake import Terms
from mavsec.keys import make_pair

RESULT = Path("build/bench/handshake.json")
ROUNDS, CALLS = 25, 40


def microseconds(work: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The median CPU time of a call. The rounds take turns, so that a busy machine slows all alike."""
    samples: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(ROUNDS):
        for name, call in work.items():
            start = thread_time()
            for _ in range(CALLS):
                call()
            samples[name].append((thread_time() - start) / CALLS * 1e6)
    return {name: round(statistics.median(times), 1) for name, times in samples.items()}


def main() -> None:
    air, ground = make_pair()
    initiator, responder = ground.handshaker(), air.handshaker()
    prologue = os.urandom(160)
    to_air, to_ground = (Terms(bytes(node.certificate), node.psk, prologue) for node in (air, ground))

    def handshake() -> None:
        initiation = initiator.initiate(to_air, os.urandom(32)).result()
        assert initiation
        answer = responder.respond(to_ground, os.urandom(32), initiation.message).result()
        assert answer and initiation.finish(answer[0]).result()

    secret, other = os.urandom(32), os.urandom(32)
    fourq_peer, x25519_peer = crypto.public_key(other), sodium.crypto_scalarmult_base(other)
    times = microseconds(
        {
            "handshake_both_ends": handshake,
            "certified_key": lambda: crypto.certified_key(air.fleet_key, to_air.peer),
            "fourq_shared_secret": lambda: crypto.agree(secret, fourq_peer),
            "x25519_shared_secret": lambda: sodium.crypto_scalarmult(secret, x25519_peer),
            "fourq_public_key": lambda: crypto.public_key(secret),
            "x25519_public_key": lambda: sodium.crypto_scalarmult_base(secret),
        }
    )
    RESULT.parent.mkdir(parents=True, exist_ok=True)
    RESULT.write_text(json.dumps({"machine": platform.machine(), "cpu_microseconds": times}, indent=2) + "\n")
    for name, time in times.items():
        print(f"{name.replace('_', ' '):22} {time:7.1f} µs")
    for job in ("shared_secret", "public_key"):
        if times[f"fourq_{job}"] > times[f"x25519_{job}"]:
            sys.exit(f"falls short: FourQ is slower than X25519 for a {job.replace('_', ' ')}")


if __name__ == "__main__":
    main()
