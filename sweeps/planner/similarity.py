"""How alike two configurations are, for any mix of ranges, lists and conditions."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweeps.spec.dimension import Choice, Dimension
from sweeps.spec.space import Space

Array = NDArray[np.floating]
_LENGTH = 0.5
"""The share of a setting's range over which scores are taken to change markedly."""
_OWN_LUCK = 0.05
"""The variance, beside 1 for what neighbours share, of what only a configuration's own run can show."""
_ABSENT = -1.0


def coordinates(space: Space, configurations: Sequence[Mapping[str, Any]]) -> Array:
    """[configurations, dimensions]. Numbers lie in [0, 1]; other values, and absent ones, lie at least 1 apart."""
    places = {key: _placing(dimension) for key, dimension in space.dimensions.items()}
    rows = [[place(each[key]) if key in each else _ABSENT for key, place in places.items()] for each in configurations]
    return np.array(rows, np.float32).reshape(len(configurations), len(places))


def similarity(ones: Array, others: Array) -> tuple[Array, NDArray[np.bool_]]:
    """[ones, others]: the prior covariance of their scores, and whether they are the same configuration.

    Half is a sum over the settings, each by itself, which carries what is learnt of one to all configurations.
    The other half lets settings interact.
    """
    count = max(1, ones.shape[1])
    alone, squares = np.zeros((2, len(ones), len(others)), np.float32)
    for one, other in zip(ones.T, others.T, strict=True):
        distance = np.minimum(np.abs(one[:, None] - other), 1)
        alone += _matern(distance)
        squares += distance * distance
    same = squares == 0
    return (alone / count + _matern(np.sqrt(squares / count))) / 2 + _OWN_LUCK * same, same


def _matern(distance: Array) -> Array:
    """Matérn 5/2 (Rasmussen and Williams 2006, equation 4.17)."""
    scaled = distance * (math.sqrt(5) / _LENGTH)
    return (1 + scaled + scaled * scaled / 3) * np.exp(-scaled)


def _placing(dimension: Dimension) -> Callable[[Any], float]:
    if isinstance(dimension, Choice):
        values = dimension.values
        if len(values) < 2 or not all(type(value) in (int, float) for value in values):
            return values.index
        # Lists of sizes and rates grow by factors.
        low, high, log = min(values), max(values), min(values) > 0
    else:
        low, high, log = dimension.low, dimension.high, dimension.log
    scale: Callable[[float], float] = math.log if log else float
    start, span = scale(low), scale(high) - scale(low)
    return lambda value: (scale(value) - start) / (span or 1)
