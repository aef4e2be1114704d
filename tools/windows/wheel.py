"""The wheel for Windows, which serves every Python from 3.11."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.windows import native

TAG = "cp311-abi3-win_amd64"


def build(python: Path, work: Path, out: Path) -> Path:
    compiled = work / "native"
    compiler = [native.MINGW, f"-I{python}/include", "-s", "-static-libgcc"]
    modules = list(native.extensions(compiler, [str(python / "python3.dll")], compiled, ".pyd"))
    with tempfile.TemporaryDirectory(dir=work) as name:
        scratch = Path(name)
        _module("wheel", "unpack", "--dest", scratch / "unpacked", _pure_wheel(scratch))
        [root] = (scratch / "unpacked").iterdir()
        for module in modules:
            shutil.copy(compiled / module, root / module)
        [description] = root.glob("*.dist-info/WHEEL")
        text = description.read_text().replace("py3-none-any", TAG)
        description.write_text(text.replace("Root-Is-Purelib: true", "Root-Is-Purelib: false"))
        _module("wheel", "pack", "--dest-dir", out, root)
        return out / f"{root.name}-{TAG}.whl"


def _pure_wheel(scratch: Path) -> Path:
    """Without setup.py, setuptools packs all but the C."""
    source = scratch / "source"
    for package in ("gateway/mavsec", "rf-tools/rfbench"):
        shutil.copytree(package, source / package, ignore=shutil.ignore_patterns("__pycache__", "*.so"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(name, source)
    _module("build", "--quiet", "--wheel", "--no-isolation", "--outdir", scratch, source)
    return next(scratch.glob("*.whl"))


def _module(name: str, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-P", "-m", name, *arguments], check=True, stdout=subprocess.DEVNULL)
