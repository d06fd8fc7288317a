"""A recorded sweep: `PAIR.csv` has a row for each configuration, and `PAIR.curves.csv` one for each checkpoint."""

import csv
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from statistics import fmean, median

NEAR = 0.5
"""A run within this much BLEU of the best counts as found."""


@dataclass(frozen=True)
class Run:
    values: tuple
    bleu: float
    losses: list[float]
    """At each checkpoint, the lowest log perplexity so far."""
    bleus: list[float]
    """Likewise the highest BLEU; empty if the curves have none."""

    @property
    def length(self) -> int:
        return len(self.losses)


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    runs: list[Run]
    left_out: int
    """Rows with no curve or no score. They count as holes in the grid, for every method."""

    @cached_property
    def choices(self) -> list[list]:
        return [sorted(set(column)) for column in zip(*(run.values for run in self.runs), strict=True)]

    @cached_property
    def usual_length(self) -> int:
        """The median run stands for the budget that a user would have set."""
        return round(median(run.length for run in self.runs))

    @cached_property
    def unit(self) -> float:
        return fmean(run.length for run in self.runs)

    @cached_property
    def goal(self) -> float:
        return max(run.bleu for run in self.runs) - NEAR - 1e-9


def find_tables(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*.csv")) if not path.name.endswith(".curves.csv")]


def read_table(path: Path, name: str) -> Table:
    """Raises `ValueError` if it is not in the layout, or has under two runs with curves."""
    rows, curves = _rows(path), defaultdict(list)
    header = list(rows[0]) if rows else []
    if not {"config_id", "dev_bleu"} <= set(header) or not (beside := path.with_suffix(".curves.csv")).exists():
        raise ValueError("needs the columns config_id and dev_bleu, and a .curves.csv beside it")
    for point in sorted(_rows(beside), key=lambda point: float(point["checkpoint"])):
        curves[point["config_id"]].append(point)
    usable = [row for row in rows if curves[row["config_id"]] and math.isfinite(_number(row["dev_bleu"]))]
    if len(usable) < 2:
        raise ValueError("has under two runs with a curve")
    columns = {}
    for column in header[header.index("config_id") + 1 : header.index("dev_bleu")]:
        texts = [row[column] for row in usable]
        columns[column] = texts if any(math.isnan(_number(text)) for text in texts) else list(map(float, texts))
    # Runs that the columns do not tell apart must still each be within reach.
    met, columns["repeat"] = Counter(), []
    for values in zip(*list(columns.values())[:-1], strict=True):
        met[values] += 1
        columns["repeat"].append(str(met[values]))
    columns = {column: values for column, values in columns.items() if len(set(values)) > 1}
    has_bleu = any(_number(point.get("dev_bleu")) > 0 for curve in curves.values() for point in curve)
    runs = [
        _run(values, row, curves[row["config_id"]], has_bleu)
        for row, values in zip(usable, zip(*columns.values(), strict=True), strict=True)
    ]
    return Table(name, list(columns), runs, len(rows) - len(runs))


def _run(values: tuple, row: dict, curve: list[dict], has_bleu: bool) -> Run:
    losses = [math.log(each) if (each := _number(point.get("dev_ppl"))) > 0 else math.inf for point in curve]
    bleus = [each if (each := _number(point.get("dev_bleu"))) > 0 else 0.0 for point in curve] if has_bleu else []
    return Run(values, float(row["dev_bleu"]), list(accumulate(losses, min)), list(accumulate(bleus, max)))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return math.nan
