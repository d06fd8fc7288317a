"""A probe is the first tenth of a trial. This says what one shows, and how many are finished."""

import math
from collections.abc import Iterable

from sweeps.planner.ranking import LOSS, LOSSES
from sweeps.results import Point, Trial

PROBE = 0.1
_BEFORE_THE_FIRST_FINISH = round(1 / PROBE)
_FOR_EACH_FINISH = 2
_FEWEST_FINISHES = 3
_TELLING_BLEU = 5.0
"""Under this, BLEU is mostly noise, and the loss says more."""


def finishes_due(probes: int) -> int:
    """How many trials are to be finished while the search goes on, once so many probes have ended."""
    return max(0, 1 + (probes - _BEFORE_THE_FIRST_FINISH) // _FOR_EACH_FINISH)


def finishes_in_all(trials: int) -> int:
    """How many are finished by the end of a search with a budget of so many trials."""
    return min(trials, max(_FEWEST_FINISHES, math.ceil(trials / _FOR_EACH_FINISH)))


def probe_points(trial: Trial) -> list[Point]:
    """Its curve up to the end of its probe. Empty if it is not there yet, or was not validated near there."""
    end = trial.reaching(PROBE)
    if end is None or (PROBE not in trial.targets and trial.share(end) >= 2 * PROBE):
        return []
    return [point for point in trial.evaluations if point.updates <= end.updates]


def promise(trial: Trial, objective: str) -> tuple[float, float] | None:
    """How well it stood at the end of its probe; higher is better."""
    if not (points := probe_points(trial)):
        return None
    bleu = 0.0 if objective in LOSSES else max(point.metrics.get("dev_bleu", 0.0) for point in points)
    return max(bleu, _TELLING_BLEU), -min(point.metrics[LOSS] for point in points)


def by_promise(trials: Iterable[Trial], objective: str) -> list[Trial]:
    """Those with a probe, the most promising first."""
    found = [(value, trial) for trial in trials if (value := promise(trial, objective))]
    return [trial for _, trial in sorted(found, key=lambda pair: pair[0], reverse=True)]
