"""A sweep's systems and their sentence-level statistics, each worked out once."""

from collections.abc import Iterator
from functools import cached_property

from semnmt_core import Scorer
from sweeps.results import Comparison, Results
from sweeps.verdict.difference import Runs
from sweeps.verdict.systems import System, find_systems


class Evidence:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.systems = find_systems(results)
        self.splits = [split for split in results.splits if split != "dev"] or ["dev"]
        """Those on which systems are compared: the test splits or, failing any, dev."""
        self._statistics: dict[str, dict[int, Runs]] = {}

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.results.target, self.results.tokenised)

    def pairs(self) -> Iterator[tuple[Comparison, System, System]]:
        """The comparisons in which both systems have a confirmation run."""
        for comparison in self.results.comparisons:
            arm, against = (self.systems[name, comparison.group] for name in (comparison.arm, comparison.against))
            if arm.confirmed and against.confirmed:
                yield comparison, arm, against

    def is_control(self, comparison: Comparison) -> bool:
        return any(arm.control and arm.name in (comparison.arm, comparison.against) for arm in self.results.arms)

    def statistics(self, system: System, split: str) -> Runs:
        """[seeds, sentences, 10], for a confirmed system."""
        if split not in self._statistics:
            # One call for all systems, so that the references are read once.
            confirmed = [other for other in self.systems.values() if other.confirmed]
            outputs = [run.hypotheses(split) for other in confirmed for run in other.runs]
            rows = self.scorer.bleu_statistics(outputs, self.results.splits[split].references)
            self._statistics[split] = {}
            for other in confirmed:
                self._statistics[split][other.runs[0].number], rows = rows[: len(other.runs)], rows[len(other.runs) :]
        return self._statistics[split][system.runs[0].number]
