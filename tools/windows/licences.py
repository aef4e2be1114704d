"""Collects the terms of all that the zip holds. Anything without a licence's text stops the build."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_MINGW = Path("/usr/share/doc/mingw-w64-common/copyright")


class Part(NamedTuple):
    name: str
    version: str
    terms: str
    texts: list[Path]


def collect(out: Path, conda_prefix: Path, taken: set[str], site_packages: Path, sources: Path) -> None:
    """`taken` names the files that came from `conda_prefix`."""
    wheels = metadata.distributions(path=[str(site_packages)])
    parts = [*_conda_packages(conda_prefix, taken), *(_wheel(wheel, sources) for wheel in wheels)]
    parts.append(Part("mingw-w64", "runtime", "ZPL-2.1 and others", [_MINGW]))
    for part in parts:
        if not part.texts:
            sys.exit(f"{part.name} {part.version} comes without its licence; add it to tools/windows/licences.py")
        (folder := out / part.name).mkdir(parents=True)
        for number, text in enumerate(part.texts):
            shutil.copyfile(text, folder / (f"{number}-{text.name}" if (folder / text.name).exists() else text.name))
    rows = sorted((f"{part.name:24}{part.version:16}{part.terms}\n" for part in parts), key=str.lower)
    (out / "README.txt").write_text("".join(rows), newline="\r\n")


def _conda_packages(prefix: Path, taken: set[str]) -> Iterator[Part]:
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        if taken & set(record["files"]):
            texts = sorted(Path(record["extracted_package_dir"], "info/licenses").rglob("*"))
            yield Part(record["name"], record["version"], record["license"], [each for each in texts if each.is_file()])


def _wheel(wheel: metadata.Distribution, sources: Path) -> Part:
    fields = wheel.metadata
    classes = [each.rpartition(":: ")[2] for each in fields.get_all("Classifier", []) if each.startswith("License ::")]
    stated = [*fields.get_all("License-Expression", []), *classes, *fields.get_all("License", []), "see its folder"]
    texts = [Path(str(wheel.locate_file(file))) for file in wheel.files or () if _LICENCE_FILE.search(str(file))]
    texts = [each for each in texts if each.is_file()] or _from_source(f"{wheel.name}=={wheel.version}", sources)
    return Part(wheel.name, wheel.version, stated[0].splitlines()[0], texts)


def _from_source(release: str, sources: Path) -> list[Path]:
    """Some wheels, such as pyserial's, leave out the licence that their source has."""
    if not (folder := sources / release).exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", release.partition("=")[0], "--dest", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", *download, release], check=True)
        shutil.unpack_archive(next(folder.iterdir()), folder)
    return sorted(path for path in folder.glob("*/*") if path.is_file() and _LICENCE_FILE.search(path.name))
