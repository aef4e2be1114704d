"""Writing `results.json`, `results.csv` and `report.html`."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

from mavsec.files import PUBLIC, explained, write_atomic
from rfbench.results.model import Cell, Results
from rfbench.results.statistics import cell_text, groups, show


def save_json(results: Results, folder: Path) -> None:
    _write(folder / "results.json", results.model_dump_json(indent=1) + "\n")


def save(results: Results, folder: Path, report: Callable[..., str]) -> None:
    save_json(results, folder)
    _write(folder / "results.csv", _csv(results))
    _write(folder / "report.html", report(results=results))


def _write(path: Path, text: str) -> None:
    with explained("write", path):
        write_atomic(path, text.encode(), mode=PUBLIC)


def _csv(results: Results) -> str:
    """Every repeat of every table; the first column says which table."""
    names = dict.fromkeys(column.key for table in results.tables for column in table.columns)
    rows: list[list[Cell]] = [["table", "source", "repeat", *names]]
    for table in results.tables:
        rows += ([table.name, table.source, row.get("repeat", 0), *map(row.get, names)] for row in table.rows)
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if risky else cell


def reporter() -> Callable[..., str]:
    """What makes the page of its `results`. It is slow to get ready, which need not hold up the first trials."""
    import jinja2

    from rfbench.results.plots import draw

    pages = jinja2.Environment(loader=jinja2.PackageLoader("rfbench", "results"), autoescape=True, trim_blocks=True)
    helpers = {"draw": draw, "groups": groups, "cell_text": cell_text, "show": show}
    return pages.get_template("report.html", globals=helpers).render
