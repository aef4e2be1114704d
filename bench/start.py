"""What a gateway's start costs: the CPU of a restart, and the time of the first start with a radio."""

import json
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path
from socket import SOCK_DGRAM, socket

import psutil

from mavsec.radios import MODELS
from mavsec.system.interrupts import stopping_like_ctrl_c
from rfbench.demo import Rig
from rfbench.frames import Talker, sender
from rfbench.sim import RadioPair

MOST_CPU, MOST_SECONDS = 0.5, 5.0
TRIES = 5
VEHICLE = 1, 1


def until_heartbeat(rig: Rig) -> float:
    """Seconds until a station at the ground gateway hears an autopilot at the other, which beats ten times a second."""
    start, vehicle, pilot = time.monotonic(), Talker(*VEHICLE), Talker(255, 190)
    with socket(type=SOCK_DGRAM) as autopilot, socket(type=SOCK_DGRAM) as station:
        station.settimeout(0.1)
        while time.monotonic() - start < 60:
            for talker, sock, gateway in (pilot, station, rig.ground), (vehicle, autopilot, rig.air):
                talker.say.heartbeat_send(*((2, 3) if talker is vehicle else (6, 8)), 0, 0, 4)
                sock.sendto(talker.take()[0], gateway.address)
            with suppress(TimeoutError):
                while sender(station.recv(512)) != VEHICLE:
                    pass
                return time.monotonic() - start
    sys.exit("the link did not come up")


def restart_cpu(rig: Rig) -> float:
    rig.air.kill()
    time.sleep(2)
    rig.air.start()
    until_heartbeat(rig)
    assert rig.air.process
    return float(sum(psutil.Process(rig.air.process.pid).cpu_times()[:2]))


def first_start(radio: str, model: str) -> float:
    """Both gateways are new, and ask their radios for their settings."""
    probing = {"radio": {"model": model, "probe": True}}
    with Rig(RadioPair(radio, MODELS[model].profile()), air=probing, ground=probing, wait=False) as rig:
        return until_heartbeat(rig)


@stopping_like_ctrl_c()
def main() -> None:
    with Rig() as rig:
        cpu = [restart_cpu(rig) for _ in range(TRIES)]
    radios = {"SiK": ("sik", "sik"), "SRF": ("srf", "srf"), "no command mode": ("serial", "sik")}
    first = {name: [first_start(*kinds) for _ in range(2)] for name, kinds in radios.items()}
    print(f"{'CPU of a restart':32}{statistics.median(cpu):5.2f} s, at worst {max(cpu):.2f}")
    for name, times in first.items():
        print(f"{'first start, ' + name:32}{statistics.median(times):5.2f} s, at worst {max(times):.2f}")
    Path("build/bench").mkdir(parents=True, exist_ok=True)
    Path("build/bench/start.json").write_text(json.dumps({"restart_cpu_s": cpu, "first_start_s": first}, indent=2))
    if max(cpu) >= MOST_CPU or max(map(max, first.values())) >= MOST_SECONDS:
        sys.exit("falls short")


if __name__ == "__main__":
    main()
