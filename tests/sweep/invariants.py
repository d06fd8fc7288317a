"""What must hold of a sweep after any fault. The fault tests and the soak all ask here."""

import json
import os
import sqlite3
import threading
from collections import Counter, defaultdict
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

from sweeps.results import read_results
from tests.sweep.sweeping import mlflow_runs, stop


class Watch(threading.Thread):
    """Notes each checkpoint that appears in a folder, which shows what was trained twice whatever the ledger says."""

    def __init__(self, folder):
        super().__init__(daemon=True)
        self.folder = Path(folder)
        self.writes = defaultdict(list)
        self.most_for_one_trial = 0
        self._over = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.end()

    def end(self):
        self._over.set()
        self.join()

    def run(self):
        seen = set()
        while not self._over.wait(0.03):
            with suppress(FileNotFoundError), os.scandir(self.folder / "checkpoints") as entries:
                now = {(*map(int, e.name.split("-")), e.inode()) for e in entries if not e.name.startswith(".")}
                for trial, updates, _ in sorted(now - seen):
                    self.writes[trial].append(updates)
                seen = now
                self.most_for_one_trial = max([self.most_for_one_trial, *Counter(each[0] for each in now).values()])

    def repeats(self):
        """For each time that a trial went back, how many checkpoint intervals it trained again."""
        steps = ((own, before, after) for own in self.writes.values() for before, after in pairwise(own))
        return [
            len({each for each in own if after <= each <= before}) for own, before, after in steps if after <= before
        ]


def stop_cleanly(driver, send, code):
    """Stop a driver, and return its output once none of its processes is left."""
    output, orphans = stop(driver, send, code)
    assert orphans == [], f"processes outlived the driver: {orphans}"
    assert "Traceback" not in output, output
    return output


def outcomes(folder):
    """How many jobs ended in each way."""
    with closing(sqlite3.connect(Path(folder) / "ledger.db")) as ledger:
        return Counter(outcome for (outcome,) in ledger.execute("SELECT outcome FROM jobs"))


def check_invariants(folder, watch=None, storage=None, tracked=True):
    """Check a sweep that has no driver. `storage` is the store that has its checkpoints. Returns the counts."""
    results = read_results(Path(folder))
    trials = results.trials
    assert [trial.number for trial in trials] == list(range(1, len(trials) + 1))
    identities = {(t.arm, t.group, t.phase, t.seed, json.dumps(t.values, sort_keys=True)) for t in trials}
    assert len(identities) == len(trials), "a trial has two ledger rows"
    for trial in trials:
        updates = [point.updates for point in trial.evaluations]
        assert updates == sorted(set(updates)), f"trial {trial.number} has a point twice"
    counts = {"trials": len(trials), "points": sum(len(trial.evaluations) for trial in trials)}
    if results.finished:
        assert None not in outcomes(folder), "a job never ended"
        counts["checkpoints"] = _check_checkpoints(results, storage)
    if watch:
        assert watch.writes and max(watch.repeats(), default=0) <= 1, f"too much was repeated: {dict(watch.writes)}"
        # The latest, its spare, and one that the ledger has yet to hear of.
        assert watch.most_for_one_trial <= 3
        counts["intervals repeated"] = sum(watch.repeats())
    return counts | (_check_mlflow(results) if tracked else {})


def _check_checkpoints(results, storage):
    local = [f"checkpoints/{path.name}" for path in (results.folder / "checkpoints").glob("*")]
    assert not (storage and local), "checkpoints are in the folder, and not only in storage"
    keys = storage.keys_under("checkpoints") if storage else local
    owners = Counter(int(key.partition("/")[2].partition("-")[0]) for key in keys)
    assert owners.keys() <= {trial.number for trial in results.trials if trial.state == "paused"} | {results.best}
    assert max(owners.values()) <= 2 and results.trials[results.best - 1].checkpoint in keys
    return len(keys)


def _check_mlflow(results):
    client, parent, runs = mlflow_runs(results.folder)
    runs.sort(key=lambda run: int(run.data.tags["semnmt.trial"]))
    assert [int(run.data.tags["semnmt.trial"]) for run in runs] == [trial.number for trial in results.trials]
    assert "RUNNING" not in {run.info.status for run in (parent, *runs)}
    points = 0
    for trial, run in zip(results.trials, runs, strict=True):
        curve = [(point.step, point.value) for point in client.get_metric_history(run.info.run_id, "dev_loss")]
        assert sorted(curve) == [(point.updates, point.metrics["dev_loss"]) for point in trial.evaluations]
        points += len(curve)
        assert run.info.artifact_uri.startswith(results.folder.as_uri() + "/"), "artifacts point to another folder"
        if trial.scores or trial.error:
            names = {file.path for file in client.list_artifacts(run.info.run_id)}
            assert ("traceback.txt" if trial.error else "samples.html") in names
    return {"MLflow runs": len(runs), "MLflow points": points}
