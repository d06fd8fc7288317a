"""The difference in BLEU between two systems, and its two sources of error."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from semnmt_core import corpus_bleu

Runs = NDArray[np.number]
"""[seeds, sentences, 10]: BLEU statistics of one system's output under each seed."""

FEWEST_SEEDS = 2
FEWEST_SENTENCES = 10


class Spread(NamedTuple):
    """How one system's BLEU varies over seeds."""

    mean: float
    variance: float
    seeds: int


@dataclass(frozen=True)
class Difference:
    """A t-test on the sum of the variances from seeds and from the choice of sentences."""

    arm: Spread
    against: Spread
    test_variance: float
    """The variance of `delta` over test sets of this size that would remain with any number of seeds."""
    sentences: int

    @property
    def delta(self) -> float:
        return self.arm.mean - self.against.mean

    @property
    def seed_variance(self) -> float:
        return self.arm.variance / self.arm.seeds + self.against.variance / self.against.seeds

    @property
    def error(self) -> float:
        return math.sqrt(self.seed_variance + self.test_variance)

    @property
    def freedom(self) -> float:
        """Satterthwaite's (1946) degrees of freedom."""
        if not self.error:
            return math.inf
        parts = [(side.variance / side.seeds, side.seeds - 1) for side in (self.arm, self.against)]
        parts.append((self.test_variance, self.sentences - 1))
        return 1 / sum((variance / self.error**2) ** 2 / freedom for variance, freedom in parts)

    @property
    def p_value(self) -> float:
        """Two-sided, and not yet corrected for other comparisons."""
        if not self.error:
            return 0.0 if self.delta else 1.0
        return float(2 * stdtr(self.freedom, -abs(self.delta) / self.error))

    def interval(self, alpha: float) -> tuple[float, float]:
        """The confidence interval, which leaves out 0 when `p_value` is below `alpha`."""
        reach = float(stdtrit(self.freedom, 1 - alpha / 2)) * self.error
        return self.delta - reach, self.delta + reach

    def with_seeds(self, seeds: int) -> "Difference":
        """What `seeds` runs of each system would show, if the means and variances stayed as they are."""
        arm, against = self.arm._replace(seeds=seeds), self.against._replace(seeds=seeds)
        return Difference(arm, against, self.test_variance, self.sentences)


def estimate(arm: Runs, against: Runs) -> Difference:
    """Compare two systems on the same sentences. It needs `FEWEST_SEEDS` of each and `FEWEST_SENTENCES`.

    The test set's share is a jackknife over sentences, so the result needs no random numbers. That also picks up the
    luck of single runs on single sentences, which the spread over seeds already holds, so this part is taken out.
    """
    (first, first_shifts, first_luck), (second, second_shifts, second_luck) = _jackknife(arm), _jackknife(against)
    variance = float(np.square(first_shifts - second_shifts).sum()) - first_luck - second_luck
    return Difference(first, second, max(variance, 0.0), arm.shape[1])


def _jackknife(runs: Runs) -> tuple[Spread, NDArray[np.float64], float]:
    """The spread; each sentence's pull on the mean, [sentences]; and the variance of the mean due to luck."""
    seeds, sentences, _ = runs.shape
    totals = runs.sum(1, keepdims=True)
    scores = corpus_bleu(totals[:, 0])
    without = corpus_bleu(totals - runs)
    shifts = (without - without.mean(1, keepdims=True)) * math.sqrt((sentences - 1) / sentences)
    luck = float(shifts.var(0, ddof=1).sum())
    # A few seeds can agree by chance more closely than their sentences show that they should.
    variance = max(float(scores.var(ddof=1)), luck)
    # Rounding keeps float noise from passing as a difference between systems with the same output.
    return Spread(round(float(scores.mean()), 10), variance, seeds), shifts.mean(0), luck / seeds
