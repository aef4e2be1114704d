import json
import zipfile
from pathlib import Path

import pytest

from mavsec.errors import MavsecError
from rfbench.cli import pack


def test_the_days_results_are_packed_and_no_key_beside_them(tmp_path, capsys):
    for name in ("tune/results.json", "notes.txt", "keys/air/node.key", "mavsec.toml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "doctor.json").touch()
    pack.command(tmp_path)
    with zipfile.ZipFile(tmp_path / "hardware-day.zip") as archive:
        assert archive.namelist() == ["about.json", "tune/results.json", "notes.txt"]
        assert "doctor.json" in json.loads(archive.read("about.json"))["missing"]
    assert "doctor.json" in capsys.readouterr().out


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(MavsecError, match="none of the day's results"):
        pack.command(tmp_path / "typo")


def test_the_guide_makes_each_file():
    guide = (Path(__file__).parents[3] / "docs/guide/first-hardware-day.md").read_text()
    assert [name for name in pack.STEPS if f"day/{name.removesuffix('/results.json')}" not in guide] == []
