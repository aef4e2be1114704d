import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIGURES = "docs/reference/figures.md"
OTHER = "\n## Other\n\n`make bench-one-more` gives:\n\nits own\n"
BEFORE = "## One\nThe method.\n\n`make bench-one LOG=old.tlog` gives:\n\nold\n" + OTHER
PRINTS = "print('| Log | Ratio |\\n| 1 | 0.5 |\\n..  [100%]\\nRead /home/me/a.tlog at 3 B/s / 4 B/s')"
AFTER = """## One
The method.

`make bench-one LOGS="a.tlog b.tlog" COUNT=3` gives:

| Log | Ratio |
|---|---|
| 1 | 0.5 |

```text
Read a.tlog at 3 B/s / 4 B/s
{}```
"""


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("", AFTER.format("") + OTHER),
        ("exit('falls short: memory')", AFTER.format("falls short: memory\n") + OTHER),
        ("exit('the link did not come up')", BEFORE),
        ("1 / 0", BEFORE),
    ],
)
def test_a_benchmark_that_finishes_rewrites_its_own_section(tmp_path, ending, expected):
    (page := tmp_path / FIGURES).parent.mkdir(parents=True)
    page.write_text(BEFORE)
    (tmp_path / "one.py").write_text(f"{PRINTS}\n{ending}")
    (tmp_path / "Makefile").write_text(f"bench-one:\n\t{sys.executable} {ROOT}/tools/figures.py $@ $(PYTHON) one.py")
    (tmp_path / "python.mk").write_text(f"PYTHON = {sys.executable}")
    command = ["make", "-s", "-f", "python.mk", "-f", "Makefile", "LOGS=/home/me/a.tlog ../logs/b.tlog", "COUNT=3"]
    result = subprocess.run(command, cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}, capture_output=True)
    assert (page.read_text(), bool(result.returncode)) == (expected, bool(ending))


def test_tables_that_follow_each_other_stay_apart():
    markdown = runpy.run_path(str(ROOT / "tools/figures.py"))["markdown"]
    tables = "| A |\n|---|\n| a |\n\n| B | C |\n|---|---|\n| b | c |"
    assert markdown(tables.splitlines()) == tables


def test_each_section_has_a_target_that_writes_it():
    rules = re.findall(r"^([\w-]+):.*\n((?:\t.*\n)+)", "".join(map(Path.read_text, ROOT.glob("mk/*"))), re.MULTILINE)
    sections = re.findall(r"^`make ([\w-]+).*` gives:$", (ROOT / FIGURES).read_text(), re.MULTILINE)
    assert sorted(sections) == sorted(target for target, recipe in rules if "$(RECORD)" in recipe)
