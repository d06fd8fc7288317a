"""The record of a trial so far, and the decisions that follow from its validations."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Evaluation:
    """One validation. `tokens` counts target tokens trained on; `seconds` covers training and validation."""

    updates: int
    tokens: int
    seconds: float
    metrics: dict[str, float]


@dataclass
class Progress:
    updates: int = 0
    tokens: int = 0
    seconds: float = 0.0
    validations: int = 0
    """Scheduled validations passed."""
    stale: int = 0
    """Scheduled validations since the dev loss or BLEU last improved."""
    lowest_loss: float = math.inf
    best_rank: tuple[float, float] = (-math.inf, -math.inf)
    """The BLEU and negated loss of the kept weights."""
    latest: dict[str, float] = field(default_factory=dict)
    """The metrics of the current weights."""

    @property
    def latest_is_best(self) -> bool:
        return not self.latest or self._rank() >= self.best_rank

    def count_validation(self, number: int) -> None:
        """Let the latest metrics count towards early stopping and the choice of weights."""
        self.validations = number
        improved = self._rank() > self.best_rank or self.latest["dev_loss"] < self.lowest_loss
        self.stale = 0 if improved else self.stale + 1
        self.lowest_loss = min(self.lowest_loss, self.latest["dev_loss"])
        self.best_rank = max(self.best_rank, self._rank())

    def _rank(self) -> tuple[float, float]:
        # Under 1 BLEU the score is noise, and the loss decides.
        return max(self.latest["dev_bleu"], 1.0), -self.latest["dev_loss"]
