"""How long trials take, and whether another fits in `search.hours`."""

import math
import time
from collections.abc import Collection, Iterable
from statistics import fmean, median

from sweeps.planner.probes import probe_points
from sweeps.results import Trial


def seconds_covered(spans: Iterable[tuple[float, float | None]]) -> float:
    """The time during which any of the `spans` was under way. One with no end still is."""
    total, reached, now = 0.0, -math.inf, time.time()
    for start, end in sorted((start, now if end is None else end) for start, end in spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


class Pace:
    """Estimates from some trials. They are 0 until one has been validated."""

    def __init__(self, trials: Collection[Trial]) -> None:
        # A probe has a whole validation in a tenth of the updates, so it makes a trial look longer than it is.
        ratios = [
            trial.seconds * trial.share(points[-1]) / points[-1].seconds
            for trial in trials
            if trial.state == "complete" and (points := probe_points(trial)) and points[-1].seconds
        ]
        self._correction = median(ratios or [1])
        self.training = fmean([self._whole(trial) for trial in trials if trial.progress] or [0])
        """Seconds for the whole of a usual trial."""
        self.scoring = median([trial.scoring_seconds for trial in trials if trial.scores] or [0])

    def of_new(self, share: float = 1.0) -> float:
        """Seconds to train a new trial for a `share` of its budget, and score it."""
        return share * self.training + self.scoring

    def to_finish(self, trial: Trial) -> float:
        if not trial.progress:
            return self.of_new()
        return max(0.0, self._whole(trial) - (trial.seconds if trial.checkpoint else 0)) + self.scoring

    def _whole(self, trial: Trial) -> float:
        if trial.state == "complete":
            return trial.seconds
        at_probe = (points := probe_points(trial)) and points[-1].updates == trial.updates
        return trial.seconds / trial.progress * (self._correction if at_probe else 1)
