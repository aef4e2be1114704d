"""Several runs of one experiment as one set of results."""

from collections.abc import Sequence
from pathlib import Path

from mavsec.errors import MavsecError
from rfbench.results.model import Results, Source, Table, key, load
from rfbench.results.statistics import show

MOST_RUNS = 8


def overlay(paths: Sequence[Path]) -> Results:
    """Each table gains the condition `run`, and each plot draws every run."""
    if len(paths) > MOST_RUNS:
        raise MavsecError(f"at most {MOST_RUNS} runs can be told apart in one plot, not {len(paths)}")
    folders = [
        path.resolve() if path.is_dir() or path.name != "results.json" else path.resolve().parent for path in paths
    ]
    distinct = len({folder.name for folder in folders}) == len(set(folders))
    runs = {f.name if distinct else str(path): load(path) for f, path in zip(folders, paths, strict=True)}
    first = next(iter(runs.values()))
    if len(runs) == 1:
        return first
    kinds = {run.experiment for run in runs.values()}
    if len(kinds) > 1 or first.experiment.startswith("compare"):
        raise MavsecError(f"these are runs of {' and '.join(sorted(kinds))}; give single runs of one experiment")
    merged = Results(experiment=f"compare: {first.experiment}", source=first.source, complete=True, progress=1.0)
    tables: dict[str, Table] = {}
    for name, run in runs.items():
        merged.source = _both(merged.source, run.source)
        merged.summary.append(
            f"{name}: {run.source}, mavsec {run.version}, seed {run.seed}{'' if run.complete else ', stopped early'}."
        )
        for table in run.tables:
            target = tables.setdefault(table.name, _with_runs(table))
            target.source = _both(target.source, table.source)
            target.rows += (row | {"run": name} for row in table.rows)
    for setting in dict.fromkeys(setting for run in runs.values() for setting in run.settings):
        values = {name: show(run.settings.get(setting)) for name, run in runs.items()}
        listed = "; ".join(f"{name}: {value}" for name, value in values.items())
        merged.settings[setting] = listed if len(set(values.values())) > 1 else first.settings.get(setting)
    merged.tables = list(tables.values())
    return merged


def _both(one: Source, other: Source) -> Source:
    return one if one == other else "mixed"


def _with_runs(table: Table) -> Table:
    plots = [plot.model_copy(update={"series": ["run", *plot.series]}) for plot in table.plots]
    return table.model_copy(update={"columns": [key("run", "Run"), *table.columns], "plots": plots, "rows": []})
