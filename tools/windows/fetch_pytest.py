"""`python -m tools.windows.fetch_pytest`: fetches pytest for Windows, into a folder that is no part of the zip."""

from pathlib import Path

from tools.windows import bundle

bundle.install(Path("build/windows/pytest"), "psutil", "pytest", "pytest-timeout")
