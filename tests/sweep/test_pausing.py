"""Pauses and shared training, with real models."""

import csv
import shutil
from pathlib import Path

import pytest

from sweeps.cli import main
from sweeps.compatibility import check_spec
from sweeps.executor.recorder import Recorder
from sweeps.executor.worker import Validated, run_job
from sweeps.ledger import Ledger
from sweeps.planner.planner import Planner
from sweeps.results import read_results
from sweeps.spec import read_spec
from sweeps.store import FolderStore
from tests.core.toys import write_graph_task
from tests.sweep.engines.recipes import ALONE, needs_fairseq, to_the_end, trainer_of
from tests.sweep.sweeping import TINY, finish, launch, mlflow_runs, spec_of, train_here, write_spec


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    return write_graph_task(tmp_path / "corpus")


def curve(points):
    """The training loss is left out: it is a mean since the last validation."""
    return [(p.updates, {name: v for name, v in p.metrics.items() if name != "train_loss"}) for p in points]


@pytest.mark.parametrize("text", [TINY, pytest.param(ALONE, marks=needs_fairseq)], ids=["semnmt", "fairseq"])
def test_a_pause_lands_at_a_tenth_and_changes_nothing(tmp_path, text):
    whole, first, second = (
        trainer_of(tmp_path, "train={max_updates: 20, validations: 2}", text=text) for _ in range(3)
    )
    assert first.advance(pause=0.1).updates == 2
    assert len(first.translate("dev").hypotheses) > 1
    second.restore(first.checkpoint())
    assert curve(to_the_end(second)) == curve(to_the_end(whole))
    assert second.translate("dev").hypotheses == whole.translate("dev").hypotheses


def test_a_budget_in_seconds_pauses_too(tmp_path):
    trainer = trainer_of(tmp_path, "train={max_updates: 1000000, max_seconds: 100, validations: 1}", text=TINY)
    assert 0.1 <= trainer.advance(pause=0.001).seconds < 50 and not trainer.finished


def test_shared_weights_score_as_if_trained_afresh(tmp_path):
    text = TINY + "confirm.seeds: 0\nspace: {decode.length_slack: [0.01, 1.0], decode.beam: [1, 3]}"
    spec, ledger, store, trained = spec_of(tmp_path, text, "train.lr=0.03"), Ledger(), FolderStore(tmp_path), 0
    planner, recorder = Planner(spec, ledger, len), Recorder(spec, ledger, store)
    while job := planner.next_job():
        for event in run_job(job, store, "cpu"):
            trained += isinstance(event, Validated)
            recorder.record(job.trial, event)
    assert (trained, [trial.state for trial in ledger.trials.values()]) == (3, ["complete"] * 4)
    other = next(t for t in ledger.trials.values() if not t.values.items() & ledger.trials[1].values.items())
    pinned = spec_of(tmp_path, text, "train.lr=0.03", *(f"{key}={value}" for key, value in other.values.items()))
    alone = train_here(pinned, tmp_path / "alone").trials[1]
    assert (other.scores, curve(other.evaluations)) == (alone.scores, curve(alone.evaluations))


@pytest.mark.parametrize("sets", [[], ["search={sampler: gp, stop: auto}"]], ids=["saved", "new defaults"])
def test_a_released_sweep_has_no_work_until_it_is_extended(tmp_path, sets):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/sweep-1.zip", tmp_path / "old")
    spec, ledger = read_spec(tmp_path / "old/spec.yaml", sets), Ledger(tmp_path / "old/ledger.db")
    check_spec(spec, ledger, tmp_path)
    assert not Planner(spec, ledger, len).has_work()
    planner = Planner(read_spec(tmp_path / "old/spec.yaml", [*sets, "confirm.seeds=3"]), ledger, len)
    seeds = sorted(planner.next_job().settings["train.seed"] for _ in range(2))
    assert seeds == [103, 203] and planner.next_job() is None


@pytest.mark.parametrize("tracked", [False, pytest.param(True, marks=pytest.mark.acceptance)])
def test_a_sweep_on_ray_shows_which_trials_are_partly_trained(tmp_path, capsys, tracked):
    text = TINY + "space: {train.lr: {low: 1e-3, high: 5e-2, log: true}}\nresources: {workers: 1, gpus: 0}\n"
    spec = write_spec(tmp_path, text + "search: {trials: 6, objective: dev_loss}\nconfirm: {seeds: 0}")
    shown = finish(launch("run", spec, "--out", out := tmp_path / "out", "--set", f"tracking.enabled={tracked}"))
    rows, results = list(csv.DictReader((out / "trials.csv").read_text().splitlines())), read_results(out)
    assert sorted((row["state"], row["updates"], row["partly_trained"]) for row in rows) == [
        *[("complete", "12", "False")] * 3,
        *[("paused", "2", "True")] * 3,
    ]
    assert all(row["dev_bleu"] and row["dev_meteor"] and row["dev_ter"] for row in rows)
    assert results.finished and results.trials[results.best - 1].state == "complete"
    assert main(["status", str(out)]) == 0
    for page in (shown, capsys.readouterr().out, (out / "report.html").read_text()):
        assert "paused at 17%" in page and "partly trained" in page
    for run in mlflow_runs(out)[2] if tracked else ():
        trial = results.trials[int(run.data.tags["semnmt.trial"]) - 1]
        assert (run.info.status, run.data.tags["semnmt.partly_trained"]) == ("FINISHED", str(trial.partial).lower())
        assert run.data.metrics["best_dev_ter"] == trial.scores["dev"]["ter"]
