"""The runs that stand for each arm."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from sweeps.planner.ranking import ranked
from sweeps.results import Results, Trial


@dataclass(frozen=True)
class System:
    """An arm's winning configuration, in one group."""

    arm: str
    group: str | None
    runs: Sequence[Trial]
    """The confirmation trials that have scores or, while there are none, the best search trial."""
    confirmed: bool
    failed: int
    """Confirmation trials that failed."""

    @property
    def label(self) -> str:
        return self.arm if self.group is None else f"{self.arm} ({self.group})"

    def scores(self, split: str, metric: str) -> list[float]:
        return [run.scores[split][metric] for run in self.runs if metric in run.scores.get(split, {})]

    def spread(self, split: str, metric: str) -> tuple[float, float | None] | None:
        """The mean over seeds, and the standard deviation if there are several."""
        scores = self.scores(split, metric)
        return (fmean(scores), stdev(scores) if len(scores) > 1 else None) if scores else None


def find_systems(results: Results) -> dict[tuple[str, str | None], System]:
    """Every arm in every group, whether or not it has any runs yet."""
    systems = {}
    for group in results.groups:
        for arm in results.arms:
            planned = results.confirmed.get((arm.name, group), ())
            runs = [run for run in planned if run.state != "failed" and run.scores.keys() >= results.splits.keys()]
            best = ranked((t for t in searched(results, arm.name, group) if not t.partial), results.objective)[:1]
            failed = sum(run.state == "failed" for run in planned)
            systems[arm.name, group] = System(arm.name, group, runs or best, bool(runs), failed)
    return systems


def searched(results: Results, arm: str, group: str | None) -> list[Trial]:
    """An arm's search trials that have a final score."""
    return [
        trial
        for trial in results.trials
        if (trial.phase, trial.arm, trial.group) == ("search", arm, group) and "bleu" in trial.scores.get("dev", {})
    ]


def dev_bleu(trial: Trial) -> float:
    return trial.scores["dev"]["bleu"]
