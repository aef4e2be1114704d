"""Builds the radio simulator's clock and serial lines as the extension rfbench.sim._native.

setup.py takes `ffi` from here.
"""

from pathlib import Path

from cffi import FFI

HERE = Path("gateway/native/sim")
API = "void sim_add_types(void);"

ffi = FFI()
ffi.cdef(API)
ffi.set_source(
    "rfbench.sim._native",
    API,
    sources=[str(path) for path in sorted(HERE.glob("*.c"))],
    depends=[str(HERE / "sim.h")],
    include_dirs=[],
    extra_compile_args=["-std=c11", "-O2", "-ffp-contract=off", "-fvisibility=hidden"],
)
