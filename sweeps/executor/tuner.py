"""A fresh Ray Tune `Tuner` in which each Tune trial is one job. Import it only inside `ray_session`."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import ray
from ray import tune
from ray.tune.search import Searcher

from semnmt_core import InputError
from sweeps.executor.cluster import Capacity
from sweeps.executor.losses import Losses
from sweeps.executor.recorder import Recorder
from sweeps.executor.scoring import Scoring
from sweeps.executor.supplies import Reads, RemoteSupplies, Supplies
from sweeps.executor.worker import Blocked, Died, Failed, Validated, run_job
from sweeps.planner.planner import Job, Planner

_TUNE = {
    # The ledger is the record, so Tune needs no logs or snapshots of its own.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1e9",
    # Tune's handler would turn Ctrl-C into a normal return.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    # The newer output prints a banner even when told to be silent.
    "RAY_AIR_NEW_OUTPUT": "0",
    # Every job that is handed out asks for its resources at once, which is how an autoscaler learns of it.
    "TUNE_MAX_PENDING_TRIALS_PG": "100000",
}


def run_jobs(planner: Planner, recorder: Recorder, capacity: Capacity, reads: Reads, tick: Callable[[], None]) -> None:
    """Run jobs until the planner has none. `tick` is called several times a second."""
    # Not in each job's `config`, which Tune writes to disk: a storage URI may hold credentials.
    worker = tune.with_parameters(_Worker, capacity=capacity, reads=reads)
    with (
        ThreadPoolExecutor(1) as thread,
        mock.patch.dict(os.environ, _TUNE),
        warnings.catch_warnings(action="ignore"),
        # For its usage statistics, this imports MLflow and every other tracker that is installed, which takes seconds.
        mock.patch("ray.air._internal.usage.tag_callbacks"),
    ):
        events = _Events(Scoring(recorder, thread), Losses(recorder), tick)
        tune.Tuner(
            tune.with_resources(worker, {"cpu": capacity.cpus, "gpu": capacity.gpus}),
            tune_config=tune.TuneConfig(
                search_alg=_Jobs(planner, capacity, events),
                num_samples=-1,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="jobs",
                storage_path=str(capacity.scratch),
                callbacks=[events],
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()


@dataclass(frozen=True)
class _Began:
    """The first event of a job."""

    node: str
    name: str
    idle_gpu: bool


class _Worker(tune.Trainable):
    def setup(self, config: dict[str, Any], capacity: Capacity, reads: Reads) -> None:
        import torch

        torch.set_num_threads(max(1, int(capacity.cpus)))
        self.supplies: Supplies = capacity.supplies
        self.reads, self.holds_gpu = reads, capacity.gpus > 0
        # A cluster may declare a GPU that has no hardware behind it.
        self.cuda = torch.cuda if self.holds_gpu and torch.cuda.is_available() else None
        self.reset_config(config)

    def reset_config(self, config: dict[str, Any]) -> bool:
        self.events = self._events(config["job"])
        return True

    def step(self) -> dict[str, Any]:
        # `done` comes a step after the last event. By then the next job is waiting, so Tune keeps this actor for it.
        event = next(self.events, None)
        if event is None and self.cuda:
            # A CUDA fault breaks the process for good. This then raises, and the next trial gets a new one.
            self.cuda.synchronize()
        return {"event": event, "done": event is None}

    def _events(self, job: Job) -> Iterator[Any]:
        node = f"node {ray.util.get_node_ip_address()}"
        yield _Began(ray.get_runtime_context().get_node_id(), node, self.holds_gpu and not self.cuda)
        try:
            job = replace(job, settings=self.supplies.own_settings(job.settings, self.reads))
        except (OSError, InputError) as error:
            yield Blocked(f"on {node}, {error}")
            return
        for event in run_job(job, self.supplies.own_store(), "cuda" if self.cuda else "cpu", self.holds_gpu):
            reason = event.error.partition("\n")[0] if isinstance(event, Failed) else ""
            # A library that this node lacks would fail one trial after another, each for good.
            lacking = "ModuleNotFoundError" in reason or "pip install" in reason
            yield Blocked(f"on {node}, {reason}") if lacking and isinstance(self.supplies, RemoteSupplies) else event


class _DriverOnly:
    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its set-up for `Tuner.restore`, which is never used."""
        return {}


class _Jobs(_DriverOnly, Searcher):
    def __init__(self, planner: Planner, capacity: Capacity, events: "_Events") -> None:
        super().__init__()
        self.planner = planner
        self.capacity = capacity
        self.events = events

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        # With no job under way, Tune asks this again and again, and calls nothing else.
        self.events.attend()
        running = sum(trial.state == "running" for trial in self.planner.ledger.trials.values())
        # With no node left, one job waits for the next to join.
        free = max(1, self.capacity.slots) - running + len(self.events.scoring.pending)
        if free > 0 and (job := self.planner.next_job()):
            return {"job": job}
        return None if running else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: dict | None = None, error: bool = False) -> None:
        pass


class _Events(_DriverOnly, tune.Callback):
    def __init__(self, scoring: Scoring, losses: Losses, tick: Callable[[], None]) -> None:
        self.scoring = scoring
        self.losses = losses
        self.tick = tick
        self.nodes: dict[str, str] = {}
        self.over: set[str] = set()
        self.error: Exception | None = None

    def on_trial_result(self, iteration: int, trials: list, trial: Any, result: dict, **info: Any) -> None:
        job, event = trial.config["job"], result.pop("event")
        with self._postponing_errors():
            if isinstance(event, _Began):
                if event.idle_gpu and event.node not in self.nodes.values():
                    print(f"semnmt: torch cannot use the GPU of {event.name}, so its CPU trains", file=sys.stderr)
                self.nodes[trial.trial_id] = event.node
                self.losses.started()
            elif event:
                if isinstance(event, Died):
                    self.losses.add(job.trial, self.nodes[trial.trial_id], event.error)
                else:
                    self.scoring.take(job, event)
                if not isinstance(event, Validated):
                    self.over.add(trial.trial_id)

    def on_trial_error(self, iteration: int, trials: list, trial: Any, **info: Any) -> None:
        if trial.trial_id not in self.over:
            self.over.add(trial.trial_id)
            with self._postponing_errors():
                self.losses.add(trial.config["job"].trial, self.nodes.get(trial.trial_id), trial.get_error())

    def on_step_end(self, iteration: int, trials: list, **info: Any) -> None:
        self.attend()

    def attend(self) -> None:
        if self.error:
            raise self.error
        self.scoring.collect()
        self.losses.decide()
        self.tick()

    @contextmanager
    def _postponing_errors(self) -> Iterator[None]:
        """Raised while a result is handled, an error would be buried in one of Tune's."""
        try:
            yield
        except Exception as error:
            self.error = error
