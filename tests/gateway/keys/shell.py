import os
import shlex
from pathlib import Path

import pytest

from mavsec.cli import main


class Shell:
    """Runs `mavsec` in the current folder."""

    def __init__(self, capsys):
        self.capsys = capsys
        self.warnings = ""

    def run(self, line):
        with pytest.raises(SystemExit) as end:
            main(shlex.split(line))
        return end.value.code, *self.capsys.readouterr()

    def __call__(self, line):
        code, out, self.warnings = self.run(line)
        assert code == 0, self.warnings
        return out

    def refuses(self, line):
        """The one line that it fails with, having changed no file."""
        before = snapshot()
        code, _, error = self.run(line)
        assert (code, error.count("\n")) == (1, 1), error
        assert snapshot() == before
        return error.replace(os.sep, "/")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def mavsec(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
