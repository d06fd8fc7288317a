"""All that a sampler may know."""

from collections.abc import Sequence
from dataclasses import dataclass

from sweeps.planner.options import SearchOptions
from sweeps.results import Trial
from sweeps.spec.space import Space, Values


@dataclass(frozen=True)
class History:
    space: Space
    options: SearchOptions
    trials: Sequence[Trial]
    """The search trials of one arm, for one value of `compare_by`."""
    elsewhere: Sequence[tuple[Values, float]]
    """Configurations that earlier sweeps finished, each with its standing there: 0 for the best, up to 1."""
    seed: str
