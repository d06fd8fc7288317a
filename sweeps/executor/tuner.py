"""A fresh Ray Tune `Tuner` in which each Tune trial is one job. Import it only inside `ray_session`."""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

from ray import tune
from ray.tune.search import Searcher

from sweeps.executor.cluster import Capacity, shared_environment
from sweeps.executor.recorder import Recorder
from sweeps.executor.scoring import Scoring
from sweeps.executor.worker import Validated, run_job
from sweeps.planner.planner import Planner

_TUNE = {
    # The ledger is the record, so Tune needs no logs or snapshots of its own.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1e9",
    # Tune's handler would turn Ctrl-C into a normal return.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    # The newer output prints a banner even when told to be silent.
    "RAY_AIR_NEW_OUTPUT": "0",
}


def run_jobs(planner: Planner, recorder: Recorder, capacity: Capacity, tick: Callable[[], None]) -> None:
    """Run jobs until the planner has none. `tick` is called several times a second."""
    context = {"store": recorder.store, "threads": max(1, int(capacity.cpus)), "gpu": capacity.gpus > 0}
    context["environment"] = shared_environment()
    pending = {"TUNE_MAX_PENDING_TRIALS_PG": str(capacity.slots)}
    with (
        ThreadPoolExecutor(1) as thread,
        mock.patch.dict(os.environ, _TUNE | pending),
        warnings.catch_warnings(action="ignore"),
        # For its usage statistics, this imports MLflow and every other tracker that is installed, which takes seconds.
        mock.patch("ray.air._internal.usage.tag_callbacks"),
    ):
        scoring = Scoring(recorder, thread)
        tune.Tuner(
            tune.with_resources(_Worker, {"cpu": capacity.cpus, "gpu": capacity.gpus}),
            tune_config=tune.TuneConfig(
                search_alg=_Jobs(planner, capacity.slots, context, scoring),
                num_samples=-1,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="jobs",
                storage_path=str(capacity.scratch),
                callbacks=[_Events(scoring, tick)],
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()


class _Worker(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        os.environ.update(config["environment"])
        import torch

        torch.set_num_threads(config["threads"])
        # A cluster may declare a GPU that has no hardware behind it.
        self.cuda = torch.cuda if config["gpu"] and torch.cuda.is_available() else None
        self.events = run_job(config["job"], config["store"], "cuda" if self.cuda else "cpu", config["gpu"])

    def reset_config(self, config: dict[str, Any]) -> bool:
        self.setup(config)
        return True

    def step(self) -> dict[str, Any]:
        # `done` comes a step after the last event. By then the next job is waiting, so Tune keeps this actor for it.
        event = next(self.events, None)
        if event is None and self.cuda:
            # A CUDA fault breaks the process for good. This then raises, and the next trial gets a new one.
            self.cuda.synchronize()
        return {"event": event, "done": event is None}


class _DriverOnly:
    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its set-up for `Tuner.restore`, which is never used."""
        return {}


class _Jobs(_DriverOnly, Searcher):
    def __init__(self, planner: Planner, slots: int, context: dict[str, Any], scoring: Scoring) -> None:
        super().__init__()
        self.scoring = scoring
        self.planner = planner
        self.slots = slots
        self.context = context

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        # With no job under way, Tune asks this again and again, and calls nothing else.
        self.scoring.collect()
        running = sum(trial.state == "running" for trial in self.planner.ledger.trials.values())
        if running - len(self.scoring.pending) < self.slots and (job := self.planner.next_job()):
            return {"job": job, **self.context}
        return None if running else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: dict | None = None, error: bool = False) -> None:
        pass


class _Events(_DriverOnly, tune.Callback):
    def __init__(self, scoring: Scoring, tick: Callable[[], None]) -> None:
        self.scoring = scoring
        self.tick = tick
        self.over: set[str] = set()
        self.error: Exception | None = None

    def on_trial_result(self, iteration: int, trials: list, trial: Any, result: dict, **info: Any) -> None:
        try:
            if event := result.pop("event"):
                self.scoring.take(trial.config["job"], event)
                if not isinstance(event, Validated):
                    self.over.add(trial.trial_id)
        except Exception as error:
            self.error = error

    def on_trial_error(self, iteration: int, trials: list, trial: Any, **info: Any) -> None:
        if trial.trial_id not in self.over:
            self.scoring.recorder.lost(trial.config["job"].trial, str(trial.get_error()))

    def on_step_end(self, iteration: int, trials: list, **info: Any) -> None:
        # Raised while a result is handled, an error would be buried in one of Tune's.
        if self.error:
            raise self.error
        self.scoring.collect()
        self.tick()
