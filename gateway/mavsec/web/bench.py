"""A bench run over the live link. `rf-bench live` does the work, as a process of its own."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from mavsec.control import Client, Report
from mavsec.control.report import RadioReport
from mavsec.doctor.names import peer_name
from mavsec.operations.running import require_disarmed
from mavsec.web.refusals import Refusal, invalid

FileName = Literal["results.csv", "results.json", "report.html"]
_FILES: tuple[FileName, ...] = ("report.html", "results.csv", "results.json")


class BenchState(BaseModel):
    running: bool = False
    stopped: bool = Field(default=False, description="It was stopped before its end.")
    error: str | None = Field(default=None, description="Why it ended early. Unless it was `stopped`, it is invalid.")
    results: dict[str, Any] | None = Field(default=None, description="As rf-bench's results.json, so far.")
    files: list[str] = []
    link: str | None = Field(default=None, description="With whom it was run, and over which radios.")
    age: float | None = Field(default=None, description="Seconds since it began.")


def links(status: Report) -> dict[str, str]:
    """What a run can measure, each under the name of one of its radios. A peer's paths all carry its probes."""
    paths: dict[int, list[RadioReport]] = {}
    for radio in status["radios"]:
        if radio["link"]["state"] == "up" and (peer := radio["link"]["peer"]):
            paths.setdefault(peer["id"], []).append(radio)
    found = {}
    for radios in paths.values():
        used = [radio for radio in radios if not radio["link"]["standby"]] or radios
        names = " and ".join(radio["name"].removesuffix(f"/{radio['vehicle']}") for radio in used)
        found[used[0]["name"]] = f"{peer_name(status, used[0])}, over {names}"
    return found


class Bench:
    """Keeps the last run's files until the next one, or until the page stops."""

    def __init__(self, config: Path) -> None:
        self._config = config
        self._lock = threading.Lock()
        self._run: tuple[subprocess.Popen[bytes], tempfile.TemporaryDirectory[str]] | None = None
        self._stopped, self._link, self._began = False, "", 0.0

    @property
    def running(self) -> bool:
        return bool((run := self._run) and run[0].poll() is None)

    def start(self, radio: str | None, seconds: int, force: bool) -> None:
        with self._lock:
            if self.running:
                raise Refusal("busy", "a bench run is going on; wait for it, or stop it")
            with Client(self._config) as gateway:
                radio, link = _choose(status := gateway.status(), radio)
                devices = [each["device"] for each in status["radios"] if each["name"] == radio]
                require_disarmed(gateway, "a bench run would fill its link", force, radios=devices)
            self._forget()
            self._link = link
            folder = tempfile.TemporaryDirectory(prefix="mavsec-bench-")
            options = {"config": self._config, "out": Path(folder.name, "out"), "radio": radio}
            command = [sys.executable, "-P", "-m", "rfbench", "live", f"--seconds={seconds}"]
            command += [f"--{key}={value}" for key, value in options.items()] + ["--force"] * force
            with open(Path(folder.name, "errors"), "wb") as errors:
                process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors)
            self._run, self._stopped, self._began = (process, folder), False, time.monotonic()

    def stop(self) -> None:
        """The results so far are kept."""
        if self._run:
            self._stopped |= self._run[0].poll() is None
            self._run[0].terminate()

    def close(self) -> None:
        with self._lock:
            self._forget()

    def state(self) -> BenchState:
        with self._lock:
            if not self._run:
                return BenchState()
            process, folder = self._run[0], Path(self._run[1].name)
            state = BenchState(running=process.poll() is None, link=self._link, age=time.monotonic() - self._began)
            with suppress(OSError, ValueError):
                state.results = json.loads((folder / "out" / "results.json").read_bytes())
            if process.returncode:
                lines = (folder / "errors").read_text(errors="replace").splitlines()
                causes = [line.removeprefix("rf-bench: ") for line in lines if line.startswith("rf-bench: ")]
                state.stopped = self._stopped and not causes
                state.error = "it was stopped" if state.stopped else ["it ended for no known reason", *causes][-1]
            if not state.running:
                state.files = [name for name in _FILES if (folder / "out" / name).exists()]
            return state

    def read(self, name: FileName) -> bytes:
        with self._lock, suppress(FileNotFoundError):
            if self._run:
                return Path(self._run[1].name, "out", name).read_bytes()
        raise Refusal("not_found", "no bench run has left this file")

    def _forget(self) -> None:
        if self._run:
            process, folder = self._run
            process.kill()
            process.wait()
            folder.cleanup()
            self._run = None


def _choose(status: Report, name: str | None) -> tuple[str, str]:
    known = links(status)
    peers = {radio["name"]: radio["link"]["peer"] for radio in status["radios"]}
    if name is not None and name not in peers:
        raise invalid("radio", f"name one of the gateway's links: {', '.join(peers)}")
    fitting = [each for each in known if name is None or peers[each] == peers[name]]
    if not fitting:
        raise Refusal("link_down", "the link is down; see `mavsec doctor`")
    if len(fitting) > 1:
        raise invalid("radio", f"name one of the gateway's links: {', '.join(fitting)}")
    return fitting[0], known[fitting[0]]
