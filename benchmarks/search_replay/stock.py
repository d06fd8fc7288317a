"""What the planner is measured against: random search, and Optuna's TPE and ASHA as they come."""

import random

import numpy as np
import optuna

from .table import Table
from .workers import MOST_TRIALS, Stretch

_REDUCTION, _FIRST_RUNG = 4, 0.05
optuna.logging.set_verbosity(optuna.logging.ERROR)


class Random:
    def __init__(self, table: Table, seed: int) -> None:
        self._runs = random.Random(seed).sample(table.runs, min(len(table.runs), MOST_TRIALS))

    def next(self) -> Stretch | None:
        return Stretch(run := self._runs.pop(), 0, run.length) if self._runs else None

    def done(self, stretch: Stretch) -> None:
        pass


class Tpe:
    """Each column is a categorical choice. A hole snaps to the nearest row, and a repeat is trained again."""

    def __init__(self, table: Table, seed: int, asha: bool = False, repeats: bool = True) -> None:
        self._table, self._asha, self._repeats = table, asha, repeats
        self._first_rung = max(1, round(_FIRST_RUNG * table.usual_length))
        self._study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(seed=seed),
            pruner=optuna.pruners.SuccessiveHalvingPruner(self._first_rung, _REDUCTION),
        )
        self._places = np.array([self._place(run.values) for run in table.runs])
        self._taken, self._asked = np.zeros(len(table.runs), bool), 0
        self._generator, self._continuing = np.random.default_rng(seed), []

    def next(self) -> Stretch | None:
        if self._continuing:
            return self._continuing.pop()
        if self._asked == MOST_TRIALS or self._taken.all():
            return None
        trial, self._asked = self._study.ask(), self._asked + 1
        values = list(map(trial.suggest_categorical, self._table.columns, self._table.choices))
        distances = np.square(np.minimum(np.abs(self._places - self._place(values)), 1)).sum(1)
        distances[self._taken] = np.inf
        row = self._generator.choice(np.flatnonzero(np.isclose(distances, distances.min())))
        self._taken[row] = not self._repeats
        run = self._table.runs[row]
        return Stretch(run, 0, min(run.length, self._first_rung) if self._asha else run.length, trial)

    def done(self, stretch: Stretch) -> None:
        run, _, end, trial = stretch
        if end == run.length:
            self._study.tell(trial, run.bleu)
            return
        trial.report(run.bleus[end - 1] if run.bleus else -run.losses[end - 1], end)
        if trial.should_prune():
            self._study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            self._continuing.append(Stretch(run, end, min(run.length, end * _REDUCTION), trial))

    def _place(self, values) -> list[float]:
        """Numbers spread over [0, 1] by rank, and names 1 or more apart."""
        pairs = zip(values, self._table.choices, strict=True)
        return [each.index(value) / (1 if isinstance(value, str) else len(each) - 1) for value, each in pairs]
