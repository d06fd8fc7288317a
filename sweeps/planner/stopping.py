"""`search.stop: asha`: when a trial is judged, and whether it goes on. Both follow from the ledger alone."""

from collections.abc import Sequence

from sweeps.planner.ranking import LOSS
from sweeps.results import Trial

ASHA_RUNGS = (0.2, 0.4)
"""The shares of the budget at which the worse half of an arm stops."""
_FEWEST_RIVALS = 2


def next_rung(trial: Trial, rungs: Sequence[float]) -> float:
    return next((rung for rung in rungs if not trial.reaching(rung)), 1.0)


def trails(trial: Trial, rivals: Sequence[Trial], rungs: Sequence[float]) -> bool:
    """Whether `trial` stands at a rung, where most of the other `rivals` that got there had a lower loss."""
    for rung in rungs:
        point = trial.reaching(rung)
        if point and point.updates == trial.updates:
            others = [other for rival in rivals if rival.number != trial.number and (other := rival.reaching(rung))]
            better = sum(other.metrics[LOSS] < point.metrics[LOSS] for other in others)
            if len(others) >= _FEWEST_RIVALS and better > len(others) / 2:
                return True
    return False
