"""What training a configuration in full would gain and cost, judged from probes and finished trials together."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from sweeps.planner.history import History
from sweeps.planner.probes import PROBE, probe_points, promise
from sweeps.planner.process import EARLY, ELSEWHERE, FINAL, Process, Seen
from sweeps.planner.ranking import merit
from sweeps.planner.similarity import Array, coordinates, similarity
from sweeps.results import Point, Trial

_CORRELATION, _DOUBT = 0.7, 0.2
"""The prior mean and standard deviation of the correlation of early and final scores."""
_CORRELATIONS = (0.1, 0.4, _CORRELATION, 0.9)
_FEWEST_TO_LEARN_FROM = 3
_COST_CORRELATION = 0.9
_WORST = (-math.inf, -math.inf)


class Forecast:
    """For the trials of a `history`, and for the `candidates`, which are given by their coordinates."""

    def __init__(self, history: History, candidates: Array | None = None) -> None:
        self._history = history
        known = [*(trial.values for trial in history.trials), *(values for values, _ in history.elsewhere)]
        seen = coordinates(history.space, known)
        asked = seen if candidates is None else np.concatenate([seen, candidates])
        self._covariance, same = similarity(asked, seen)
        self.places = np.arange(len(history.trials)) if candidates is None else np.arange(len(seen), len(asked))
        """Those of the candidates or, with none, of the trials."""
        self.tried = np.asarray(same[self.places, : len(history.trials)].any(1))

    def gains(self) -> Array:
        """The expected improvement of each on the best finished trial, in normal scores of rank."""
        if not (seen := list(self._scores())):
            return np.ones(len(self.places))
        process, correlation = self._fit(seen)
        if pending := list(self._pending()):
            # Taking running trials to end as expected keeps other workers from repeating them.
            places, kinds = zip(*pending, strict=True)
            seen += map(Seen, places, kinds, process.predict(places, kinds))
            process = Process(self._covariance, seen, correlation)
        rivals = [each.place for each in seen if each.kind == FINAL] or [each.place for each in seen]
        mean, spread = process.predict(np.concatenate([self.places, rivals]), spread=True)
        lead = (mean - mean[len(self.places) :].max()) / spread
        return (spread * (lead * ndtr(lead) + np.exp(-lead * lead / 2) / math.sqrt(2 * math.pi)))[: len(self.places)]

    def costs(self) -> Array:
        """The cost of each, as a multiple of a usual trial's."""
        early, final = {}, {}
        for place, trial in enumerate(self._history.trials):
            if points := probe_points(trial):
                early[place] = self._log_cost(trial, points[-1]) - math.log(trial.share(points[-1]))
            if trial.state == "complete" and trial.evaluations:
                final[place] = self._log_cost(trial, trial.evaluations[-1])
        if not (logs := [*early.values()] or [*final.values()]):
            return np.ones(len(self.places))
        usual = fmean(logs)
        kinds = (EARLY, early), (FINAL, final)
        seen = [Seen(place, kind, log - usual) for kind, found in kinds for place, log in found.items()]
        return np.exp(Process(self._covariance, seen, _COST_CORRELATION).predict(self.places))

    def _log_cost(self, trial: Trial, point: Point) -> float:
        # Seconds are the better measure, but they vary from run to run, and would make the same seed search anew.
        cost = point.seconds if self._history.options.hours else (trial.parameters or 1) * point.tokens
        return math.log(cost or 1)

    def _scores(self) -> Iterator[Seen]:
        history, objective = self._history, self._history.options.objective
        early, final = {}, {}
        for place, trial in enumerate(history.trials):
            if value := promise(trial, objective):
                early[place] = value
            if trial.state == "complete":
                final[place] = merit(trial, objective)
            elif trial.state == "failed" or (trial.state == "stopped" and place not in early):
                (early if trial.targets[-1:] == (PROBE,) else final)[place] = _WORST
        elsewhere = {len(history.trials) + index: -standing for index, (_, standing) in enumerate(history.elsewhere)}
        yield from _normal_scores(EARLY, early)
        yield from _normal_scores(FINAL, final)
        yield from _normal_scores(ELSEWHERE, elsewhere)

    def _pending(self) -> Iterator[tuple[int, int]]:
        for place, trial in enumerate(self._history.trials):
            if trial.open:
                yield place, EARLY if trial.targets[-1:] == (PROBE,) else FINAL

    def _fit(self, seen: list[Seen]) -> tuple[Process, float]:
        """With the most probable correlation, so that probes lose their say where they have misled."""
        kinds = [each.kind for each in seen]
        learn = min(kinds.count(EARLY), kinds.count(FINAL)) >= _FEWEST_TO_LEARN_FROM
        fits = [(Process(self._covariance, seen, each), each) for each in (_CORRELATIONS if learn else [_CORRELATION])]
        return max(fits, key=lambda fit: fit[0].log_likelihood - ((fit[1] - _CORRELATION) / _DOUBT) ** 2 / 2)


def _normal_scores(kind: int, values: Mapping[int, Any]) -> Iterator[Seen]:
    """By rank alone, so that neither the objective's scale nor a run that collapsed bends the model."""
    order = sorted(values.values())
    shares = [(bisect_left(order, value) + bisect_right(order, value)) / (2 * len(order)) for value in values.values()]
    return (Seen(place, kind, normal) for place, normal in zip(values, ndtri(shares), strict=True))
