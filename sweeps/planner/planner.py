"""Decides the next job, and writes it in the ledger."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sweeps.engines.settings import TrialSettings
from sweeps.ledger import Ledger, Winner
from sweeps.planner.controls import Count
from sweeps.planner.opening import opening_draws
from sweeps.planner.samplers import SAMPLERS
from sweeps.planner.stopping import RUNGS, next_rung, trails
from sweeps.planner.winners import choose_winners
from sweeps.results import Phase, Trial
from sweeps.spec import Spec
from sweeps.spec.space import Values

Cell = tuple[str, str | None]
"""An arm and a value of `compare_by`: what has one budget and one winner."""
_LONGEST_WALK = 100_000
_SEEDS_FOR_EACH_ARM = 100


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
    """Score it then, even if it has budget left."""
    tests: bool
    """Decode the test splits too."""


class Planner:
    def __init__(self, spec: Spec, ledger: Ledger, count_parameters: Count) -> None:
        self.spec = spec
        self.ledger = ledger
        self._count = count_parameters
        self._search = spec.options.search
        cells = [(arm, group) for group in spec.groups for arm in spec.spaces]
        self._budgets: dict[Cell, int] = {cell: spec.space(*cell).size(self._search.trials) for cell in cells}
        self._chosen = False
        self._openings = {}
        for group in spec.groups:
            draws = opening_draws({arm: spec.space(arm, group) for arm in spec.spaces}, spec.shared, self._search.seed)
            self._openings[group] = list(itertools.islice(draws, min(self._search.opening, self._search.trials)))

    def next_job(self) -> Job | None:
        """None if nothing can start until a running job ends or, if none is running, if the sweep is finished."""
        trial = self._paused() or self._new_search_trial() or self._new_confirmation()
        if trial is None:
            return None
        rungs = RUNGS[self._search.stop] if trial.phase == "search" else ()
        stop = trails(trial, self._searched((trial.arm, trial.group)), rungs)
        until = trial.progress if stop else next_rung(trial, rungs)
        self.ledger.start_job(trial.number, until)
        settings, tests = self.settings(trial).flat(), trial.phase == "confirm"
        return Job(trial.number, settings, trial.checkpoint, trial.progress, until, stop or until == 1, tests)

    def has_work(self) -> bool:
        """Whether there may be a job, when none is running."""
        searching = any(len(self._searched(cell)) < budget for cell, budget in self._budgets.items())
        return bool(self._paused() or searching or (self._choose() and self.unstarted()))

    def settings(self, trial: Trial) -> TrialSettings:
        """Built afresh from the spec, since the corpus may have moved."""
        return self.spec.settings(trial.arm, {**trial.values, "train.seed": trial.seed})

    def unstarted(self) -> int:
        """At most how many trials are still to be added."""
        searches = sum(max(0, budget - len(self._searched(cell))) for cell, budget in self._budgets.items())
        if self._chosen:
            return searches + sum(max(0, self.ledger.round.seeds - done) for done, _ in self._confirmed())
        return searches + self.spec.options.confirm.seeds * len(self.spec.arms) * len(self.spec.groups)

    def _paused(self) -> Trial | None:
        return next((trial for trial in self.ledger.trials.values() if trial.state == "paused"), None)

    def _searched(self, cell: Cell) -> list[Trial]:
        return [t for t in self.ledger.trials.values() if t.phase == "search" and (t.arm, t.group) == cell]

    def _new_search_trial(self) -> Trial | None:
        # The cell with the fewest trials goes first, so that a sweep cut short is still fair.
        for cell in sorted(self._budgets, key=lambda cell: len(self._searched(cell))):
            earlier = self._searched(cell)
            if len(earlier) < self._budgets[cell]:
                space, taken = self.spec.space(*cell), [trial.values for trial in earlier]
                for values in self._candidates(cell, earlier):
                    if values not in taken and space.valid(values):
                        return self._add(*cell, "search", values, {})
                self._budgets[cell] = len(earlier)
        return None

    def _candidates(self, cell: Cell, earlier: list[Trial]) -> Iterator[Values]:
        arm, group = cell
        space, seed = self.spec.space(arm, group), f"{self._search.seed} {len(self.ledger.trials) + 1}"
        yield from (draws[arm] for draws in self._openings[group])
        if space.dimensions:
            yield from SAMPLERS[self._search.sampler](space, earlier, self._search.objective, seed)
        # A sampler may keep proposing what is invalid or taken. These find what is left, or prove that nothing is.
        yield from space.draws(seed)
        yield from itertools.islice(space.grid(), _LONGEST_WALK)

    def _choose(self) -> bool:
        """Settle what to confirm, once no search trial is open. Returns whether it is settled."""
        searched = [trial for trial in self.ledger.trials.values() if trial.phase == "search"]
        if not self._chosen and not any(trial.open for trial in searched):
            seeds = self.spec.options.confirm.seeds
            winners = choose_winners(self.spec, searched, self._count) if seeds else []
            if (seeds, winners) != self.ledger.round[1:]:
                self.ledger.add_round(seeds, winners)
            self._chosen = True
        return self._chosen

    def _new_confirmation(self) -> Trial | None:
        if not self._choose():
            return None
        # Later arms have the larger models, and starting those first leaves less to wait for at the end.
        done, winner = min(reversed(self._confirmed()), key=lambda pair: pair[0], default=(0, None))
        if winner is None or done >= self.ledger.round.seeds:
            return None
        # No seed is the search's, or another arm's: the verdict takes the runs to be independent.
        block = _SEEDS_FOR_EACH_ARM * (1 + [arm.name for arm in self.spec.arms].index(winner.arm))
        seed = (self.spec.settings(winner.arm, winner.values).train.seed + block + done) % 2**32
        return self._add(winner.arm, winner.group, "confirm", dict(winner.values), {"train.seed": seed})

    def _confirmed(self) -> list[tuple[int, Winner]]:
        return [(len(self.ledger.confirmations(winner)), winner) for winner in self.ledger.round.winners]

    def _add(self, arm: str, group: str | None, phase: Phase, values: Values, changes: Values) -> Trial:
        return self.ledger.add_trial(arm, group, phase, values, self.spec.settings(arm, values | changes).flat())
