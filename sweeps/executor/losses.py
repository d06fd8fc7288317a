"""Tells a worker that died under its trial from one whose node was taken away, which is no fault of the trial's."""

import time
from dataclasses import dataclass

import ray

from semnmt_core import SemnmtError
from sweeps.executor.recorder import Recorder

_SECONDS_OF_DOUBT = 10
"""On a machine that is shutting down, workers die some seconds before Ray knows that the node has."""
_MOST_FALSE_STARTS = 25


@dataclass(frozen=True)
class _Loss:
    trial: int
    node: str
    error: str
    decide_at: float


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
        if node is not None:
            doubt = 0 if node == self._here else _SECONDS_OF_DOUBT
            self._undecided.append(_Loss(trial, node, str(error), time.monotonic() + doubt))
            return
        self._false_starts += 1
        broken = isinstance(error, ray.exceptions.RuntimeEnvSetupError) or getattr(error, "actor_init_failed", False)
        if broken or self._false_starts >= _MOST_FALSE_STARTS:
            raise SemnmtError(f"a worker cannot start; does every node have semnmt's libraries?\n{error}")
        self._preempted(trial)

    def decide(self) -> None:
        now = time.monotonic()
        if self._undecided and (now - self._looked > 1 or any(now >= loss.decide_at for loss in self._undecided)):
            self._looked, alive = now, {node["NodeID"] for node in ray.nodes() if node["Alive"]}
            for loss in [loss for loss in self._undecided if loss.node not in alive or now >= loss.decide_at]:
                self._undecided.remove(loss)
                if loss.node in alive:
                    self._recorder.lost(loss.trial, loss.error)
                else:
                    self._preempted(loss.trial)

    def _preempted(self, trial: int) -> None:
        self._recorder.ledger.update(trial, outcome="preempted", state="paused")
