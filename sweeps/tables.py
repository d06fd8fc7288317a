"""Trials as rows: `trials.csv`, and the leaderboard."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from sweeps.planner.ranking import ranked, score
from sweeps.results import Results

METRICS = {"bleu": "BLEU", "chrf": "chrF", "meteor": "METEOR", "ter": "TER"}
"""The scores that every trial has."""
LABELS = {
    "bleu": "BLEU",
    "tokenised_bleu": "Tokenised BLEU",
    "morpheme_bleu": "Morpheme BLEU",
    **METRICS,
    "unknown": "Unknown words %",
}
SYNTHETIC = "The corpus is synthetic: these scores show that the sweep works, and say nothing about real text."
_LEADERS = 20


def metrics_of(results: Results) -> list[str]:
    """The scores that every trial has, and those that any of these has."""
    found = {metric for trial in results.trials for scores in trial.scores.values() for metric in scores}
    return [metric for metric in LABELS if metric in METRICS or metric in found]


def trial_rows(results: Results) -> Iterator[list[Any]]:
    """The header, then a row for each trial."""
    keys = list(dict.fromkeys(key for arm in results.arms for key in arm.searched))
    tests = sorted({split for trial in results.trials for split in trial.scores} - {"dev"})
    scores = [(split, metric) for split in ["dev", *tests] for metric in metrics_of(results)]
    header = ["trial", "arm", "phase", "seed", "state", "updates", *(f"{split}_{metric}" for split, metric in scores)]
    yield [*header, *keys, "parameters", "seconds", "synthetic", "partly_trained"]
    for trial in results.trials:
        row = [trial.number, trial.arm, trial.phase, trial.seed, trial.state, trial.updates]
        row += [trial.scores.get(split, {}).get(metric) for split, metric in scores]
        row += [*map(trial.values.get, keys), trial.parameters, round(trial.seconds, 1), results.synthetic]
        yield [*row, trial.partial]


def trials_csv(results: Results) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in trial_rows(results))
    return text.getvalue().encode()


def inert(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def describe(values: Mapping[str, Any]) -> str:
    """Searched values on one line, without the section names `model` and `train`."""
    return " ".join(f"{key.removeprefix('model.').removeprefix('train.')}={as_text(v)}" for key, v in values.items())


def dev_scores(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{label} {scores[metric]:.1f}" for metric, label in METRICS.items())


def plain_table(*columns: str) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def leaderboard(results: Results) -> Table:
    """The best trials by their final dev scores, with those that are partly trained below the rest."""
    own = [] if results.objective in METRICS else [results.objective]
    table = plain_table("trial", "arm", "phase", "state", *own, *METRICS.values(), "searched")
    order = ranked(results.trials, results.objective)
    for trial in order[:_LEADERS]:
        scores = [f"{score(trial, metric):.4g}" for metric in own]
        scores += [f"{score(trial, metric):.1f}" for metric in METRICS]
        table.add_row(
            *map(Text, (str(trial.number), trial.arm, trial.phase, trial.standing, *scores, describe(trial.values)))
        )
    for column in table.columns[:-1]:
        column.no_wrap = True
    for column in (table.columns[0], *table.columns[4:-1]):
        column.justify = "right"
    table.columns[-1].overflow = "fold"
    more = f", the best {_LEADERS} of {len(order)} trials" if len(order) > _LEADERS else ""
    table.title = Text(f"Dev scores{' (synthetic corpus)' if results.synthetic else ''}{more}", justify="left")
    if any(trial.partial for trial in order[:_LEADERS]):
        table.caption = Text("A trial that is paused or stopped is partly trained, and cannot win.", justify="left")
    return table
