"""Where a trial stands in its budget, and the learning rate there."""

from dataclasses import dataclass, replace
from typing import Self

from semnmt_core.training.settings import TrainSettings

# An early decay lasts this share of the training before it, unless the planned decay is shorter.
_EARLY_DECAY = 0.25


def position(settings: TrainSettings, updates: float, seconds: float) -> float:
    """The share of the budget that is spent."""
    return max(updates / settings.max_updates, seconds / settings.max_seconds if settings.max_seconds else 0.0)


@dataclass(frozen=True)
class Schedule:
    """Warm-up, flat and linear decay, between positions. Only plateaus change it, and pausing never does."""

    warmup_end: float
    decay_start: float
    end: float
    inverse_sqrt: bool
    height: float = 1.0

    @classmethod
    def planned(cls, settings: TrainSettings) -> Self:
        return cls(settings.warmup, 1 - settings.decay, 1.0, settings.schedule == "noam")

    def factor(self, at: float) -> float:
        """The learning rate as a share of its peak."""
        factor = 1.0
        if at < self.warmup_end:
            factor = at / self.warmup_end
        elif self.inverse_sqrt and self.warmup_end:
            factor = (self.warmup_end / at) ** 0.5
        if at > self.decay_start and self.end > self.decay_start:
            factor *= max(self.end - at, 0) / (self.end - self.decay_start)
        return factor * self.height

    def lowered(self, factor: float) -> "Schedule":
        return replace(self, height=self.height * factor)

    def decaying_from(self, at: float) -> "Schedule":
        """The schedule after early stopping at `at`, which starts the decay and does not skip it."""
        if at >= self.decay_start:
            return self
        return replace(self, decay_start=at, end=at + min(self.end - self.decay_start, _EARLY_DECAY * at))
