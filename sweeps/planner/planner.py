"""Decides the next job, and writes it in the ledger."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sweeps.engines.settings import TrialSettings
from sweeps.ledger import Ledger
from sweeps.planner.clock import Pace, seconds_covered
from sweeps.planner.confirmation import Confirmation
from sweeps.planner.controls import Count
from sweeps.planner.opening import opening_draws
from sweeps.planner.probes import PROBE
from sweeps.planner.search import Moment, Search
from sweeps.planner.starts import remember_earlier_sweeps
from sweeps.planner.stopping import ASHA_RUNGS, next_rung, trails
from sweeps.planner.twins import Twins
from sweeps.planner.winners import unmatched
from sweeps.results import Trial
from sweeps.spec import Spec
from sweeps.spec.space import Values


@dataclass(frozen=True)
class Job:
    """Train a trial from its checkpoint. Starting, resuming, promoting, stopping and confirming are all this."""

    trial: int
    settings: dict[str, Any] = field(repr=False)
    checkpoint: str | None
    progress: float
    until: float
    """The shares of its budget that it has spent, and is to reach. A budget may be in updates or in seconds."""
    last: bool
    """Score it then, even if it has budget left. Any other job goes on to the first validation from there."""
    tests: bool
    """Decode the test splits too."""


class _New(NamedTuple):
    arm: str
    group: str | None
    values: Values
    seed: int | None = None
    """Only a confirmation trial has one of its own."""


class Planner:
    def __init__(self, spec: Spec, ledger: Ledger, count_parameters: Count) -> None:
        self.spec = spec
        self.ledger = ledger
        self._options = options = spec.options.search
        self._confirmation = Confirmation(spec, ledger, count_parameters)
        self._searches: dict[tuple[str, str | None], Search] = {}
        remember_earlier_sweeps(spec, ledger)
        for group in spec.groups:
            draws = opening_draws({arm: spec.space(arm, group) for arm in spec.spaces}, spec.shared, options.seed)
            opening = list(itertools.islice(draws, min(options.opening, options.most_trials)))
            for arm in spec.spaces:
                self._searches[arm, group] = Search(spec, ledger, arm, group, [each[arm] for each in opening])
        self._idle_at: int | None = None
        """The ledger's revision when there was last nothing to start. Workers that wait ask many times a second."""

    def next_job(self) -> Job | None:
        """None if nothing can start until a running job ends or, if none is running, if the sweep is finished."""
        if (picked := self._pick()) is None:
            return None
        trial = self._add(picked) if isinstance(picked, _New) else picked
        if twin := self._twins().ahead(trial):
            trial = self.ledger.adopt(trial.number, twin)
        until, last = (1.0, True) if twin and twin.state == "complete" else self._target(trial)
        self.ledger.start_job(trial.number, until)
        settings, progress = self.settings(trial).flat(), trial.progress if trial.checkpoint else 0.0
        return Job(trial.number, settings, trial.checkpoint, progress, until, last, trial.phase == "confirm")

    def has_work(self) -> bool:
        """Whether there is a job, when none is running."""
        return self._pick() is not None

    def settings(self, trial: Trial) -> TrialSettings:
        """Built afresh from the spec, since the corpus may have moved."""
        return self.spec.settings(trial.arm, {**trial.values, "train.seed": trial.seed})

    def unstarted(self) -> int:
        """At most how many trials are still to be added. Under `search.hours` it is a guess, from the pace so far."""
        new = sum(max(0, search.budget - len(search.trials)) for search in self._open_searches())
        if hours := self._options.hours:
            spent = 3600 * hours - (left := self._seconds_left())
            ended = sum(not trial.open for trial in self.ledger.trials.values())
            new = min(new, math.ceil(ended * max(0.0, left) / spent) if spent > 0 else 0)
        return new + self._confirmation.unstarted()

    def work_left(self) -> float:
        """About how many full trainings are still to start."""
        work = self.budgeted_work()
        if self._options.hours:
            each = Pace(self.ledger.trials.values()).of_new() or math.inf
            work = min(work, max(0.0, self._seconds_left()) * self._slots() / each)
        return work + self._confirmation.unstarted()

    def budgeted_work(self) -> float:
        """About how many full trainings `search.trials` leaves to the search, whatever the time."""
        return sum(search.work_left() for search in self._open_searches())

    def budgeted_probes(self) -> int:
        """How many more trials it lets pause."""
        return sum(search.budget - len(search.trials) for search in self._open_searches() if search.probes())

    def _pick(self) -> Trial | _New | None:
        if self._idle_at == self.ledger.revision:
            return None
        twins = self._twins()
        waiting = (t for t in self.ledger.trials.values() if t.open and t.state == "paused" and not twins.busy(t))
        picked = next(waiting, None) or self._pick_in_search(twins) or self._pick_confirmation(twins)
        if picked is None:
            self._idle_at = self.ledger.revision
        return picked

    def _pick_in_search(self, twins: Twins) -> Trial | _New | None:
        if self._confirmation.settled:
            return None
        seed, rounds = f"{self._options.seed} {len(self.ledger.trials) + 1}", len(self._searches) / self._slots()
        moment = Moment(twins, seed, self._seconds_left(), math.ceil(rounds))
        # The arm that has had least goes first, so that a sweep cut short is still fair.
        for search in sorted(self._searches.values(), key=lambda search: sum(map(_turns, search.trials))):
            if (picked := search.pick(moment)) is not None:
                return picked if isinstance(picked, Trial) else _New(search.arm, search.group, picked)
        searched = [trial for trial in self.ledger.trials.values() if trial.phase == "search"]
        if any(trial.open for trial in searched):
            return None
        for trials in unmatched(self.spec, searched) if self._options.pauses else ():
            if trial := self._searches[trials[0].arm, trials[0].group].best_paused(trials, moment):
                return trial
        self._confirmation.settle()
        return None

    def _pick_confirmation(self, twins: Twins) -> _New | None:
        for (arm, group, values), seed in self._confirmation.due() if self._confirmation.settled else ():
            if not any(twin.open for twin in twins.of(arm, values, seed)):
                return _New(arm, group, dict(values), seed)
        return None

    def _add(self, new: _New) -> Trial:
        seed = {} if new.seed is None else {"train.seed": new.seed}
        settings = self.spec.settings(new.arm, new.values | seed).flat()
        return self.ledger.add_trial(new.arm, new.group, "confirm" if seed else "search", new.values, settings)

    def _target(self, trial: Trial) -> tuple[float, bool]:
        """The share of its budget that a trial is to reach, and whether it is scored there."""
        if trial.phase == "confirm" or trial.partial:
            return 1.0, True
        search = self._searches[trial.arm, trial.group]
        if self._options.stop == "asha":
            if trails(trial, search.trials, ASHA_RUNGS):
                return trial.progress, True
            return (rung := next_rung(trial, ASHA_RUNGS)), rung == 1
        probing = trial.targets[-1] == PROBE and self._options.pauses if trial.targets else search.probes()
        return PROBE if probing else 1.0, True

    def _open_searches(self) -> list[Search]:
        return [] if self._confirmation.settled else list(self._searches.values())

    def _twins(self) -> Twins:
        return Twins(self.spec, self.ledger.trials.values())

    def _slots(self) -> int:
        return max(1, self.ledger.facts.get("slots", 1))

    def _seconds_left(self) -> float:
        hours = self._options.hours
        return 3600 * hours - seconds_covered(self.ledger.search_spans()) if hours else math.inf


def _turns(trial: Trial) -> int:
    """One for being tried, and one more for being finished after a pause."""
    return 1 + (PROBE in trial.targets and trial.targets[-1] == 1)
