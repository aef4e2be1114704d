"""`python -m tools.windows.macos`: compiles and links the C extensions for both kinds of Mac. It cannot run them."""

import sys
from pathlib import Path

from tools.windows import conda, native

WORK = Path("build/windows")

for platform, target in (("osx-arm64", "aarch64-macos.11.0"), ("osx-64", "x86_64-macos.11.0")):
    headers = conda.headers_for(platform, WORK)
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", target, f"-I{headers}"]
    for module in native.extensions(compiler, ["-undefined", "dynamic_lookup"], WORK / target, ".abi3.so"):
        print(WORK / target / module)
