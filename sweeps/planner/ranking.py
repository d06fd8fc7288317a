"""The one order in which trials are better or worse. It reads the dev split alone."""

import math
from collections.abc import Iterable

from sweeps.results import Trial

LOSS = "dev_loss_per_char"
LOSSES = ("dev_loss", LOSS)
LOWER_IS_BETTER = ("ter", "unknown", *LOSSES)


def score(trial: Trial, objective: str) -> float:
    """A final dev score, or the lowest of a loss over the trial's validations."""
    if objective in LOSSES:
        return min((point.metrics[objective] for point in trial.evaluations), default=math.inf)
    return trial.scores["dev"][objective]


def merit(trial: Trial, objective: str) -> tuple[float, float]:
    """Higher is better. Loss breaks ties, which are common while BLEU is still zero."""
    value = score(trial, objective)
    return -value if objective in LOWER_IS_BETTER else value, -score(trial, LOSS)


def ranked(trials: Iterable[Trial], objective: str) -> list[Trial]:
    """The trials that have scores, best first, and the partly trained last. The earlier of two equals comes first."""
    scored = (trial for trial in trials if trial.scores)
    return sorted(scored, key=lambda trial: (not trial.partial, merit(trial, objective)), reverse=True)
