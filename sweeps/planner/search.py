"""The search of one arm, for one value of `compare_by`: whether to try a new configuration or finish a paused one."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sweeps.ledger import Ledger
from sweeps.planner.clock import Pace
from sweeps.planner.history import History
from sweeps.planner.options import UNLIMITED
from sweeps.planner.probes import PROBE, by_promise, finishes_due, finishes_in_all
from sweeps.planner.samplers import SAMPLERS, Sampler
from sweeps.planner.starts import elsewhere, first_tries
from sweeps.planner.twins import DECODE, Twins, model_of
from sweeps.results import Trial
from sweeps.spec import Spec
from sweeps.spec.space import Values

_LONGEST_WALK = 100_000
_MOST_COUNTED = 200
_MOST_FAILURES = 10


@dataclass(frozen=True)
class Moment:
    """How the whole sweep stands when a job is picked."""

    twins: Twins
    seed: str
    seconds_left: float
    """Of `search.hours`; infinite without it."""
    rounds: int
    """How many trials in turn a worker must train for every arm to finish one."""


class Search:
    def __init__(self, spec: Spec, ledger: Ledger, arm: str, group: str | None, openings: list[Values]) -> None:
        self.arm, self.group = arm, group
        self.space, self._options, self._ledger = spec.space(arm, group), spec.options.search, ledger
        self._elsewhere = elsewhere(spec, ledger, arm, self.space)
        starts = first_tries(spec, self.space, self._elsewhere)
        self._first = starts + openings[: max(0, self._options.opening - len(starts))]
        size = self.space.size(min(self._options.most_trials, _MOST_COUNTED))
        self.budget = size if size < _MOST_COUNTED else self._options.most_trials
        """The most trials. It falls if the space proves to be used up."""

    @property
    def trials(self) -> list[Trial]:
        everyone = self._ledger.trials.values()
        return [t for t in everyone if t.arm == self.arm and t.phase == "search" and t.group == self.group]

    def pick(self, moment: Moment) -> Trial | Values | None:
        """A partly trained trial to finish, or a new configuration; None if there is nothing to start now."""
        trials = self.trials
        if not self._options.pauses:
            return self._new(trials, moment) if self._may_add(trials, moment) else None
        for trial in trials:
            if trial.partial and (twin := moment.twins.ahead(trial)) and twin.state == "complete":
                return trial
        probed = len({model_of(t.values) for t in trials if PROBE in t.targets and not t.open} | _finishing(trials))
        if len(_finishing(trials)) < finishes_due(probed) and (due := self.best_paused(trials, moment, True)):
            return due
        if self._may_add(trials, moment) and (values := self._new(trials, moment)) is not None:
            return values
        return self._last_finish(trials, moment)

    def probes(self) -> bool:
        """Whether a new trial is to pause. It need not if there are few, and all would be finished anyway."""
        trials, hours = self.trials, self._options.hours
        if not self._options.pauses or all(key.startswith(DECODE) for key in self.space.dimensions):
            return False
        whole = sum(trial.targets[:1] not in ((), (PROBE,)) for trial in trials)
        new = self.budget - whole
        return bool(hours or finishes_due(new)) or new > finishes_in_all(self._options.most_trials - whole)

    def work_left(self) -> float:
        """About how many full trainings the trial budget still holds, beside the jobs under way."""
        trials = self.trials
        new = max(0, self.budget - len(trials))
        if not self.probes():
            return new
        finishes = min(self._finishes(trials) - len(_finishing(trials)), new + sum(t.progress < 1 for t in trials))
        return new * PROBE + max(0, finishes) * (1 - PROBE)

    def best_paused(
        self, among: Sequence[Trial], moment: Moment, thrifty: bool = False, in_time: bool = True
    ) -> Trial | None:
        """The partly trained trial from which most is to be expected or, if `thrifty`, most for its cost."""
        trials = self.trials
        paused = {t.number for t in among if t.partial and PROBE in t.targets and not moment.twins.busy(t)}
        if paused and in_time and self._options.hours:
            pace = Pace(trials)
            paused &= {trial.number for trial in among if pace.to_finish(trial) <= moment.seconds_left}
        places = [place for place, trial in enumerate(trials) if trial.number in paused]
        if len(places) < 2:
            return trials[places[0]] if places else None
        from sweeps.planner.forecast import Forecast

        forecast = Forecast(self._history(trials, moment))
        worth = forecast.gains() / (forecast.costs() if thrifty else 1)
        return trials[max(places, key=worth.__getitem__)]

    def _last_finish(self, trials: list[Trial], moment: Moment) -> Trial | None:
        """No configuration is to be added, so once the probes are in, what is left goes on the best of them."""
        if any(trial.open and trial.targets[-1:] in ((), (PROBE,)) for trial in trials):
            return None
        if not any(trial.state == "complete" or trial.open for trial in trials):
            # An arm needs one fully trained model, whatever the time.
            return self.best_paused(trials, moment) or self.best_paused(trials, moment, in_time=False)
        leader = self.best_paused(by_promise(trials, self._options.objective)[:1], moment)
        wanted = len(_finishing(trials)) < self._finishes(trials)
        return leader or (self.best_paused(trials, moment) if wanted else None)

    def _finishes(self, trials: list[Trial]) -> int:
        """How many probes the budget lets finish. Trials that never paused have had their share."""
        whole = sum(PROBE not in trial.targets for trial in trials)
        most = self._options.most_trials
        return UNLIMITED if most == UNLIMITED else finishes_in_all(max(0, most - whole))

    def _may_add(self, trials: list[Trial], moment: Moment) -> bool:
        if len(trials) >= self.budget:
            return False
        if not trials or moment.seconds_left == math.inf:
            return True
        if sum(trial.state == "failed" for trial in trials) >= _MOST_FAILURES and not any(t.updates for t in trials):
            # Failing takes no time, so the clock alone would let it go on for hours.
            return False
        pace = Pace(trials)
        # A probe is of use only if there is time to finish it, and the other arms' too.
        needed = pace.of_new(PROBE) + moment.rounds * pace.of_new(1 - PROBE) if self.probes() else pace.of_new()
        return needed < moment.seconds_left

    def _new(self, trials: list[Trial], moment: Moment) -> Values | None:
        taken, waiting = [trial.values for trial in trials], False
        for values in self._candidates(trials, moment):
            if values not in taken and self.space.valid(values):
                if not any(twin.open for twin in moment.twins.of(self.arm, values)):
                    return values
                waiting = True
        if not waiting:
            self.budget = len(trials)
        return None

    def _candidates(self, trials: list[Trial], moment: Moment) -> Iterator[Values]:
        yield from self._first
        if self.space.dimensions:
            yield from self._sampler(self._history(trials, moment))
        # A sampler may keep proposing what is invalid or taken. These find what is left, or prove that nothing is.
        yield from self.space.draws(moment.seed)
        yield from itertools.islice(self.space.grid(), _LONGEST_WALK)

    @cached_property
    def _sampler(self) -> Sampler:
        return SAMPLERS[self._options.sampler](self.space)

    def _history(self, trials: list[Trial], moment: Moment) -> History:
        return History(self.space, self._options, trials, self._elsewhere, moment.seed)


def _finishing(trials: list[Trial]) -> set[str]:
    """The models that were probed and then chosen. One that failed makes room for another."""
    chosen = (t for t in trials if PROBE in t.targets and (t.state == "complete" or (t.open and t.targets[-1] == 1)))
    return {model_of(trial.values) for trial in chosen}
