"""`semnmt status`."""

import argparse
from pathlib import Path

from sweeps.progress import ending, new_console, open_trials, standing
from sweeps.results import read_results
from sweeps.tables import SYNTHETIC, leaderboard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="SWEEP_DIR", help="a sweep folder, which may be in use")


def run(args: argparse.Namespace) -> None:
    results, console = read_results(args.folder), new_console()
    state = "finished" if results.finished else "running" if results.running else "interrupted (its command resumes it)"
    progress = standing(results.trials, results.unstarted, results.work, results.slots)
    console.print(f"Sweep {results.name} is {state}: {progress}")
    if any(trial.open for trial in results.trials):
        console.print("", open_trials(results.trials))
    if any(trial.scores for trial in results.trials):
        console.print("", leaderboard(results))
    for trial in results.trials:
        if trial.state == "failed":
            console.print(ending(trial), soft_wrap=True)
    if results.synthetic:
        console.print(SYNTHETIC)
