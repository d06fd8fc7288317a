"""One real sweep on Ray and MLflow, which is killed, interrupted, moved and extended. The tests read what it left."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from semnmt_core import load
from sweeps.cli import main
from sweeps.results import read_results
from sweeps.spec import read_spec
from tests.core.toys import write_graph_task
from tests.sweep.invariants import Watch, check_invariants
from tests.sweep.sweeping import TINY, TWO_ARMS, finish, launch, mlflow_runs, stop, train_here, wait_for, write_spec

SPEC = (
    TINY.replace("max_updates: 12", "max_updates: 30")
    + TWO_ARMS
    + """  broken: {train.lr: 1e30}
name: story
search: {trials: 1, sampler: random}
confirm: {seeds: 2}
resources: {workers: 1, gpus: 0}
"""
)
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def tracer(log):
    """A command prefix that logs network calls, where none can leave the machine. Empty if that cannot be had."""
    prefix = [*LOOPBACK_ONLY, "strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind,sendto,sendmsg,sendmmsg"]
    prefix += ["-o", str(log)]
    works = shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode
    return prefix if works else []


def midway(phase):
    return lambda results: any(t.phase == phase and t.open and t.updates for t in results.trials[1:])


def live_through(root):
    write_graph_task(root / "corpus")
    (root / "home").mkdir()
    spec, first, seen = write_spec(root, SPEC), root / "first", {}
    home = {"HOME": root / "home", "MPLCONFIGDIR": root / "matplotlib"}
    (watch := Watch(first)).start()

    driver = launch("run", spec, "--out", first, **home)
    wait_for(driver, first, lambda results: True)
    seen["second driver"] = finish(launch("run", spec, "--out", first), 2)
    wait_for(driver, first, midway("search"))
    _, seen["orphans of kill"] = stop(driver, driver.kill, -signal.SIGKILL)
    seen["status"] = finish(launch("status", first))

    driver = launch("run", spec, "--out", first, **home)
    wait_for(driver, first, lambda results: results.looks and midway("confirm")(results))
    seen["interrupted"], seen["orphans of Ctrl-C"] = stop(driver, lambda: os.killpg(driver.pid, signal.SIGINT), 130)
    _, parent, runs = mlflow_runs(first)
    seen["statuses"] = [run.info.status for run in (parent, *runs)]
    watch.end()
    check_invariants(first, watch)

    moved, under = first.rename(root / "moved here"), tracer(root / "strace.log")
    larger = ["--set", "search.trials=2", "--set", "confirm.seeds=3"]
    seen["output"] = finish(launch("run", spec, "--out", moved, *larger, under=under, **home))
    return seen | {"traced": bool(under), "root": str(root)}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    # Where tests run in parallel, only the first process to need the sweep runs it.
    record = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "story.json"
    with FileLock(record.with_suffix(".lock")):
        if not record.exists():
            record.write_text(json.dumps(live_through(tmp_path_factory.mktemp("story"))))
    return json.loads(record.read_text())


@pytest.fixture(scope="module")
def results(seen):
    return read_results(Path(seen["root"]) / "moved here")


def test_stopping_is_clean(seen):
    assert "another command is running this sweep" in seen["second driver"]
    assert seen["orphans of kill"] == seen["orphans of Ctrl-C"] == []
    assert "is interrupted" in seen["status"] and "paused" in seen["status"]
    assert "Traceback" not in seen["interrupted"]
    assert "RUNNING" not in seen["statuses"] and seen["statuses"][0] == "KILLED"


def test_each_trial_has_one_row_and_ends_as_if_never_interrupted(results, tmp_path):
    assert results.finished and results.looks == 2
    assert [t.arm for t in results.trials if t.phase == "search"] == ["baseline", "amr", "broken", "baseline", "amr"]
    assert {key: len(trials) for key, trials in results.confirmed.items()} == {("baseline", None): 3, ("amr", None): 3}
    for trial in results.trials:
        expected = ("failed", []) if trial.arm == "broken" else ("complete", [10, 20, 30])
        assert (trial.state, [point.updates for point in trial.evaluations]) == expected
    calm = train_here(read_spec(results.folder / "spec.yaml", ["search.trials=1", "confirm.seeds=2"]), tmp_path).trials
    by_identity = {(trial.arm, trial.seed, str(trial.values)): trial for trial in results.trials}
    for trial in calm.values():
        # One of the first round may never have been started, if its winner was overtaken.
        if found := by_identity.get((trial.arm, trial.seed, str(trial.values))) or trial.number <= 5:
            assert [p.metrics for p in found.evaluations] == [p.metrics for p in trial.evaluations]


def test_each_trial_has_one_mlflow_run(results):
    check_invariants(results.folder)
    client, parent, runs = mlflow_runs(results.folder)
    runs.sort(key=lambda run: int(run.data.tags["semnmt.trial"]))
    for trial, run in zip(results.trials, runs, strict=True):
        run_id, data = run.info.run_id, run.data
        assert (data.tags["semnmt.trial"], data.tags["mlflow.parentRunId"]) == (str(trial.number), parent.info.run_id)
        assert float(data.params["train.lr"]) == trial.settings["train.lr"]
        curve = [(point.step, point.value) for point in client.get_metric_history(run_id, "dev_loss")]
        assert curve == [(point.updates, point.metrics["dev_loss"]) for point in trial.evaluations]
        (artifact,) = [file.path for file in client.list_artifacts(run_id)]
        assert (run.info.status, artifact) == (
            ("FAILED", "traceback.txt") if trial.error else ("FINISHED", "samples.html")
        )
        for metric in ("bleu", "chrf", "meteor", "ter") if trial.scores else ():
            assert data.metrics[f"best_dev_{metric}"] == trial.scores["dev"][metric]
    assert parent.info.status == "FINISHED"
    assert {"report.html", "verdict.json"} <= {file.path for file in client.list_artifacts(parent.info.run_id)}


def test_the_folder_holds_the_table_the_verdict_and_the_best_model(results, seen):
    rows = list(csv.DictReader((results.folder / "trials.csv").read_text().splitlines()))
    assert [(int(row["trial"]), row["state"]) for row in rows] == [(t.number, t.state) for t in results.trials]
    verdict = json.loads((results.folder / "verdict.json").read_text())
    assert ("amr", "baseline", "test") in [(c["arm"], c["against"], c["split"]) for c in verdict["comparisons"]]
    best = results.trials[results.best - 1]
    assert best.scores["dev"]["bleu"] == max(trial.scores["dev"]["bleu"] for trial in results.trials if trial.scores)
    files = {".amr": Path(seen["root"]) / "corpus/dev.amr"} if best.arm == "amr" else {}
    assert load(results.folder / "best").translate(results.splits["dev"].sources, files=files) == best.hypotheses("dev")
    assert [path.name for path in (results.folder / "checkpoints").iterdir()] == [f"{best.number:04}-30"]
    assert "graph" in results.splits["test"].annotations["amr"][0]
    assert " left\n" in seen["output"] and "semnmt ui '" in seen["output"] and "\x1b" not in seen["output"]


def test_a_changed_spec_is_refused_and_the_folder_is_untouched(results, capsys):
    before = (results.folder / "ledger.db").read_bytes()
    assert main(["run", str(results.folder / "spec.yaml"), "--out", str(results.folder), "--set=model.ffn=8"]) == 2
    assert "model.ffn was 32 and is now 8" in capsys.readouterr().err
    assert (results.folder / "ledger.db").read_bytes() == before


def test_nothing_is_left_in_the_home_folder(seen):
    assert list((Path(seen["root"]) / "home").iterdir()) == []


def test_nothing_leaves_the_machine(seen):
    if not seen["traced"]:
        pytest.skip("needs strace, ip and a network namespace")
    log = (Path(seen["root"]) / "strace.log").read_text(errors="replace")
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', log))
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in log
