"""The C extensions, compiled for another system."""

import runpy
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

MINGW = "x86_64-w64-mingw32-gcc"


def extensions(compiler: Sequence[str], link: Sequence[str], folder: Path, suffix: str) -> Iterator[Path]:
    """Builds what setup.py would, with its sources and flags. Gives each file's path within `folder`."""
    for script in sorted(Path("gateway/native").glob("build_*.py")):
        ffi = runpy.run_path(str(script))["ffi"]
        name, _, _, options = ffi._assigned_source
        built = folder / (name.replace(".", "/") + suffix)
        inputs = [script, *map(Path, options["sources"] + options["depends"])]
        if not built.exists() or built.stat().st_mtime < max(path.stat().st_mtime for path in inputs):
            built.parent.mkdir(parents=True, exist_ok=True)
            ffi.emit_c_code(glue := str(built.with_suffix(".c")))
            flags = [*options["extra_compile_args"], *(f"-I{each}" for each in options["include_dirs"])]
            flags += ["-DPy_LIMITED_API=0x030B0000", "-DNDEBUG", "-Wall", "-Werror", "-shared"]
            subprocess.run([*compiler, *flags, glue, *options["sources"], *link, "-o", built], check=True)
        yield built.relative_to(folder)
