"""Runs a benchmark for its make target, and puts what it prints into that target's section of the page of figures.

A benchmark that misses a limit ends with a line that begins "falls short", and is recorded with it. Any other
failure leaves the page as it was.
"""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path("docs/reference/figures.md")


def command(target: str, makeflags: str) -> str:
    """As it was typed. Make lists its command line's variables after `--`, the last one first."""
    given = re.findall(r"(\w+)=((?:\\.|\S)*)", f" {makeflags}".partition(" -- ")[2])
    typed = [f'{name}="{value}"' if " " in value else f"{name}={value}" for name, value in reversed(given)]
    return " ".join(["make", target, *typed]).replace("\\ ", " ")


def markdown(lines: list[str]) -> str:
    """Rows between bars become a table, and the rest stays as it was printed. Rules and progress dots go."""
    blocks = []
    for is_table, group in itertools.groupby(lines, _is_row):
        if not (kept := [line for line in group if re.search(r"[a-zA-Z]|\d.*\|", line)]):
            continue
        first, *rest = kept
        rule = "|---" * (first.count("|") - 1) + "|"
        blocks.append("\n".join([first, rule, *rest] if is_table else ["```text", first, *rest, "```"]))
    return "\n\n".join(blocks)


def _is_row(line: str) -> bool:
    return line.startswith("|")


def main() -> None:
    target, *benchmark = sys.argv[1:]
    section = re.compile(rf"^`make {target}( .*)?` gives:\n(?!#)(?s:.*?)(?=\n#|\Z)", re.MULTILINE)
    if not section.search(PAGE.read_text("utf-8")):
        sys.exit(f"{PAGE} has no line that says: `make {target}` gives:")
    lines, environment = [], os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        benchmark, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", env=environment
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            lines.append(line.rstrip())
    if lines and (process.returncode == 0 or lines[-1].startswith("falls short")):
        text = f"`{command(target, os.environ.get('MAKEFLAGS', ''))}` gives:\n\n{markdown(lines)}\n"
        text = re.sub(r"(?<![^\s\"=])(?:~|\.+)?/[^\s\"]*/", "", text)  # a file's folder is this machine's affair
        PAGE.write_text(section.sub(lambda _: text, PAGE.read_text("utf-8")), "utf-8")
    sys.exit(process.returncode)


if __name__ == "__main__":
    main()
