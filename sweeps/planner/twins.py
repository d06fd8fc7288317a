"""Trials that differ only in `decode.*` have the same weights, so they share one training."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from sweeps.results import Trial
from sweeps.spec import Spec

DECODE = "decode."


def model_of(values: Mapping[str, Any]) -> str:
    """The same for configurations of one arm that train alike."""
    return repr(sorted(item for item in values.items() if not item[0].startswith(DECODE)))


class Twins:
    """The twins among some trials, as they stand now."""

    def __init__(self, spec: Spec, trials: Iterable[Trial]) -> None:
        self._spec = spec
        self._arms = {arm for arm, s in spec.spaces.items() if any(key.startswith(DECODE) for key in s.dimensions)}
        self._families: dict[tuple, list[Trial]] = defaultdict(list)
        for trial in trials if self._arms else ():
            self._families[trial.arm, self._seed(trial), model_of(trial.values)].append(trial)

    def of(self, arm: str, values: Mapping[str, Any], seed: int | None = None) -> list[Trial]:
        """The trials of one model, in the search or under a confirmation `seed`."""
        return self._families.get((arm, seed, model_of(values)), []) if arm in self._arms else []

    def busy(self, trial: Trial) -> bool:
        return any(twin.state == "running" for twin in self.family(trial))

    def ahead(self, trial: Trial) -> Trial | None:
        """The twin whose checkpoint is furthest beyond any that `trial` has."""
        reached = trial.updates if trial.checkpoint else 0
        further = (twin for twin in self.family(trial) if twin.checkpoint and twin.updates > reached)
        return max(further, key=lambda twin: twin.updates, default=None)

    def awaited(self, trial: Trial) -> bool:
        """Whether its weights have yet to be decoded in some way."""
        if not (family := self.family(trial)):
            return False
        if trial.phase == "search":
            dimensions = self._spec.spaces[trial.arm].dimensions.items()
            ways = math.prod(len(d.values) if d.values else math.inf for key, d in dimensions if key.startswith(DECODE))
        else:
            ways = len(self._spec.groups) if (self._spec.options.compare_by or "").startswith(DECODE) else 1
        return sum(not twin.open and twin.updates >= trial.updates for twin in family) < ways

    def family(self, trial: Trial) -> list[Trial]:
        return self.of(trial.arm, trial.values, self._seed(trial))

    def _seed(self, trial: Trial) -> int | None:
        return trial.seed if trial.phase == "confirm" else None
