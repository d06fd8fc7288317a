"""Seeded choices, and the two constants that most affect how hard the corpus is."""

import random
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import TypeVar

T = TypeVar("T")

# The exponent of word frequency against rank. Lower spreads the text over more words, which takes longer to learn.
ZIPF = 0.9
# How often a translation takes a less usual wording. Nothing predicts it, so it caps every model's score.
VARIATION = 0.2


@cache
def _cumulative(size: int) -> list[float]:
    return list(accumulate(rank**-ZIPF for rank in range(1, size + 1)))


class Dice:
    """Draws only through `random()`, the one method whose sequence Python keeps the same in every version."""

    def __init__(self, seed: int) -> None:
        self._draw = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self._draw() < probability

    def zipf(self, ranked: Sequence[T]) -> T:
        weights = _cumulative(len(ranked))
        return ranked[bisect(weights, self._draw() * weights[-1], hi=len(ranked) - 1)]

    def vary(self, *wordings: T) -> T:
        """Usually the first wording, and otherwise one of the rest."""
        return self.zipf(wordings[1:]) if len(wordings) > 1 and self.chance(VARIATION) else wordings[0]
