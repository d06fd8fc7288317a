"""What the search trials say about each setting."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from sweeps.planner.probes import probe_points
from sweeps.planner.ranking import LOSS
from sweeps.report.table import Column, Table
from sweeps.report.tables import COUNT, SCORE, describe, table, value_text
from sweeps.results import Arm, Results, Trial
from sweeps.tables import LABELS
from sweeps.verdict.systems import dev_bleu, searched

FEWEST_TRIALS = 4
_BEST = ("bleu", "meteor", "ter")
_SUMMARY = [
    Column("Trials", COUNT),
    Column("Partly trained", COUNT),
    Column("Mean BLEU", SCORE),
    *(Column(f"Best trial's {LABELS[metric]}", SCORE) for metric in _BEST),
]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def settings_table(results: Results) -> Table:
    """Dev scores for each value of each setting that is not continuous."""
    rows = [
        [group, arm.name, key, value_text(alike[0].values[key]), *_summary(alike)]
        for group, arm, trials in _searches(results)
        for key in _keys(results, arm)
        for alike in _by_values(trials, [key])
        if not isinstance(alike[0].values[key], float)
    ]
    columns = [Column("Arm"), Column("Setting"), Column("Value"), *_SUMMARY]
    return table(results, "Dev scores of the fully trained trials by setting. Other settings vary too.", columns, rows)


def variants_table(results: Results) -> Table:
    """Dev scores for each combination of an arm's own choices, such as aggregator and direction."""
    rows = []
    for group, arm, trials in _searches(results):
        choices = [key for key in _keys(results, arm) if any(isinstance(one.values.get(key), str) for one in trials)]
        choices = [key for key in choices if key not in results.arms[0].searched] or choices
        for alike in _by_values(trials, choices) if choices else ():
            values = {key: alike[0].values[key] for key in choices if key in alike[0].values}
            rows.append([group, arm.name, describe(values), *_summary(alike)])
    columns = [Column("Arm"), Column("Variant"), *_SUMMARY]
    return table(results, "Dev scores of the fully trained trials for each of an arm's variants.", columns, rows)


def importance_table(results: Results) -> Table:
    rows = []
    for group, arm, trials in _searches(results):
        found: list[list[Any]] = []
        for key in _keys(results, arm):
            having = [trial for trial in trials if key in trial.values]
            full = [(trial.values[key], dev_bleu(trial)) for trial in having if not trial.partial]
            early = [(t.values[key], points[-1].metrics[LOSS]) for t in having if (points := probe_points(t))]
            shares = [importance(*zip(*pairs, strict=True)) if pairs else None for pairs in (full, early)]
            found.append([group, arm.name, key, len(full), *shares])
        rows += sorted(found, key=lambda row: [1 if share is None else -share for share in row[-2:]])
    caption = (
        "The share of the variance in dev BLEU that each setting explains by itself, less what chance would explain."
        " It is rough below about 20 fully trained trials, and missing where too few share a value."
    )
    columns = [Column("Arm"), Column("Setting"), Column("Trials", COUNT), Column("Importance", "{:.0%}".format)]
    if not any(trial.partial for trial in results.trials):
        return table(results, caption, columns, [row[:-1] for row in rows])
    caption += " The last column is the same for the dev loss of all trials, after a tenth of their training."
    return table(results, caption, [*columns, Column("Early in training", "{:.0%}".format)], rows)


def importance(values: Sequence[Any], scores: Sequence[float]) -> float | None:
    """Kelley's epsilon squared of a one-way analysis of variance. Numbers are cut into about √n ranges."""
    count = len(values)
    if count < FEWEST_TRIALS or np.ptp(scores) == 0:
        return None
    labels: Any = [str(value) for value in values]
    ranges = int(count**0.5)
    if all(map(is_number, values)) and len(set(values)) > ranges:
        labels = np.searchsorted(np.quantile(values, np.arange(1, ranges) / ranges), values)
    _, level, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < count - 1:
        return None
    residuals = np.asarray(scores) - (np.bincount(level, scores) / sizes)[level]
    return max(0.0, float(1 - np.square(residuals).sum() / (count - len(sizes)) / np.var(scores, ddof=1)))


def _searches(results: Results) -> Iterator[tuple[str | None, Arm, list[Trial]]]:
    for group in results.groups:
        for arm in results.arms:
            if trials := searched(results, arm.name, group):
                yield group, arm, trials


def _keys(results: Results, arm: Arm) -> list[str]:
    return [key for key in arm.searched if key != results.compare_by]


def _by_values(trials: Sequence[Trial], keys: Sequence[str]) -> list[list[Trial]]:
    """The trials that have any of `keys`, gathered by their values and in order of them."""
    gathered: dict[tuple, list[Trial]] = {}
    for trial in trials:
        if any(key in trial.values for key in keys):
            values = map(trial.values.get, keys)
            order = tuple((value, "") if is_number(value) else (0, str(value)) for value in values)
            gathered.setdefault(order, []).append(trial)
    return [gathered[order] for order in sorted(gathered)]


def _summary(trials: Sequence[Trial]) -> list[float | None]:
    full = [trial for trial in trials if not trial.partial]
    best = max(full, key=dev_bleu).scores["dev"] if full else {}
    return [len(trials), len(trials) - len(full), fmean(map(dev_bleu, full)) if full else None, *map(best.get, _BEST)]
