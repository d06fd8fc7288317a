"""Sweeps in which a function stands for training."""

import math
import time

from sweeps.executor.recorder import Recorder
from sweeps.executor.worker import Failed, Paused, Scored, Validated
from sweeps.ledger import Ledger
from sweeps.planner.planner import Planner
from sweeps.results import Point
from sweeps.store import FolderStore, checkpoint_key

DATA = "data: {source: en, target: vi}\ntrain: {max_updates: 10}\n"
RATES = DATA + "space: {train.lr: {low: 1e-4, high: 1e-1, log: true}}\nconfirm: {seeds: 0}\n"
ARMS = f"""{DATA}
space:
  model.backbone: [lstm, bilstm, transformer]
  train.lr: {{low: 1e-4, high: 1e-1, log: true}}
arms:
  baseline: {{}}
  amr:
    graph.source: amr
    space:
      graph.heads: {{values: [2, 3, 4], when: {{model.backbone: transformer}}}}
"""
FINITE = f"""{DATA}
space:
  model.backbone: [lstm, transformer]
  model.layers: {{low: 1, high: 3}}
  model.heads: {{values: [2, 3, 4], when: {{model.backbone: transformer}}}}
confirm: {{seeds: 0}}
"""


def near_the_best_rate(settings):
    return 50 - 10 * abs(math.log10(settings["train.lr"]) + 2)


def count(settings):
    return settings.model.width**2 * (2 if settings.knowledge() else 1)


def perform(job, recorder, score=near_the_best_rate, early=None, trained=lambda job: None):
    """`score` gives a trial's dev BLEU, or None for a failure; `early`, if given, is what its curve shows."""
    if (bleu := score(job.settings)) is None:
        return recorder.record(job.trial, Failed("made up"))
    shown = (early or score)(job.settings)
    for update in range(round(10 * job.progress) + 1, round(10 * job.until) + 1):
        trained(job)
        loss, key = 100 - shown, checkpoint_key(job.trial, update)
        (folder := recorder.store.root / "checkpoints").mkdir(parents=True, exist_ok=True)
        (folder.parent / key).touch()
        point = Point(update, update, update, {"dev_loss_per_char": loss, "dev_loss": 3 * loss}, time.time())
        recorder.record(job.trial, Validated(point, key, job.settings["model.width"] ** 2))
    scores = dict.fromkeys(("bleu", "ter"), bleu if job.until == 1 else shown)
    recorder.record(job.trial, Scored(job.until == 1, {"dev": scores}, {}, 1) if job.last else Paused())


def play(spec, folder, score=near_the_best_rate, ledger=None, workers=1, **more):
    """Run a sweep to its end. `more` goes to `perform`."""
    ledger = ledger or Ledger()
    planner, recorder, jobs = Planner(spec, ledger, count), Recorder(spec, ledger, FolderStore(folder)), []
    while True:
        while len(jobs) < workers and (job := planner.next_job()):
            jobs.append(job)
        if not jobs:
            assert planner.unstarted() == 0 and not planner.has_work()
            return ledger
        perform(jobs.pop(0), recorder, score, **more)


def trials(ledger, **fields):
    return [t for t in ledger.trials.values() if all(getattr(t, name) == value for name, value in fields.items())]
