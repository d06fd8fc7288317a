"""Writes what happens to jobs in the ledger, and deletes the checkpoints that it makes useless."""

import time

from semnmt_core import SemnmtError
from sweeps.executor.worker import Blocked, Died, Event, Failed, Paused, Scored, Validated
from sweeps.ledger import Ledger
from sweeps.planner.checkpoints import best_model, worth_keeping
from sweeps.planner.twins import Twins
from sweeps.results import Trial
from sweeps.spec import Spec
from sweeps.store import Store, prune_checkpoints

MOST_LOSSES = 3
"""A trial under which this many workers die at one point, as when it needs too much memory, has failed."""


class Recorder:
    def __init__(self, spec: Spec, ledger: Ledger, store: Store) -> None:
        self.spec = spec
        self.ledger = ledger
        self.store = store

    def record(self, number: int, event: Event) -> None:
        match event:
            case Validated(point, checkpoint, parameters):
                progress = {"updates": point.updates, "seconds": point.seconds, "parameters": parameters}
                self.ledger.update(number, point, None, checkpoint=checkpoint, **progress)
                prune_checkpoints(self.store, self._checkpoints(), number)
            case Paused():
                self.ledger.update(number, outcome="paused", state="paused")
            case Scored(complete, scores, signatures, speed):
                state = "complete" if complete else "paused" if self.spec.options.search.pauses else "stopped"
                self._end(number, state, scores=scores, signatures=signatures, sentences_per_second=speed)
            case Failed(error):
                self._end(number, "failed", error=error)
            case Died(error):
                self.lost(number, error)
            case Blocked(reason):
                raise SemnmtError(f"trial {number} cannot go on: {reason}. Put that right, and the sweep can continue")

    def lost(self, number: int, error: str) -> None:
        """A worker died. The trial goes on from its checkpoint."""
        self.ledger.update(number, outcome="lost", state="paused")
        if self.ledger.losses(number) >= MOST_LOSSES:
            self._end(number, "failed", error=f"Its worker died {MOST_LOSSES} times.\n\n{error}")

    def settle(self) -> None:
        """With no worker at work: pause the trials that were running, and clear away what their workers left."""
        for trial in list(self.ledger.trials.values()):
            if trial.state == "running":
                self.ledger.update(trial.number, outcome="interrupted", state="paused")
        self._prune()
        prune_checkpoints(self.store, self._checkpoints())

    def best(self) -> Trial | None:
        """The best trial on dev, controls aside."""
        return best_model(self.spec, self.ledger.trials.values())

    def _end(self, number: int, state: str, **changes: object) -> None:
        self.ledger.update(number, None, state, state=state, ended=time.time(), **changes)
        self._prune(number)

    def _prune(self, *ended: int) -> None:
        trials = self.ledger.trials
        kept = worth_keeping(self.spec, trials.values())
        dropped = [number for number, trial in trials.items() if trial.checkpoint and number not in kept]
        for number in dropped:
            state = trials[number].state
            self.ledger.update(number, checkpoint=None, state="stopped" if state == "paused" else state)
        # A checkpoint that a trial is done with may have been written by its twin.
        twins = Twins(self.spec, trials.values())
        for number in {*dropped, *(twin.number for each in (*ended, *dropped) for twin in twins.family(trials[each]))}:
            if trials[number].state != "running":
                prune_checkpoints(self.store, self._checkpoints(), number)

    def _checkpoints(self) -> set[str]:
        return {trial.checkpoint for trial in self.ledger.trials.values() if trial.checkpoint}
