"""Trains each winner again under fresh seeds."""

import itertools

from sweeps.ledger import Ledger, Winner
from sweeps.planner.controls import Count
from sweeps.planner.winners import choose_winners
from sweeps.spec import Spec

_SEEDS_FOR_EACH_ARM = 100
_SEEDS = 2**32


class Confirmation:
    def __init__(self, spec: Spec, ledger: Ledger, count_parameters: Count) -> None:
        self._spec = spec
        self._ledger = ledger
        self._count = count_parameters
        self.settled = False

    def settle(self) -> None:
        """Choose what to confirm, now that the search is over."""
        seeds = self._spec.options.confirm.seeds
        searched = [trial for trial in self._ledger.trials.values() if trial.phase == "search"]
        winners = choose_winners(self._spec, searched, self._count) if seeds else []
        if (seeds, winners) != self._ledger.round[1:]:
            self._ledger.add_round(seeds, winners)
        self.settled = True

    def unstarted(self) -> int:
        if self.settled:
            return sum(max(0, self._ledger.round.seeds - done) for done, _ in self._confirmed())
        return self._spec.options.confirm.seeds * len(self._spec.arms) * len(self._spec.groups)

    def due(self) -> list[tuple[Winner, int]]:
        """The winners that need another trial, in turn, each with its seed."""
        # Later arms have the larger models, and starting those first leaves less to wait for at the end.
        order = self._confirmed()[::-1]
        order.sort(key=lambda pair: pair[0])
        return [
            (each, (self._first_seed(each) + done) % _SEEDS) for done, each in order if done < self._ledger.round.seeds
        ]

    def _confirmed(self) -> list[tuple[int, Winner]]:
        return [(len(self._ledger.confirmations(winner)), winner) for winner in self._ledger.round.winners]

    def _first_seed(self, winner: Winner) -> int:
        """No seed is the search's, or another arm's: the verdict takes the runs to be independent.

        An arm keeps its block of seeds, wherever arms that are added later put it in the order.
        """
        trials = self._ledger.trials.values()
        for trial in trials:
            if (trial.arm, trial.phase) == (winner.arm, "confirm"):
                return trial.seed
        used = {trial.seed for trial in trials}
        for first in {trial.arm: trial.seed for trial in reversed(trials) if trial.phase == "confirm"}.values():
            used.update(_block(first))
        place = 1 + [arm.name for arm in self._spec.arms].index(winner.arm)
        start = self._spec.settings(winner.arm, winner.values).train.seed + _SEEDS_FOR_EACH_ARM * place
        return next(first for first in itertools.count(start, _SEEDS_FOR_EACH_ARM) if used.isdisjoint(_block(first)))


def _block(first: int) -> list[int]:
    return [(first + index) % _SEEDS for index in range(_SEEDS_FOR_EACH_ARM)]
