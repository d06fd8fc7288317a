"""The report's charts. Each function gives those of one group, and leaves out any that would be empty."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from semnmt_core import corpus_bleu, count_words
from sweeps.report.chart import Chart, Dot, Series
from sweeps.report.search import is_number
from sweeps.report.tables import describe, value_text
from sweeps.results import Results, Trial
from sweeps.verdict.evidence import Evidence
from sweeps.verdict.systems import dev_bleu, searched

MOST_POINTS = 60
LENGTH_RANGES = 5


def learning_curves(evidence: Evidence, group: str | None) -> Iterator[Chart]:
    results = evidence.results
    colours = {arm.name: colour for colour, arm in enumerate(results.arms)}
    search = [trial for trial in results.trials if (trial.phase, trial.group) == ("search", group)]
    confirm = [trial for arm in results.arms for trial in results.confirmed.get((arm.name, group), ())]
    for title, trials, metric, label in (
        ("Search trials", search, "dev_bleu", "dev BLEU, greedy"),
        ("Confirmation seeds", confirm, "dev_bleu", "dev BLEU, greedy"),
        (
            "Confirmation loss" if confirm else "Search loss",
            confirm or search,
            "dev_loss_per_char",
            "dev loss a character",
        ),
    ):
        series = []
        for trial in trials:
            dots = [Dot(point.updates, point.metrics.get(metric, math.nan), _tip(trial)) for point in trial.evaluations]
            if dots := [dot for dot in dots if math.isfinite(dot.y)]:
                line = [*dots[: -1 : math.ceil(len(dots) / MOST_POINTS)], dots[-1]]
                end = dots[-1]._replace(hollow=trial.state != "complete")
                series.append(Series(colours[trial.arm], [end], line, faint=len(trials) > 20, tip=end.tip))
        if series:
            yield Chart(title, "updates", label, series)


def setting_charts(evidence: Evidence, group: str | None) -> Iterator[Chart]:
    """Dev BLEU against each searched setting. A line joins the best trials of a whole-number setting."""
    results = evidence.results
    for key in dict.fromkeys(key for arm in results.arms for key in arm.searched if key != results.compare_by):
        arms = {
            colour: trials
            for colour, arm in enumerate(results.arms)
            if (trials := [trial for trial in searched(results, arm.name, group) if key in trial.values])
        }
        values = [trial.values[key] for trials in arms.values() for trial in trials]
        if not values:
            continue
        categories = [] if all(map(is_number, values)) else sorted(set(map(value_text, values)))
        whole = not categories and all(isinstance(value, int) for value in values)
        series = []
        for place, (colour, trials) in enumerate(arms.items()):
            aside = 0.5 * ((place + 0.5) / len(arms) - 0.5)
            dots = [
                _dot(
                    trial, categories.index(value_text(trial.values[key])) + aside if categories else trial.values[key]
                )
                for trial in trials
            ]
            best = {dot.x: dot for dot in sorted(dots) if not dot.hollow}
            series.append(Series(colour, dots, list(best.values()) if whole else (), faint=True))
        yield Chart(key, key, "dev BLEU", series, categories, log=not categories and _spans_scales(values))


def cost_and_length_charts(evidence: Evidence, group: str | None) -> Iterator[Chart]:
    yield from _cost(evidence.results, group, "Model size", "parameters", lambda trial: trial.parameters)
    yield from _cost(
        evidence.results, group, "Decoding speed", "sentences a second", lambda trial: trial.sentences_per_second
    )
    yield from _lengths(evidence, group)


def _lengths(evidence: Evidence, group: str | None) -> Iterator[Chart]:
    """The mean over seeds of the BLEU of each fifth of a split, by source length."""
    systems = {colour: evidence.systems[arm.name, group] for colour, arm in enumerate(evidence.results.arms)}
    systems = {colour: system for colour, system in systems.items() if system.confirmed}
    for split in evidence.splits if systems else ():
        lengths = np.array([count_words(line) for line in evidence.results.splits[split].sources])
        edges = np.unique(np.quantile(lengths, np.arange(1, LENGTH_RANGES + 1) / LENGTH_RANGES, method="lower"))
        ranges = [(low < lengths) & (lengths <= high) for low, high in pairwise([-1, *edges])]
        names = ["–".join(dict.fromkeys(map(str, (lengths[rows].min(), lengths[rows].max())))) for rows in ranges]
        series = []
        for colour, system in systems.items():
            scores = [corpus_bleu(evidence.statistics(system, split)[:, rows].sum(1)).mean() for rows in ranges]
            dots = [
                Dot(place, score, f"{system.arm}: {score:.2f} BLEU on {rows.sum()} sentences")
                for place, (score, rows) in enumerate(zip(scores, ranges, strict=True))
            ]
            series.append(Series(colour, dots, dots))
        yield Chart(f"Sentence length on {split}", "source words", f"{split} BLEU", series, names)


def _cost(
    results: Results, group: str | None, title: str, label: str, measure: Callable[[Trial], float | None]
) -> Iterator[Chart]:
    trials = [trial for trial in results.trials if trial.group == group and "bleu" in trial.scores.get("dev", {})]
    series = [
        Series(colour, [_dot(trial, cost) for trial in trials if trial.arm == arm.name and (cost := measure(trial))])
        for colour, arm in enumerate(results.arms)
    ]
    if costs := [dot.x for one in series for dot in one.dots]:
        yield Chart(title, label, "dev BLEU", series, log=_spans_scales(costs))


def _dot(trial: Trial, x: float) -> Dot:
    return Dot(x, dev_bleu(trial), f"{dev_bleu(trial):.2f} BLEU. {_tip(trial)}", hollow=trial.state != "complete")


def _tip(trial: Trial) -> str:
    return f"Trial {trial.number} of {trial.arm} ({trial.phase}, {trial.standing}): {describe(trial.values)}"


def _spans_scales(values: list[float]) -> bool:
    return 0 < 8 * min(values) <= max(values)
