"""Controls that tell knowledge from capacity. Each is a winner's searched values with one more change."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import cache

from sweeps.engines.settings import TrialSettings
from sweeps.spec import Spec
from sweeps.spec.space import Values

WIDTH = "model.width"
Count = Callable[[TrialSettings], int]


def shuffled(spec: Spec, arm: str, winners: Mapping[str, Values], count: Count) -> Values | None:
    """The arm's winner, with what it adds to the baseline dealt to the wrong sentences. None if it adds nothing."""
    baseline = spec.settings(spec.baseline, winners[spec.baseline])
    added = spec.settings(arm, winners[arm]).knowledge_beyond(baseline)
    return winners[arm] | {f"{source}.shuffle": True for source in added} if added else None


def widened(spec: Spec, arm: str, winners: Mapping[str, Values], count: Count) -> Values:
    """The baseline's winner, at the valid width whose parameter count is nearest that of the arm's winner."""
    space, values = spec.spaces[spec.baseline], winners[spec.baseline]
    target = count(spec.settings(arm, winners[arm]))
    size = cache(lambda width: count(space.settings(values | {WIDTH: width})))
    # Doubling finds a bound without building a model much larger than the arm's.
    bound = space.value(WIDTH, values)
    while size(bound) < target and space.valid(values | {WIDTH: 2 * bound}):
        bound *= 2
    widths = [width for width in range(1, bound + 1) if space.valid(values | {WIDTH: width})]
    above = bisect_left(widths, target, key=size)
    return values | {WIDTH: min(widths[max(above - 1, 0) : above + 1], key=lambda width: abs(size(width) - target))}


CONTROLS: dict[str, Callable[[Spec, str, Mapping[str, Values], Count], Values | None]] = {
    "shuffled": shuffled,
    "widened": widened,
}
