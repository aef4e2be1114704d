"""The content of `results.json`. It describes its own tables and plots, so a report needs nothing else."""

from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from mavsec.errors import MavsecError
from mavsec.files import read_limited

LARGEST_FILE = 64 << 20

Cell = int | float | str | None
Source = Literal["simulated", "measured", "published", "mixed"]


def printable(text: str) -> str:
    """Outside text without what a terminal would obey, or a file could not hold."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


class _Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Column(_Model):
    key: str
    label: str
    condition: bool = False
    """Rows that agree in every such column are repeats of one measurement."""
    digits: int = Field(default=0, ge=0, le=9)


def key(name: str, label: str) -> Column:
    return Column(key=name, label=label, condition=True)


def figure(name: str, label: str, digits: int = 0) -> Column:
    return Column(key=name, label=label, digits=digits)


class Plot(_Model):
    """One panel for each of `y` and each value of `facet`, and in it one line or bar for each value of `series`."""

    title: str
    x: str
    y: list[str] = Field(min_length=1)
    series: list[str] = []
    facet: list[str] = []
    kind: Literal["line", "bar"] = "line"
    logarithmic: list[str] = []
    most_bars: int = Field(default=16, ge=1)


class Table(_Model):
    name: str
    title: str
    source: Source
    method: str = ""
    columns: list[Column]
    plots: list[Plot] = []
    headline: bool = True
    """Short enough to show in the terminal, and unfolded in the report."""
    rows: list[dict[str, Cell]] = []

    @model_validator(mode="after")
    def _plots_name_columns(self) -> Self:
        conditions = {column.key for column in self.columns if column.condition}
        figures = {column.key for column in self.columns} - conditions
        for plot in self.plots:
            if not ({plot.x, *plot.series, *plot.facet} <= conditions and set(plot.y) <= figures):
                raise ValueError(f"the plot {plot.title!r} names a column that its table lacks")
        return self

    def add(self, **cells: Cell) -> None:
        self.rows.append({k: float(f"{v:.6g}") if isinstance(v, float) else v for k, v in cells.items()})

    def label(self, name: str) -> str:
        return next(column.label for column in self.columns if column.key == name)


class Results(_Model):
    format: Literal[1] = 1
    experiment: str
    version: str = Field(default_factory=lambda: version("mavsec"))
    source: Source
    seed: int | None = None
    settings: dict[str, Cell] = {}
    complete: bool = False
    progress: float = 0.0
    summary: list[str] = []
    configuration: str | None = None
    """TOML to paste into a gateway's configuration."""
    tables: list[Table] = []

    def __getitem__(self, name: str) -> Table:
        return {table.name: table for table in self.tables}[name]


def load(path: Path) -> Results:
    """From a run's folder, or from its `results.json`."""
    path = path / "results.json" if path.is_dir() else path
    try:
        return Results.model_validate_json(read_limited(path, LARGEST_FILE).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise MavsecError(f"{path} is not UTF-8 text; give a folder that rf-bench wrote") from error
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format",):
            raise MavsecError(f"{path} is of a newer format; update mavsec to read it") from error
        where = ".".join(map(str, fault["loc"])) or "the file"
        raise MavsecError(f"{path} is not a result of rf-bench ({where}: {fault['msg']})") from error
