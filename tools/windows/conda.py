"""Python for another system, from conda-forge."""

import asyncio
import shutil
from pathlib import Path

import rattler
from rattler import package_streaming

PYTHON = "3.13"
"""The first whose `time.monotonic` is finer than 16 ms on Windows."""
THIS_MACHINE = str(rattler.Subdir.current())


def python_for(platform: str, work: Path) -> Path:
    """The folder that it is unpacked in. It is fetched once."""
    prefix = (work / platform).absolute()
    if not (done := prefix / ".complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        asyncio.run(_install(platform, prefix, work.absolute() / "packages"))
        done.touch()
    return prefix


def headers_for(platform: str, work: Path) -> Path:
    """Python's own package alone, since installing all for a Mac would need Apple's codesign."""
    folder = work / f"{platform}-python"
    if not (done := folder / ".complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        asyncio.run(_unpack_python(platform, folder))
        done.touch()
    return folder / f"include/python{PYTHON}"


async def _install(platform: str, prefix: Path, cache: Path) -> None:
    records, subdir = await _solve(platform), rattler.Subdir(platform)
    await rattler.install(records, prefix, cache, platform=subdir, execute_link_scripts=False, show_progress=False)


async def _unpack_python(platform: str, folder: Path) -> None:
    [python] = [record for record in await _solve(platform) if record.name.normalized == "python"]
    await package_streaming.download_and_extract(rattler.Client(), python.url, folder, bytes(python.sha256))


async def _solve(platform: str) -> list[rattler.RepoDataRecord]:
    system = rattler.VirtualPackage.detect() if platform.startswith("linux") else _virtual_packages(platform)
    platforms = [rattler.Subdir(platform), "noarch"]
    wanted = [f"python {PYTHON}.* *_cp*"]
    return list(await rattler.solve(["conda-forge"], wanted, platforms=platforms, virtual_packages=system))


def _virtual_packages(platform: str) -> list[rattler.GenericVirtualPackage]:
    names = {"__win": "10"} if platform.startswith("win") else {"__osx": "11", "__unix": "0"}
    return [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in names.items()
    ]
