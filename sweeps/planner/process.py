"""A Gaussian process over related measurements of the same configurations. Importing it takes a second."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import sklearn
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Kernel
from threadpoolctl import ThreadpoolController

from sweeps.planner.similarity import Array

EARLY, FINAL, ELSEWHERE = range(3)
"""What is measured: a probe, a finished trial, or a trial of an earlier sweep."""
_ACROSS_SWEEPS = 0.7
_OFFSET = 4.0
"""The variance of the mean of the final values. Only the promising are finished, so theirs is not that of all."""
_NOISE = 0.01
_THREADS = ThreadpoolController()


class Seen(NamedTuple):
    place: int
    """The configuration's index in the covariance matrix."""
    kind: int
    value: float


class Process:
    """`covariance` is [all configurations, those seen], and `correlation` is that of early and final values."""

    def __init__(self, covariance: Array, seen: Sequence[Seen], correlation: float) -> None:
        kinds = np.array([correlation, 1, _ACROSS_SWEEPS])
        between = np.outer(kinds, kinds)
        np.fill_diagonal(between, 1)
        offset = _OFFSET if any(each.kind == FINAL for each in seen) else 0.0
        self._model = GaussianProcessRegressor(_Kernel(covariance, between, offset), alpha=_NOISE, optimizer=None)
        table = np.array(seen)
        # Workers have the other cores, and these matrices are small.
        with _THREADS.limit(limits=1), sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            self._model.fit(table[:, :2], table[:, 2])

    @property
    def log_likelihood(self) -> float:
        return self._model.log_marginal_likelihood_value_

    def predict(self, places: Any, kinds: Any = FINAL, spread: bool = False) -> Any:
        """The mean at each of `places` and, with `spread`, the standard deviation."""
        with _THREADS.limit(limits=1):
            return self._model.predict(np.column_stack(np.broadcast_arrays(places, kinds)), return_std=spread)


class _Kernel(Kernel):
    """The intrinsic coregionalisation model (Bonilla et al. 2008), on rows of (place, kind)."""

    def __init__(self, covariance: Array, between: Array, offset: float) -> None:
        self.covariance = covariance
        self.between = between
        self.offset = offset

    def __sklearn_clone__(self) -> Self:
        return self

    def __call__(self, X: Array, Y: Array | None = None, eval_gradient: bool = False) -> Array:
        (places, kinds), (others, other_kinds) = (rows.T.astype(int) for rows in (X, X if Y is None else Y))
        related = self.covariance[places][:, others] * self.between[kinds][:, other_kinds]
        return related + self.offset * np.outer(kinds == FINAL, other_kinds == FINAL)

    def diag(self, X: Array) -> Array:
        return self.covariance[0, 0] + self.offset * (X[:, 1] == FINAL)

    def is_stationary(self) -> bool:
        return False
