"""The `gp` sampler: many candidates, in order of the improvement to be expected for their cost."""

import itertools
import random
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from sweeps.planner.forecast import Forecast
from sweeps.planner.history import History
from sweeps.planner.probes import by_promise
from sweeps.planner.ranking import ranked
from sweeps.planner.similarity import coordinates
from sweeps.planner.study import tpe
from sweeps.spec.dimension import Choice, Dimension
from sweeps.spec.space import Space, Values

_MOST_LISTED = 4000
"""A finite space of up to this many configurations is weighed whole."""
_FROM_TPE = 4
_LEADERS, _NEIGHBOURS = 3, 60
_STEP = 0.15


class Proposals:
    """Serves one space, and keeps only what follows from that space."""

    def __init__(self, space: Space) -> None:
        grid = [] if space.continuous() else list(itertools.islice(space.grid(), _MOST_LISTED + 1))
        self._all = grid if len(grid) <= _MOST_LISTED else []
        self._coordinates = coordinates(space, self._all)
        # Nothing is ever learnt of invalid configurations, so they keep coming out on top.
        self._valid = cache(lambda index: space.valid(self._all[index]))

    def __call__(self, history: History) -> Iterator[Values]:
        if not (history.elsewhere or any(trial.evaluations for trial in history.trials)):
            return
        candidates = self._all or [*history.space.draws(history.seed), *_near_the_best(history)]
        forecast = Forecast(history, self._coordinates if self._all else coordinates(history.space, candidates))
        for index in np.argsort(-forecast.gains() / forecast.costs(), kind="stable"):
            if not forecast.tried[index] and (not self._all or self._valid(index)):
                yield candidates[index]


def _near_the_best(history: History) -> Iterator[Values]:
    yield from itertools.islice(tpe(history), _FROM_TPE)
    generator, objective = random.Random(f"near {history.seed}"), history.options.objective
    for leader in ranked(history.trials, objective)[:_LEADERS] + by_promise(history.trials, objective)[:_LEADERS]:
        for _ in range(_NEIGHBOURS):
            moved = generator.choices(list(leader.values), k=generator.randint(1, 2)) if leader.values else []
            yield history.space.build(partial(_nearby, dict(leader.values), moved, generator))


def _nearby(values: Values, moved: list[str], generator: random.Random, dimension: Dimension) -> Any:
    if dimension.key in values and dimension.key not in moved:
        return values[dimension.key]
    if dimension.key not in values or isinstance(dimension, Choice):
        return dimension.at(generator.random())
    value, step = values[dimension.key], generator.gauss(0, _STEP)
    low, high = dimension.low, dimension.high
    return dimension.tidy(value * (high / low) ** step if dimension.log else value + (high - low) * step)
