"""The one order in which trials are better or worse. It reads the dev split alone."""

import math
from collections.abc import Iterable

from sweeps.results import Trial

LOSS = "dev_loss_per_char"
_LOWER_IS_BETTER = {"ter"}


def merit(trial: Trial, objective: str) -> tuple[float, float]:
    """Higher is better. Loss breaks ties, which are common while BLEU is still zero."""
    score = trial.scores["dev"][objective]
    loss = min((point.metrics[LOSS] for point in trial.evaluations), default=math.inf)
    return -score if objective in _LOWER_IS_BETTER else score, -loss


def ranked(trials: Iterable[Trial], objective: str) -> list[Trial]:
    """The trials that have a final score, best first; the earlier of two equals comes first."""
    return sorted((trial for trial in trials if trial.scores), key=lambda t: merit(t, objective), reverse=True)
