"""What a running sweep shows: a line for each trial that ends and, on a terminal, a live table below them."""

import time
from collections.abc import Collection
from datetime import timedelta
from statistics import fmean, median

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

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


def seconds_left(trials: Collection[Trial], unstarted: int, slots: int) -> float | None:
    """From the pace of the trials so far; None before the first validation."""
    paces = {trial.number: trial.seconds / trial.progress for trial in trials if trial.progress}
    if not paces:
        return None
    pace = fmean(paces.values())
    scoring = median([t.ended - t.evaluations[-1].time for t in trials if t.ended and t.scores] or [0])
    left = [(1 - trial.progress) * paces.get(trial.number, pace) + scoring for trial in trials if trial.open]
    left += [pace + scoring] * unstarted
    return max(sum(left) / slots, *left, 0)


def standing(trials: Collection[Trial], unstarted: int, slots: int) -> str:
    ended = sum(not trial.open for trial in trials)
    left = seconds_left(trials, unstarted, slots)
    estimate = f", about {timedelta(seconds=round(left))} left" if left else ""
    return f"{ended} of {len(trials) + unstarted} trials ended{estimate}"


def ending(trial: Trial) -> str:
    result = dev_scores(trial.scores["dev"]) if trial.scores else str(trial.error).partition("\n")[0]
    return (
        f"trial {trial.number} ({trial.arm}, {trial.phase}) {trial.state}: {result}  {describe(trial.values)}".strip()
    )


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
        self.ended = {trial.number for trial in trials if not trial.open}
        self.printed = time.monotonic()

    def show(self, trials: Collection[Trial], unstarted: int) -> bool:
        """Returns whether a trial has ended since the last call."""
        line = standing(trials, unstarted, self.slots)
        fresh = [trial for trial in trials if not trial.open and trial.number not in self.ended]
        for trial in fresh:
            self.ended.add(trial.number)
            self.console.print(ending(trial), soft_wrap=True)
        if self.console.is_terminal:
            self.update(Group(Text(), open_trials(trials), Text(line)), refresh=True)
        elif fresh or time.monotonic() - self.printed > _SECONDS_BETWEEN_PLAIN_LINES:
            self.console.print(f"  {line}")
            self.printed = time.monotonic()
        return bool(fresh)
