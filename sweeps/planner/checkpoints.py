"""Which checkpoints are worth their disk."""

from collections.abc import Collection

from sweeps.planner.probes import by_promise
from sweeps.planner.ranking import ranked
from sweeps.planner.twins import Twins
from sweeps.results import Trial
from sweeps.spec import Spec

MOST_KEPT = 16
"""For each arm: paused trials, and again models that wait to be decoded in another way."""


def best_model(spec: Spec, trials: Collection[Trial]) -> Trial | None:
    """The best trial on dev that is fully trained, controls aside. Its checkpoint is always kept."""
    kept = (trial for trial in trials if trial.checkpoint and not trial.partial and trial.arm in spec.spaces)
    return next(iter(ranked(kept, spec.options.search.objective)), None)


def worth_keeping(spec: Spec, trials: Collection[Trial]) -> set[int]:
    """The trials that can still continue or win, or whose weights another may use."""
    objective, twins, best = spec.options.search.objective, Twins(spec, trials), best_model(spec, trials)
    kept = [trial for trial in trials if trial.open or trial is best]
    ended = [trial for trial in trials if trial.checkpoint and not trial.open]
    for cell in {(trial.arm, trial.group, trial.phase) for trial in ended}:
        ours = [trial for trial in ended if (trial.arm, trial.group, trial.phase) == cell]
        kept += by_promise((trial for trial in ours if trial.state == "paused"), objective)[:MOST_KEPT]
        awaited = ranked((trial for trial in ours if trial.state != "paused" and twins.awaited(trial)), objective)
        keys = list(dict.fromkeys(trial.checkpoint for trial in awaited))[:MOST_KEPT]
        kept += [trial for trial in awaited if trial.checkpoint in keys]
    return {trial.number for trial in kept}
