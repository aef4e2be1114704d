"""How fast `mavsec far fetch` copies a flight log between two real gateways, on idle simulated SiKs."""

import argparse
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from mavsec.operations.far import FarEnd
from mavsec.operations.fetching import Fetch, Progress
from mavsec.system.interrupts import stopping_like_ctrl_c
from rfbench.demo import Rig
from rfbench.sim import Faults, RadioPair


class _Enough(Exception):
    pass


def measure(log: Path, loss: float, seconds: float) -> float:
    """Bytes of the log a second, from the first request on."""
    with tempfile.TemporaryDirectory() as name:
        (logs := Path(name, "logs")).mkdir()
        shutil.copy(log, logs / "000001-20260101-000000.tlog")
        radios = RadioPair("sik", faults=Faults(loss=loss))
        with Rig(radios, Path(name), air={"tlog": {"folder": "logs", "when": "armed"}}) as rig:
            far = FarEnd(rig.ground.config)
            wanted, began = far.logs()[0], time.monotonic()

            def stop_in_time(now: Progress) -> None:
                if time.monotonic() > began + seconds:
                    raise _Enough

            with suppress(_Enough):
                Fetch(far, wanted, stop_in_time).into(Path(name, "fetched"))
            taken = time.monotonic() - began
        copy = next(Path(name, "fetched").glob("*.tlog*")).read_bytes()
    if not log.read_bytes().startswith(copy):
        raise SystemExit(f"the copy of {log} differs from it")
    return len(copy) / taken


@stopping_like_ctrl_c()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG")
    parser.add_argument("--loss", nargs="+", type=float, default=[0.0, 0.15])
    parser.add_argument("--seconds", type=float, default=20.0)
    arguments = parser.parse_args()
    for log in arguments.logs:
        for loss in arguments.loss:
            print(f"{log.name}, {loss:.0%} lost: {measure(log, loss, arguments.seconds) / 1000:.1f} kB/s", flush=True)


if __name__ == "__main__":
    main()
