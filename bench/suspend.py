"""Each gateway is stopped for 10 s while a station sends ten commands a second. None may reach the vehicle late."""

import itertools
import json
import math
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from socket import SOCK_DGRAM, socket

from mavsec.system.interrupts import stopping_like_ctrl_c
from rfbench.audit import COMMAND
from rfbench.demo import Rig
from rfbench.frames import Talker, decode, message_id

BEFORE, STOPPED, AFTER, PERIOD = 2.0, 10.0, 4.0, 0.1
LIFETIME = 2.0


def suspend(rig: Rig, end: str) -> dict[str, float]:
    process, vehicle, pilot = getattr(rig, end).process, Talker(1, 1), Talker(255, 190)
    signals = [(BEFORE, signal.SIGSTOP), (BEFORE + STOPPED, signal.SIGCONT)]
    start, sent, arrived = time.monotonic(), list[float](), dict[int, float]()
    with socket(type=SOCK_DGRAM) as autopilot, socket(type=SOCK_DGRAM) as station:
        autopilot.settimeout(0.005)
        for number in itertools.count():
            if (now := time.monotonic() - start) > BEFORE + STOPPED + AFTER:
                break
            if signals and now >= signals[0][0]:
                process.send_signal(signals.pop(0)[1])
            if number % 10 == 0:
                vehicle.say.heartbeat_send(2, 3, 0, 0, 4)
                autopilot.sendto(vehicle.take()[0], rig.air.address)
            pilot.say.command_long_send(1, 1, 31010, 0, number, 0, 0, 0, 0, 0, 0)
            station.sendto(pilot.take()[0], rig.ground.address)
            sent.append(now)
            while time.monotonic() - start < now + PERIOD:
                with suppress(TimeoutError):
                    if message_id(frame := autopilot.recv(512)) == COMMAND and (command := decode(frame)):
                        arrived[int(command.param1)] = time.monotonic() - start
    ages = [at - sent[number] for number, at in arrived.items()]
    back = min((at for at in arrived.values() if at > BEFORE + STOPPED), default=math.inf) - BEFORE - STOPPED
    late = sum(age > LIFETIME for age in ages)
    return {"sent": len(sent), "arrived": len(ages), "late": late, "oldest": max(ages, default=0), "back": back}


@stopping_like_ctrl_c()
def main() -> None:
    with Rig() as rig:
        results = {end: suspend(rig, end) for end in ("ground", "air")}
    for end, figures in results.items():
        line = "{late} of {sent} commands late, the oldest {oldest:.2f} s; the next arrived {back:.2f} s after it woke"
        print(f"{end} stopped for {STOPPED:.0f} s: {line.format(**figures)}")
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/suspend.json").write_text(json.dumps(results, indent=2) + "\n")
    if any(figures["late"] or figures["back"] > AFTER for figures in results.values()):
        sys.exit("falls short")


if __name__ == "__main__":
    main()
