"""`make test-windows` runs the files named wine_*.py on Linux, and they run the zip under Wine."""

import shlex
import tempfile
from pathlib import Path

import pytest

from tools.windows.wine import running


@pytest.fixture(scope="session")
def wine():
    with running() as wine:
        yield wine


@pytest.fixture
def folder(wine):
    with tempfile.TemporaryDirectory(prefix="Flüge ", dir=wine.folder.parent) as name:
        yield Path(name)


@pytest.fixture
def typed(wine, folder):
    """Runs a command line in `folder`, and gives all that it printed."""

    def typed(line, status=0):
        program, *arguments = shlex.split(line)
        done = wine.run(f"{program}.exe", *arguments, cwd=folder)
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    return typed
