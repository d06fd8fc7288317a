"""The waits that are not training: between a sweep's trials, for help, and for a spec's error."""

import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.speed.bench import SEMNMT, Bench, run
from benchmarks.speed.table import Table, verdict
from semnmt_core import SemnmtError
from sweeps.folder import SweepFolder

TRIALS, QUICK_TRIALS, ROUNDS = 10, 3, 9
_SPEC = """\
data: {dir: demo, source: en, target: vi}
train: {max_updates: 40, batch_tokens: 512, validations: 2}
space:
  train.lr: {low: 3e-3, high: 1e-2, log: true}
confirm: {seeds: 0}
resources: {workers: 1}
search: {sampler: tpe}
"""


def measure(bench: Bench) -> Table:
    table = Table("Overheads: wall-clock seconds")

    def add(name: str, seconds: list[float], target: float) -> None:
        median = statistics.median(seconds)
        figures = {"Samples": len(seconds), "Median": median, "Worst": max(seconds), "Target": target}
        table.add({"Wait": name, **figures, "Result": verdict(median < target)})

    with tempfile.TemporaryDirectory() as scratch:
        spec, faulty, out = (Path(scratch) / name for name in ("overhead.yaml", "faulty.yaml", "sweep"))
        spec.write_text(_SPEC)
        faulty.write_text(_SPEC + "model: {widht: 64}\n")
        rounds = range(bench.rounds(ROUNDS))
        add("`semnmt --help`", [run(SEMNMT, "--help").wall for _ in rounds], 0.5)
        add("A spec error", [run(SEMNMT, "run", faulty, "--out", out, status=2).wall for _ in rounds], 1.0)
        trials = QUICK_TRIALS if bench.quick else TRIALS
        sweep = run(SEMNMT, "run", spec, "--out", out, "--set", f"search.trials={trials}")
        add("Each trial after the first", _between_trials(out), 0.5)
    table.notes.append(
        f"The sweep has {trials} small trials on the demo corpus, one at a time, mirrored into MLflow, and took"
        f" {sweep.wall:.0f} s. A trial's overhead is the time from the end of the one before to its own end, less its"
        " training, validation and beam search. So it includes building the model, checkpoints and final scoring."
    )
    return table


def _between_trials(folder: Path) -> list[float]:
    results = SweepFolder(folder).read()
    if failed := [trial for trial in results.trials if trial.state != "complete"]:
        raise SemnmtError(f"trial {failed[0].number} did not complete: {failed[0].error}")
    rows = results.corpora[results.arms[0].name]["rows"]["dev"]
    return [
        trial.ended - before.ended - trial.seconds - rows / trial.sentences_per_second
        for before, trial in pairwise(sorted(results.trials, key=lambda trial: trial.ended))
    ]
