"""Gathers a first day with real radios into one file. It takes files by name, so that no key beside them is sent."""

import json
import platform
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from mavsec.errors import MavsecError

STEPS = (
    "radio-ground.json",
    "radio-air.json",
    "tune/results.json",
    "throughput/results.json",
    "range/results.json",
    "doctor.json",
    "preflight.json",
    "live/results.json",
    "status.json",
    "notes.txt",
)


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of the day's results.")]) -> None:
    """Packs the results of the guide's first hardware day into one zip file, which holds no key."""
    found = [name for name in STEPS if (folder / name).is_file() and (folder / name).stat().st_size]
    if not found:
        raise MavsecError(f"{folder} holds none of the day's results, such as {STEPS[2]}")
    missing, target = [name for name in STEPS if name not in found], folder / "hardware-day.zip"
    about = {"version": 1, "mavsec": version("mavsec"), "host": platform.platform(), "missing": missing}
    try:
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("about.json", json.dumps(about, indent=1))
            for name in found:
                archive.write(folder / name, name)
    except OSError as error:
        raise MavsecError(f"cannot pack {error.filename or target}: {error.strerror}") from error
    typer.echo(f"Wrote {target}" + (f", without {', '.join(missing)}" if missing else ""))
