"""The unpacked zip in a Wine prefix of its own, for tests and benchmarks. Wine is not Windows."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

WORK = Path("build/windows").absolute()
PORTS = ("COM33", "COM34")
"""Wine gives the first 32 to this machine's own ports."""

_WINE, _SERVER = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver"
_SWITCHED_OFF = ("mscoree", "mshtml", "winemenubuilder.exe", "winedbg.exe", "wbemprox")
"""The last is WMI, which Python's `platform` asks if it can, and which crashes in Wine 8."""


class Wine:
    def __init__(self) -> None:
        self._prefix = WORK / "wine"
        self.environment = os.environ | {
            "WINEPREFIX": str(self._prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"cfgmgr32=n,b;{','.join(_SWITCHED_OFF)}=",
            "LC_ALL": "C.UTF-8",
            "DISPLAY": "",
        }
        self.folder = self._prefix / "drive_c/Pilot's Zoë files"
        """Where the zip is unpacked. Real names have spaces and accents too."""

    def command(self, program: str, *arguments: str | Path) -> list[str]:
        """`program` is a file of the zip. Each Path becomes the one that Windows sees."""
        seen = [self.path(each) if isinstance(each, Path) else each for each in arguments]
        return [_WINE, self.path(self.folder / program), *seen]

    def run(self, program: str, *arguments: str | Path, cwd: Path | None = None) -> "subprocess.CompletedProcess[str]":
        command = self.command(program, *arguments)
        return subprocess.run(command, env=self.environment, cwd=cwd, input="", capture_output=True, encoding="utf-8")

    def path(self, path: Path) -> str:
        drive = self._prefix / "drive_c"
        inside = path.absolute().is_relative_to(drive)
        return (f"C:/{path.absolute().relative_to(drive)}" if inside else f"Z:{path.absolute()}").replace("/", "\\")

    def plug(self, port: str, device: Path | None) -> None:
        (link := self._prefix / port).unlink(missing_ok=True)
        if device:
            link.symlink_to(device)

    @property
    def settings(self) -> Path:
        """mavsec's folder in the user's profile."""
        return next(self._prefix.glob("drive_c/users/*/AppData/Local")) / "mavsec"

    def _prepare(self) -> None:
        if not (done := self._prefix / ".complete").exists():
            self._prefix.mkdir(parents=True, exist_ok=True)
            self._call(_WINE, "wineboot", "--init")
            self._call(_WINE, "winecfg", "-v", "win10")
            for port in PORTS:
                self._call(
                    _WINE, "reg", "add", r"HKLM\Software\Wine\Ports", "/v", port, "/d", self._prefix / port, "/f"
                )
            for source in Path(__file__).with_name("wine_gaps").glob("*.c"):  # for this prefix, and never for the zip
                library = self._prefix / f"drive_c/windows/system32/{source.stem}.dll"
                self._call("x86_64-w64-mingw32-gcc", "-Wall", "-Werror", "-shared", source, "-o", library)
            self._call(_SERVER, "--wait")
            done.touch()
        for folder in (self.folder, self.settings):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.unpack_archive(max(Path("dist").glob("mavsec-*-windows.zip"), key=os.path.getmtime), WORK / "unpacked")
        next((WORK / "unpacked").iterdir()).rename(self.folder)

    def _call(self, *command: str | Path) -> None:
        subprocess.run(command, env=self.environment, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@contextmanager
def running() -> Iterator[Wine]:
    """With the newest zip in dist/, and no settings. At the end, all that runs in this prefix is ended."""
    wine = Wine()
    wine._prepare()
    wine._call(_SERVER, "--persistent")
    try:
        wine._call(_WINE, "wineboot")  # its services would otherwise inherit, and hold, the first program's pipes
        yield wine
    finally:
        wine._call(_SERVER, "--kill")
        wine._call(_SERVER, "--wait")
