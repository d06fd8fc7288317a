"""What a running sweep shows: a line for each trial that ends and, on a terminal, a live table below them."""

import time
from collections.abc import Collection
from datetime import timedelta

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from sweeps.planner.clock import Pace
from sweeps.planner.probes import PROBE
from sweeps.results import Trial
from sweeps.tables import describe, dev_scores, plain_table

_WIDTH_OF_LOGS = 200
_SECONDS_BETWEEN_PLAIN_LINES = 60


def new_console() -> Console:
    """Prints users' text as it is, with no markup."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_LOGS
    return console


def seconds_left(trials: Collection[Trial], work: float, slots: int) -> float:
    """For the jobs under way and so many more full trainings, at the pace so far; 0 before the first validation."""
    pace = Pace(trials)
    left = [pace.of_new(PROBE) if t.targets[-1:] == (PROBE,) else pace.to_finish(t) for t in trials if t.open]
    return max((sum(left) + work * pace.of_new()) / slots, *left, 0)


def standing(trials: Collection[Trial], unstarted: int, work: int | None, slots: int) -> str:
    ended, partial = sum(not trial.open for trial in trials), sum(trial.partial for trial in trials)
    left = seconds_left(trials, unstarted if work is None else work, slots)
    estimate = f", about {timedelta(seconds=round(left))} left" if left else ""
    return (
        f"{ended} of {len(trials) + unstarted} trials ended{f' ({partial} partly trained)' * bool(partial)}{estimate}"
    )


def ending(trial: Trial) -> str:
    result = dev_scores(trial.scores["dev"]) if trial.scores else str(trial.error).partition("\n")[0]
    name = f"trial {trial.number} ({trial.arm}, {trial.phase})"
    return f"{name} {trial.standing}: {result}  {describe(trial.values)}".strip()


def open_trials(trials: Collection[Trial]) -> Group:
    table = plain_table("trial", "arm", "phase", "state", "done", "dev loss", "dev BLEU", "searched")
    for trial in (trial for trial in trials if trial.open):
        last = trial.evaluations[-1].metrics if trial.evaluations else {}
        figures = (f"{last[key]:.2f}" if last else "" for key in ("dev_loss", "dev_bleu"))
        cells = str(trial.number), trial.arm, trial.phase, trial.state, f"{trial.progress:.0%}", *figures
        table.add_row(*map(Text, (*cells, describe(trial.values))))
    return Group(*[table] * bool(table.rows))


class Progress(Live):
    def __init__(self, console: Console, trials: Collection[Trial], slots: int) -> None:
        super().__init__(console=console, auto_refresh=False, transient=True)
        self.slots = slots
        self.ended = {(trial.number, trial.ended) for trial in trials if not trial.open}
        self.printed = time.monotonic()

    def show(self, trials: Collection[Trial], unstarted: int, work: int) -> bool:
        """Returns whether a trial has ended since the last call."""
        line = standing(trials, unstarted, work, self.slots)
        fresh = [trial for trial in trials if not trial.open and (trial.number, trial.ended) not in self.ended]
        for trial in fresh:
            self.ended.add((trial.number, trial.ended))
            self.console.print(ending(trial), soft_wrap=True)
        if self.console.is_terminal:
            self.update(Group(Text(), open_trials(trials), Text(line)), refresh=True)
        elif fresh or time.monotonic() - self.printed > _SECONDS_BETWEEN_PLAIN_LINES:
            self.console.print(f"  {line}")
            self.printed = time.monotonic()
        return bool(fresh)
