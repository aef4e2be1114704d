"""Repeats of one measurement, gathered into a mean and its interval."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from rfbench.results.model import Cell, Column, Table

_T_95 = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 8: 2.306, 9: 2.262}
_T_95 |= {11: 2.201, 14: 2.145, 19: 2.093, 29: 2.045, 60: 2.0}
"""Student's t by degrees of freedom. Between entries the next lower one holds, which errs on the wide side."""


class Estimate(NamedTuple):
    mean: float
    margin: float | None
    """Half the 95% confidence interval of the mean; None for a single value."""


class Group(NamedTuple):
    conditions: dict[str, Cell]
    figures: dict[str, Estimate | str]
    repeats: int


def estimate(values: Sequence[float]) -> Estimate:
    if len(values) < 2:
        return Estimate(values[0], None)
    t = _T_95[max(freedom for freedom in _T_95 if freedom < len(values))]
    count, centre = len(values), statistics.fmean(values)
    spread = math.dist(values, [centre] * count) if len(set(values)) > 1 else 0.0  # `stdev` is slow, in fractions
    return Estimate(centre, t * spread / math.sqrt(count * (count - 1)))


def percentile(values: Sequence[float], share: float) -> float | None:
    """By nearest rank."""
    return sorted(values)[max(math.ceil(share * len(values)) - 1, 0)] if values else None


def groups(table: Table) -> list[Group]:
    """In the order in which their conditions first appear."""
    names = [column.key for column in table.columns if column.condition]
    repeats: dict[tuple[Cell, ...], list[dict[str, Cell]]] = {}
    for row in table.rows:
        repeats.setdefault(tuple(row.get(name) for name in names), []).append(row)
    return [Group(dict(zip(names, at, strict=True)), _figures(table, rows), len(rows)) for at, rows in repeats.items()]


def _figures(table: Table, rows: list[dict[str, Cell]]) -> dict[str, Estimate | str]:
    figures: dict[str, Estimate | str] = {}
    for column in table.columns:
        if not column.condition and (cells := [cell for row in rows if (cell := row.get(column.key)) is not None]):
            numbers = [cell for cell in cells if not isinstance(cell, str)]
            texts = map(str, cells)
            figures[column.key] = estimate(numbers) if len(numbers) == len(cells) else "; ".join(dict.fromkeys(texts))
    return figures


def mean(table: Table, name: str, **conditions: Cell) -> float | None:
    """Of one figure, over the rows that meet the conditions."""
    cells = [row.get(name) for row in table.rows if conditions.items() <= row.items()]
    numbers = [cell for cell in cells if isinstance(cell, int | float)]
    return statistics.fmean(numbers) if numbers else None


def show(cell: Cell) -> str:
    return "" if cell is None else f"{cell:g}" if isinstance(cell, float) else str(cell)


def cell_text(group: Group, column: Column) -> str:
    """`12.5 ± 0.3`, without the margin where it rounds to nothing."""
    if column.condition:
        return show(group.conditions[column.key])
    value = group.figures.get(column.key, "")
    if isinstance(value, str):
        return value
    text = f"{value.mean:z,.{column.digits}f}"
    return f"{text} ± {value.margin:,.{column.digits}f}" if round(value.margin or 0, column.digits) else text
