"""Scores a sweep's saved translations with the user's own metrics. It trains nothing, and writes nothing."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from semnmt_core import InputError
from sweeps.metric import Metric, MetricLike
from sweeps.planner.ranking import ranked
from sweeps.results import Results, Trial, read_results

_TRIAL = ["trial", "arm", "group", "phase", "seed", "state", "split"]
_ARM = ["arm", "group", "phase", "split", "trials"]


class Rescored(NamedTuple):
    trials: pd.DataFrame
    """A row for each trial and each split that it translated, with a column for each score."""
    arms: pd.DataFrame
    """A row for each arm and split: each score's mean over the confirmation seeds, and its deviation as `NAME_sd`."""


def rescore(folder: str | PathLike[str], metric: MetricLike, *more: MetricLike) -> Rescored:
    """Each metric is `function(hypotheses, references)`, or its name, and returns a number or a dict of numbers.

    Both arguments have a line for each sentence. A function that has a parameter `sources` gets the source lines, and
    one that has `all_references` gets a list of lines for each reference.
    """
    results = read_results(Path(folder))
    metrics = [Metric(each) for each in (metric, *more)]
    rows = [_row(results, trial, split, metrics) for trial in results.trials for split in trial.scores]
    if not rows:
        raise InputError("no trial has saved its translations yet", results.folder)
    trials = pd.DataFrame(rows)
    unused = [] if results.compare_by else ["group"]
    return Rescored(trials.drop(columns=unused), _arms(results, trials).drop(columns=unused))


def _row(results: Results, trial: Trial, name: str, metrics: Sequence[Metric]) -> dict[str, Any]:
    split, what = results.splits[name], f"the {name} translations of trial {trial.number}"
    try:
        hypotheses = trial.hypotheses(name)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{what} cannot be read: {error}", results.folder) from None
    if len(hypotheses) != len(split.sources):
        raise InputError(f"{what} have {len(hypotheses):,} lines, not {len(split.sources):,}", trial.folder)
    cells = trial.number, trial.arm, trial.group, trial.phase, trial.seed, trial.state, name
    row: dict[str, Any] = dict(zip(_TRIAL, cells, strict=True))
    for metric in metrics:
        scores = metric(hypotheses, split, what)
        if taken := scores.keys() & {*row, *_ARM}:
            raise InputError(f"the metric {metric.name} gives a score called {min(taken)}, which is a column already")
        row |= scores
    return row


def _arms(results: Results, trials: pd.DataFrame) -> pd.DataFrame:
    """The trials that the verdict rests on. An arm that has none is shown by the trial that leads its search."""
    rows = []
    for group in results.groups:
        for arm in results.arms:
            searched = (t for t in results.trials if (t.arm, t.group, t.phase) == (arm.name, group, "search"))
            confirmed = [trial for trial in results.confirmed.get((arm.name, group), ()) if trial.scores]
            chosen = confirmed or ranked((trial for trial in searched if not trial.partial), results.objective)[:1]
            for split, own in trials[trials["trial"].isin([t.number for t in chosen])].groupby("split", sort=False):
                row = dict(zip(_ARM, (arm.name, group, chosen[0].phase, split, len(own)), strict=True))
                for name, scores in own.drop(columns=_TRIAL).items():
                    row |= {name: scores.mean(skipna=False), f"{name}_sd": scores.std(skipna=False)}
                rows.append(row)
    return pd.DataFrame(rows)
