"""Imports every module and runs every command, in a Python that has only what the image has."""

import importlib
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

OTHER_SYSTEMS = {"mavsec.system.windows"}


def import_all(name: str) -> int:
    if name in OTHER_SYSTEMS:
        return 0
    module = importlib.import_module(name)
    inside = pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}.")
    return 1 + sum(import_all(each.name) for each in inside if not each.name.endswith(".__main__"))


def run(program: str, *arguments: str, status: int = 0) -> None:
    done = subprocess.run([Path(sys.executable).with_name(program), *arguments], capture_output=True, text=True)
    if done.returncode != status or "Traceback" in done.stderr:
        sys.exit(f"`{program} {' '.join(arguments)}` ended with {done.returncode}:\n{done.stderr}")


def main() -> None:
    modules = import_all("mavsec") + import_all("rfbench")
    from typer.testing import CliRunner

    from mavsec.cli.frame import build
    from mavsec.cli.help import command_of, walk
    from mavsec.web.routes import manual

    if "index.md" not in manual.files():
        sys.exit("the manual is not in the package")
    application = build()
    every = [context.command_path.split()[1:] for context in walk(command_of(application), "mavsec")]
    for words in every:
        if CliRunner().invoke(application, [*words, "--help"], catch_exceptions=False).exit_code:
            sys.exit(f"`mavsec {' '.join(words)} --help` failed")
    for program in ("mavsec", "rf-bench"):
        run(program, "--help")
        run(program, "--no-such-option", status=2)
    for service in ("mavsec.appliance", "mavsec.web"):
        run("python", "-I", "-m", service, "--help")
    with tempfile.TemporaryDirectory() as folder:
        run("mavsec", "pair", f"{folder}/keys")
    print(f"imported {modules} modules, and ran {len(every)} commands' help")


main()
