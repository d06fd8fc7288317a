"""The product's planner, ledger and recorder, with a table in place of the workers."""

import math
import random
from dataclasses import dataclass
from types import SimpleNamespace

from sweeps.executor.recorder import Recorder
from sweeps.executor.worker import Scored, Validated
from sweeps.ledger import Ledger
from sweeps.planner.planner import Planner
from sweeps.planner.ranking import LOSS
from sweeps.results import Point
from sweeps.spec import Spec
from sweeps.spec.dimension import Choice
from sweeps.spec.options import Options
from sweeps.spec.space import DRAWS, Space
from sweeps.store import checkpoint_key

from .table import Table
from .workers import MOST_TRIALS, Stretch


@dataclass(frozen=True)
class _Columns(Space):
    """A hole in the grid is an invalid configuration."""

    rows: dict[tuple, None]

    def valid(self, values):
        return tuple(values.values()) in self.rows

    def grid(self):
        return (dict(zip(self.dimensions, row, strict=True)) for row in self.rows)

    def draws(self, seed=0):
        return iter(random.Random(str(seed)).choices(list(self.grid()), k=DRAWS))


class _Spec(Spec):
    def settings(self, arm, values):
        return SimpleNamespace(flat=lambda: {**self.spaces[arm].fixed, **values})


class Ours:
    """The planner learns of a run only what a worker would report at the end of each job."""

    def __init__(self, table: Table, seed: int) -> None:
        self._table, self._runs = table, {run.values: run for run in table.runs}
        keys = [f"column {name}" for name in table.columns]
        dimensions = {key: Choice(key, {}, values) for key, values in zip(keys, table.choices, strict=True)}
        fixed = {"train.max_updates": table.usual_length, "train.seed": 1}
        # Sorted, so that the order of a table's rows says nothing.
        space = _Columns(fixed, dimensions, dict.fromkeys(sorted(self._runs)))
        options = Options.parse({"name": "replay", "search": {"trials": MOST_TRIALS, "seed": seed}, "confirm.seeds": 0})
        spec, self.ledger = _Spec(options, {"table": space}), Ledger()
        self._planner = Planner(spec, self.ledger, count_parameters=lambda settings: 1)
        self._recorder = Recorder(spec, self.ledger, SimpleNamespace(keys_under=lambda prefix: []))

    def next(self) -> Stretch | None:
        if (job := self._planner.next_job()) is None:
            return None
        trial = self.ledger.trials[job.trial]
        run = self._runs[tuple(trial.values.values())]
        end = run.length if job.until == 1 else min(run.length, math.ceil(job.until * self._table.usual_length - 1e-9))
        return Stretch(run, trial.updates if job.checkpoint else 0, end, job.trial)

    def done(self, stretch: Stretch) -> None:
        run, _, end, trial = stretch
        metrics = {LOSS: run.losses[end - 1]} | ({"dev_bleu": run.bleus[end - 1]} if run.bleus else {})
        self._recorder.record(trial, Validated(Point(end, end, end, metrics), checkpoint_key(trial, end), 1))
        complete = end == run.length
        scores = {"dev": {"bleu": run.bleu if complete else metrics.get("dev_bleu", 0.0)}}
        self._recorder.record(trial, Scored(complete, scores, {}, 1.0))
