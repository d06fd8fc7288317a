"""Tells a worker that died under its trial from one whose node was taken away, which is no fault of the trial's."""

import time
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from semnmt_core import SemnmtError
from sweeps.executor.recorder import Recorder

_SECONDS_OF_DOUBT = 5
"""On a machine that is shutting down, the workers die before the rest of the node does."""
_SECONDS_OF_SILENCE = 180
_MOST_FALSE_STARTS = 25


@dataclass(eq=False)
class _Loss:
    trial: int
    node: str
    error: str
    time: float
    call: Any = None
    """A task on the node. Ray lists a node as alive for half a minute after its death, so only an answer shows life."""


class Losses:
    """A trial counts as running until its loss is decided."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._here = ray.get_runtime_context().get_node_id()
        self._undecided: list[_Loss] = []
        self._false_starts = 0
        self._looked = 0.0

    def started(self) -> None:
        self._false_starts = 0

    def add(self, trial: int, node: str | None, error: BaseException | str | None) -> None:
        """`node` is None if the job had not begun."""
        if node == self._here:
            self._recorder.lost(trial, str(error))
        elif node:
            self._undecided.append(_Loss(trial, node, str(error), time.monotonic()))
        else:
            self._false_starts += 1
            broken = isinstance(error, ray.exceptions.RuntimeEnvSetupError) or getattr(error, "actor_init_failed", None)
            if broken or self._false_starts >= _MOST_FALSE_STARTS:
                raise SemnmtError(f"a worker cannot start; does every node have semnmt's libraries?\n{error}")
            self._preempted(trial)

    def decide(self) -> None:
        if self._undecided and time.monotonic() - self._looked > 1:
            self._looked, alive = time.monotonic(), {node["NodeID"] for node in ray.nodes() if node["Alive"]}
            for loss in list(self._undecided):
                if loss.node not in alive:
                    self._preempted(loss.trial)
                elif self._answers(loss) or self._looked - loss.time > _SECONDS_OF_SILENCE:
                    self._recorder.lost(loss.trial, loss.error)
                else:
                    continue
                self._undecided.remove(loss)

    def _answers(self, loss: _Loss) -> bool:
        if self._looked - loss.time < _SECONDS_OF_DOUBT:
            return False
        there = NodeAffinitySchedulingStrategy(loss.node, soft=False)
        loss.call = loss.call or ray.remote(num_cpus=0, scheduling_strategy=there)(lambda: True).remote()
        if not ray.wait([loss.call], timeout=0)[0]:
            return False
        try:
            return ray.get(loss.call)
        except ray.exceptions.RayError:
            loss.call = None
            return False

    def _preempted(self, trial: int) -> None:
        self._recorder.ledger.update(trial, outcome="preempted", state="paused")
