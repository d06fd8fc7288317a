"""Many short trials, while the driver and its workers are killed at random: `python -m benchmarks.soak`.

It fails unless the sweep ends as one that nothing disturbed would, with flat driver memory and bounded disk.
"""

import argparse
import random
import signal
import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from sweeps.results import read_results
from tests.core.toys import write_graph_task
from tests.sweep.invariants import Watch, check_invariants, outcomes, stop_cleanly
from tests.sweep.sweeping import TRAINING, descendants, launch, write_spec

SPEC = """
name: soak
data: {{dir: corpus, source: en, target: vi, vocab_size: 320, max_rows: 64}}
model: {{width: 8, layers: 1, ffn: 8, heads: 1}}
train: {{max_updates: 3, batch_tokens: 32, validations: 3, precision: float32}}
decode: {{beam: 1, length_slack: 0.1}}
space: {{train.lr: {{low: 1e-3, high: 1e-1, log: true}}, model.dropout: {{low: 0, high: 0.3}}}}
search: {{trials: {searched}}}
confirm: {{seeds: {seeds}}}
resources: {{gpus: 0, workers: 2}}
"""
_DRIVER_SHARE = 0.3
_MOST_GROWTH_MB = 40
_SECONDS_UNTIL_STUCK = 180


def plan_kills(trials: int, seeds: int, kills: int, rng: random.Random) -> list[tuple[int, str, float]]:
    """After how many trials have begun, whom to kill, and how many seconds later. The last falls in confirmation."""
    drivers = max(1, round(kills * _DRIVER_SHARE))
    victims = rng.sample(["driver"] * (drivers - 1) + ["worker"] * (kills - drivers), kills - 1)
    # Every third of the driver's deaths comes while it starts again, before it has trained anything.
    for index in [index for index, victim in enumerate(victims) if victim == "driver"][1::3]:
        victims[index] = "start-up"
    # A kill waits for a worker to be at work, so the last of these leaves some trials to come.
    marks = sorted(rng.sample(range(2, (trials - seeds) * 9 // 10), kills - 1))
    plan = [(mark, victim, rng.uniform(0, 0.2)) for mark, victim in zip(marks, victims, strict=True)]
    plan = [*plan, (trials - seeds + 1, "driver", 0.0)]
    for kill in [kill for kill in plan if kill[1] == "start-up"]:
        plan.remove(kill)
        after = rng.choice([index for index, (_, victim, _) in enumerate(plan) if victim == "driver"])
        plan.insert(after + 1, (0, "start-up", rng.uniform(0.5, 8)))
    return plan


class Soak:
    def __init__(self, root: Path, trials: int, seeds: int) -> None:
        write_graph_task(root / "corpus")
        (root / "tmp").mkdir()
        self.root, self.out = root, root / "out"
        self.spec = write_spec(root, SPEC.format(searched=trials - seeds, seeds=seeds))
        self.memory: list[tuple[int, float]] = []
        """The number of trials and the driver's megabytes, while it trains."""
        self.most_bytes = self.most_scratch = 0
        self._start()

    def kill(self, mark: int, victim: str, delay: float) -> None:
        self.follow(lambda begun: begun >= mark)
        time.sleep(delay)
        if victim == "worker":
            self.follow(lambda _: self._kill_worker())
        else:
            self.most_scratch = max(self.most_scratch, _size(self.root / "tmp"))
            stop_cleanly(self.driver, self.driver.kill, -signal.SIGKILL)
            self._start()

    def follow(self, until) -> None:
        """Watch the sweep until `until`, given the number of trials begun, holds."""
        changed = time.monotonic()
        while not until(begun := self._count("trials")):
            assert self.driver.poll() is None, f"the driver ended early:\n{self.driver.communicate()[0]}"
            assert time.monotonic() - changed < _SECONDS_UNTIL_STUCK, "the sweep is stuck"
            if (jobs := self._count("jobs")) > self._jobs:
                self._jobs, changed = jobs, time.monotonic()
                self.most_bytes = max(self.most_bytes, _size(self.out / "checkpoints"))
                # Its first jobs are handed out before it has loaded all that it needs.
                if jobs > self._jobs_at_start + 4:
                    self.memory.append((begun, psutil.Process(self.driver.pid).memory_info().rss / 1e6))
            time.sleep(0.05)

    def _start(self) -> None:
        self._jobs = self._jobs_at_start = self._count("jobs")
        self.driver = launch("run", self.spec, "--out", self.out, TMPDIR=self.root / "tmp")

    def _kill_worker(self) -> bool:
        for worker in descendants(self.driver, TRAINING):
            with suppress(psutil.NoSuchProcess):
                worker.kill()
                return True
        return False

    def _count(self, table: str) -> int:
        uri = f"{(self.out / 'ledger.db').as_uri()}?mode=ro"
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as ledger:
            return ledger.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
        return 0


def soak(trials: int = 200, kills: int = 20, seed: int = 0) -> dict[str, object]:
    """Returns the figures, and raises `AssertionError` if an invariant does not hold."""
    started, seeds = time.monotonic(), 3
    plan = plan_kills(trials, seeds, kills, random.Random(seed))
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="soak", dir="/tmp") as name, Watch(Path(name) / "out") as watch:
        run = Soak(Path(name), trials, seeds)
        try:
            for kill in plan:
                run.kill(*kill)
            run.follow(lambda begun: begun >= trials)
            stop_cleanly(run.driver, lambda: None, 0)
        finally:
            run.driver.kill()
        counts, results = check_invariants(run.out, watch), read_results(run.out)
        states = Counter(trial.state for trial in results.trials)
        assert results.finished and len(results.trials) >= trials and "failed" not in states, states
        assert not list((run.root / "tmp").glob("semnmt-*")), "Ray's scratch folders were left behind"
        figures = {"kills": dict(Counter(victim for _, victim, _ in plan)), **counts, "states": dict(states)}
        figures |= {"jobs": dict(outcomes(run.out)), **_memory(run.memory, trials)}
        figures["most checkpoints of one trial"] = watch.most_for_one_trial
        sizes = {"checkpoints at most": run.most_bytes, "checkpoints at the end": _size(run.out / "checkpoints")}
        sizes |= {"Ray's scratch folder at most": run.most_scratch, "sweep folder": _size(run.out)}
        figures |= {f"{name}, MB": round(size / 1e6, 2) for name, size in sizes.items()}
    return figures | {"seconds": round(time.monotonic() - started)}


def _memory(samples: list[tuple[int, float]], trials: int) -> dict[str, object]:
    quarters = [[mb for begun, mb in samples if (begun - 1) * 4 // trials == quarter] for quarter in range(4)]
    medians = [round(statistics.median(quarter)) for quarter in quarters if quarter]
    # The sampler's libraries are loaded when the opening draws are over, which is in the first quarter.
    assert medians and medians[-1] - medians[:2][-1] < _MOST_GROWTH_MB, f"the driver's memory grew: {medians}"
    return {"driver memory by quarter, MB": medians, "driver memory at most, MB": round(max(mb for _, mb in samples))}


def _size(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                total += path.lstat().st_size
    return total


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    for label, figure in soak(**vars(parser.parse_args())).items():
        print(f"{label:32} {figure}")
