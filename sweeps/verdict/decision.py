"""From differences to outcomes, corrected for the number of comparisons."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sweeps.verdict.difference import Difference

Outcome = Literal["better", "worse", "equivalent", "inconclusive"]
Obstacle = Literal["seeds", "test_set", "untrained", "too_few_seeds", "too_few_sentences"]

MOST_SEEDS = 1_000_000
"""Stands for any number."""
UNTRAINED_BLEU = 1.0
"""Two systems below this agree only in that neither can translate."""


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    p_value: float | None = None
    """Corrected by Holm's method."""
    interval: tuple[float, float] | None = None
    confidence: float | None = None
    """The interval's level, which is that of the step at which Holm's method decided it."""
    obstacle: Obstacle | None = None
    """Why it is inconclusive."""
    seeds_needed: int | None = None
    """For each arm, when the obstacle is `seeds`."""

    @property
    def significant(self) -> bool:
        return self.outcome in ("better", "worse")


def decide(differences: Sequence[Difference], alpha: float, margin: float, planned: int = 0) -> list[Decision]:
    """Apply Holm's (1979) step-down method to a family of comparisons.

    Those `planned` but not yet made count in the correction, so that an early look is no more lenient than the last.
    A decision is significant, its p-value is below `alpha` and its interval leaves out 0, all together or not at all.
    """
    family = max(planned, len(differences))
    decisions = {}
    corrected, level = 0.0, alpha
    for rank, index in enumerate(sorted(range(len(differences)), key=lambda index: differences[index].p_value)):
        difference = differences[index]
        # After the first comparison that fails, the level stops rising.
        if corrected < alpha:
            level = alpha / (family - rank)
        corrected = min(1.0, max(corrected, (family - rank) * difference.p_value))
        obstacle: Obstacle | None = None
        seeds = None
        outcome = _outcome(difference, level, margin)
        if outcome not in ("better", "worse") and max(difference.arm.mean, difference.against.mean) < UNTRAINED_BLEU:
            outcome, obstacle = "inconclusive", "untrained"
        elif outcome == "inconclusive":
            seeds = seeds_needed(difference, level, margin)
            obstacle = "seeds" if seeds else "test_set"
        decisions[index] = Decision(outcome, corrected, difference.interval(level), 1 - level, obstacle, seeds)
    return [decisions[index] for index in range(len(differences))]


def seeds_needed(difference: Difference, level: float, margin: float) -> int | None:
    """The fewest seeds an arm that would decide, if the estimates held; None if the test set's error forbids it."""
    counts = range(min(difference.arm.seeds, difference.against.seeds) + 1, MOST_SEEDS + 1)
    found = bisect_left(counts, True, key=lambda n: _outcome(difference.with_seeds(n), level, margin) != "inconclusive")
    return counts[found] if found < len(counts) else None


def _outcome(difference: Difference, level: float, margin: float) -> Outcome:
    low, high = difference.interval(level)
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "equivalent" if -margin <= low and high <= margin else "inconclusive"
