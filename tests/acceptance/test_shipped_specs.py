"""The specs in search_spaces/, run as the docs say. The time limits are for two free cores."""

import csv
import json
import os
import time
from pathlib import Path

import pytest

from semnmt_core.corpus.demo import demo_folder
from tests.core.amr_parser import train_parser
from tests.core.tiny_bert import write_tiny_bert
from tests.sweep.engines.recipes import needs_fairseq
from tests.sweep.sweeping import finish, launch, mlflow_runs

pytestmark = pytest.mark.acceptance

SPECS = Path(__file__).parents[2] / "search_spaces"
FIVE_MINUTES = 300


def sweep(spec, folder, *arguments):
    """Run a sweep from an empty cache. Returns its output, its trials and its seconds."""
    started, out = time.monotonic(), folder / "out"
    run = launch(SPECS / spec, "--out", out, *arguments, program=("-m", "sweeps.run"), SEMNMT_CACHE=folder / "cache")
    output = finish(run)
    seconds = time.monotonic() - started
    print(f"{output}\n{spec}: {seconds:.0f} s")
    return output, complete_trials(out), seconds


def complete_trials(out):
    with (out / "trials.csv").open(encoding="utf-8-sig", newline="") as file:
        trials = list(csv.DictReader(file))
    assert {(trial["phase"], trial["state"]) for trial in trials if trial["state"] != "complete"} <= {
        ("search", "paused")
    }
    return trials


# test_first_hour.py runs amr.yaml, from a wheel.
@pytest.mark.timed
@pytest.mark.parametrize("name", ["kg", "syntax", "radicals", "bert"])
def test_a_demo_sweep_reaches_a_verdict_within_five_minutes(name, tmp_path):
    if name == "bert":
        from transformers import AutoModel, AutoTokenizer

        for kind in (AutoModel, AutoTokenizer):
            kind.from_pretrained("google-bert/bert-base-multilingual-cased")
    output, _, seconds = sweep(f"{name}.yaml", tmp_path)
    check_demo_sweep(name, tmp_path / "out", output, seconds)


def check_demo_sweep(name, out, output, seconds):
    trials = complete_trials(out)
    assert seconds < FIVE_MINUTES
    assert "synthetic" in output.lower()
    assert 40 < max(float(trial["dev_bleu"]) for trial in trials) < (95 if name == "amr" else 100)
    comparisons = json.loads((out / "verdict.json").read_text())["comparisons"]
    assert comparisons and all(0 <= each["p_value"] <= 1 for each in comparisons)
    _, _, runs = mlflow_runs(out)
    assert len(runs) == len(trials)
    assert all({"best_dev_bleu", "best_dev_meteor", "best_dev_ter"} <= run.data.metrics.keys() for run in runs)


@needs_fairseq
def test_the_fairseq_sweep_compares_the_two_engines(tmp_path):
    _, trials, _ = sweep("fairseq.yaml", tmp_path)
    assert {trial["arm"] for trial in trials if float(trial["dev_bleu"]) > 20} == {"fairseq", "semnmt"}
    (comparison,) = json.loads((tmp_path / "out/verdict.json").read_text())["comparisons"]
    assert (comparison["arm"], comparison["against"]) == ("semnmt", "fairseq")


def test_the_default_sweep_completes_on_real_graphs(reference_data, tmp_path):
    sets = ("--set=data.target=zh", "--set=train.max_updates=40", "--set=train.validations=1")
    output, trials, _ = sweep("amr.yaml", tmp_path, "--data", reference_data / "little-prince", *sets)
    assert "synthetic" not in output.lower()
    assert {trial["arm"] for trial in trials if trial["phase"] == "confirm"} == {"baseline", "amr"}


def test_five_minutes_on_one_core_reach_28_bleu_on_multi30k(reference_data, tmp_path):
    arguments = ("--data", reference_data / "multi30k", "--out", tmp_path / "model")
    budget = ("--set=train.max_seconds=300", "--set=train.max_updates=550", "--set=train.validations=1")
    one_core = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
    print(finish(launch("train", SPECS / "multi30k.yaml", *arguments, *budget, under=one_core)))
    assert json.loads((tmp_path / "model/scores.json").read_text())["dev"]["bleu"] >= 28


def write_stand_in(folder):
    """The first rows of the demo corpus, with everything but its AMR graphs."""
    folder.mkdir()
    for path in demo_folder().iterdir():
        split, text = path.name.split(".")[0], path.read_text("utf-8")
        if split in ("train", "dev", "test"):
            end = "\n\n" if path.suffix == ".conllu" else "\n"
            text = end.join(text.split(end)[: 16 if split == "train" else 2]) + end
        if path.suffix != ".amr":
            (folder / path.name).write_text(text, "utf-8")
    return folder


@pytest.mark.parametrize("name", ["amr", "kg", "syntax", "radicals", "bert"])
def test_every_arm_of_a_papers_spec_makes_two_updates_at_full_size(name, tmp_path):
    sets = [
        "train.max_updates=2",
        "train.validations=1",
        "search.trials=1",
        "confirm.seeds=0",
        "decode.length_slack=0.1",
    ]
    if name == "amr":
        sets.append(f"graph.parser={train_parser(tmp_path / 'parser')}")
    if name == "bert":
        sets.append(f"bert.model={write_tiny_bert(tmp_path / 'bert')}")
    corpus = write_stand_in(tmp_path / "corpus")
    _, trials, _ = sweep(f"paper/{name}.yaml", tmp_path, "--data", corpus, *(f"--set={each}" for each in sets))
    assert {trial["updates"] for trial in trials} == {"2"}
