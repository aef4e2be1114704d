"""Builds the parser, the codec and the link of core/ as the extension mavsec._engine.

setup.py takes `ffi` from here. Run from the repository's root, this file rebuilds the extension in place, and compiles
only what has changed.
"""

import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

from cffi import FFI

CORE, HERE = Path("core"), Path("gateway/native")
PARTS = "mavlink", "codec", "link", "radio"
HEADERS = [path for part in PARTS if (path := CORE / "include" / f"mavsec_{part}.h").exists()]
SOURCES = [path for folder in (*PARTS, "src") for path in sorted(CORE.glob(f"{folder}/*.c"))]
HEADERS.append(HERE / "tray.h")
SOURCES.append(HERE / "tray.c")
INCLUDED = [CORE / "include", CORE / "src", HERE]
FLAGS = ["-std=c11", "-O3", "-fno-math-errno", "-ffp-contract=off", "-fvisibility=hidden"]
_DIRECTIVE = re.compile(r"^#(?!define \w+ +-?(0x[0-9A-Fa-f]+|\d+)[uU]? *(/\*.*)?$)(.*\\\n)*.*", re.MULTILINE)
"""Any but the definition of an integer, which is all that cffi reads."""

ffi = FFI()
for header in HEADERS:
    ffi.cdef(_DIRECTIVE.sub("", header.read_text()))
ffi.cdef("""
extern "Python" {
    void _link_write(void *, const uint8_t *, size_t, uint32_t);
    void _link_spill(void *);
    void _link_message(void *, const uint8_t *, size_t);
    void _link_event(void *, const mavsec_event *);
    void _link_work(void *, mavsec_job *);
    mavsec_time _link_request(void *, mavsec_time, bool);
}""")
ffi.set_source(
    "mavsec._engine",
    "\n".join(f'#include "{header.name}"' for header in HEADERS),
    sources=[str(path) for path in SOURCES],
    depends=[str(path) for path in (*sorted(CORE.glob("*/*.h")), *sorted(CORE.glob("*/*.inc")), HERE / "tray.h")],
    include_dirs=[str(folder) for folder in INCLUDED],
    extra_compile_args=FLAGS,
)


def _rebuild(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    ffi.emit_c_code(str(glue := folder / "glue.c"))
    objects = {folder / f"{source.parent.name}-{source.stem}.o": source for source in [*SOURCES, glue]}
    flags = shlex.join(
        [*FLAGS, "-fPIC", "-MMD", "-MP", *(f"-I{x}" for x in [*INCLUDED, sysconfig.get_path("include")])]
    )
    built = folder / "_engine.abi3.so"
    rules = [f"{built}: {' '.join(map(str, objects))}\n\t{sysconfig.get_config_var('LDSHARED')} $^ -o $@"]
    rules += [f"{target}: {source}\n\t$(CC) {flags} -c $< -o $@" for target, source in objects.items()]
    rules.append(f"-include {folder}/*.d\n")
    subprocess.run(["make", "--silent", "--file", "-"], input="\n".join(rules), text=True, check=True)
    # A rename, so that a running process keeps the library that it has mapped.
    built.replace(Path("gateway/mavsec") / built.name)


if __name__ == "__main__":
    _rebuild(Path("build/engine"))
