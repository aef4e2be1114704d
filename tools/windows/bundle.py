"""The zip: Python, the wheel and what it needs, three programs that start them, and the licences."""

import shutil
import subprocess
import sys
from pathlib import Path

from tools.windows import conda, licences, native

_HERE = Path(__file__).parent
_PROGRAMS = {"mavsec-ground": "-m mavsec ground", "mavsec": "-m mavsec", "rf-bench": "-m rfbench"}

_RUNTIME = (
    "python.exe",
    "python3*.dll",
    "vcruntime140.dll",
    "vcruntime140_1.dll",
    "zlib.dll",
    "DLLs/*.pyd",
    "Lib/**/*",
)
_LIBRARIES = (
    "ffi-*.dll",
    "libbz2.dll",
    "libcrypto-*.dll",
    "libexpat.dll",
    "liblzma.dll",
    "libmpdec-*.dll",
    "libssl-*.dll",
)
_UNUSED = (
    *("DLLs/_test", "DLLs/_ctypes_test", "DLLs/_tkinter", "DLLs/_sqlite3", "DLLs/xxlimited"),
    *("Lib/ensurepip", "Lib/idlelib", "Lib/site-packages", "Lib/sqlite3", "Lib/test", "Lib/tkinter", "Lib/turtle"),
)
_DIALECTS = {"__init__", "all", "ardupilotmega", "common"}
"""Of pymavlink's 90 MB."""


def build(wheel: Path, python: Path, work: Path, out: Path) -> Path:
    name = "-".join([*wheel.name.split("-")[:2], "windows"])
    shutil.rmtree(work / "zip", ignore_errors=True)
    root = work / "zip" / name
    taken = _copy_python(python, root / "python")
    site_packages = root / "python/Lib/site-packages"
    install(site_packages, wheel)
    _prune(site_packages)
    licences.collect(root / "licences", python, taken, site_packages, work / "sources")
    _compile(root / "python/Lib", conda.python_for(conda.THIS_MACHINE, work))
    for program, arguments in _PROGRAMS.items():
        flags = ["-std=c11", "-Os", "-s", "-municode", "-Wall", "-Wextra", "-Werror", f'-DARGUMENTS="{arguments}"']
        command = [native.MINGW, *flags, str(_HERE / "launcher.c"), "-lshlwapi", "-o", str(root / f"{program}.exe")]
        subprocess.run(command, check=True)
    (root / "README.txt").write_text((_HERE / "README.txt").read_text(), newline="\r\n")
    return Path(shutil.make_archive(str(out / name), "zip", root.parent, name))


def install(target: Path, *wanted: str | Path) -> None:
    """pip would judge each requirement's markers by this machine, and uv judges them by Windows."""
    system = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", conda.PYTHON, "--only-binary", ":all:"]
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--link-mode", "copy", "--refresh-package"]
    subprocess.run([*command, "mavsec", *system, "--target", target, *wanted], check=True)


def _copy_python(prefix: Path, target: Path) -> set[str]:
    """Gives the names of the files that it took. Windows 10 has the C runtime, and finds DLLs beside the program."""
    taken = set()
    for pattern in (*_RUNTIME, *(f"Library/bin/{each}" for each in _LIBRARIES)):
        if not (found := list(prefix.glob(pattern))):
            sys.exit(f"conda-forge's Python no longer has {pattern}; correct tools/windows/bundle.py")
        for path in found:
            name = path.relative_to(prefix).as_posix()
            if path.is_file() and not name.startswith(_UNUSED) and "__pycache__" not in name:
                copy = target / name.removeprefix("Library/bin/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
                taken.add(name)
    # With this file Python ignores the registry, the environment, and any other Python on the laptop.
    (target / "python._pth").write_text("Lib\nDLLs\nLib\\site-packages\n")
    return taken


def _prune(site_packages: Path) -> None:
    """Scripts and records of the installation name folders of this machine."""
    for folder in ("bin", "Scripts", "Crypto/SelfTest"):
        shutil.rmtree(site_packages / folder, ignore_errors=True)
    dialects = [path for path in site_packages.glob("pymavlink/dialects/*/**/*.*") if path.stem not in _DIALECTS]
    for path in (*dialects, *site_packages.glob("*/direct_url.json"), *site_packages.glob("*/uv_cache.json")):
        path.unlink()


def _compile(library: Path, host: Path) -> None:
    """So that the first start is as quick as any. Unpacking changes the files' times, so a hash stands in for them."""
    options = ["-q", "-j0", "--invalidation-mode", "checked-hash", "-s", str(library.parent.parent)]
    subprocess.run([host / "bin/python", "-W", "ignore", "-m", "compileall", *options, library], check=True)
