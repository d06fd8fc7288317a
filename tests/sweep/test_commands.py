import csv
import io
import json
import signal
import sqlite3
import sys

import pytest

from semnmt_core import Trainer
from sweeps.cli import main
from sweeps.results import Arm, Results, Trial
from sweeps.tables import trials_csv
from tests.core.toys import write_graph_task
from tests.sweep.sweeping import TINY, TWO_ARMS, finish, launch, write_spec

LIST_MODULES = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import sweeps.cli; sweeps.cli.main()"
HEAVY = {"ray", "mlflow", "optuna", "torch", "numpy", "pyarrow"}


@pytest.fixture
def spec(tmp_path):
    write_graph_task(tmp_path / "corpus")
    return write_spec(tmp_path, TINY + TWO_ARMS)


def semnmt(*arguments):
    return main(list(map(str, arguments)))


def test_help_and_a_spec_error_import_nothing_heavy(spec):
    for arguments in (["--help"], ["run", spec, "--set", "model.widht=1"]):
        modules = set(finish(launch(*arguments, program=("-c", LIST_MODULES))).splitlines()[-1].split())
        assert "sweeps.cli" in modules and not modules & HEAVY


def test_a_dry_run_shows_the_space_and_writes_nothing(spec, tmp_path, capsys):
    sets = ["--set", "space.model.heads=[2, 3, 4]", "--set", "data={dir: demo, vocab_size: 400}"]
    assert semnmt("run", spec, "--dry-run", "--out", tmp_path / "out", *sets) == 0
    shown = capsys.readouterr().out
    assert "Arm amr (graph): 2 configurations, times any value of train.lr" in shown
    assert "synthetic" in shown and "lr=0.0" in shown and "no valid configuration has model.heads = 3" in shown
    assert all(f"  {what}: " in shown for what in ("Arm baseline", "Arm amr", "Time", "Memory", "Disk"))
    assert not (tmp_path / "out").exists()


def test_a_dry_run_starts_no_ray_and_does_without_a_missing_corpus(spec, tmp_path):
    (tmp_path / "corpus/dev.amr").unlink()
    shown = finish(launch("run", spec, "--dry-run", program=("-c", LIST_MODULES)))
    assert "No estimate: " in shown and "dev.amr" in shown
    assert not set(shown.splitlines()[-1].split()) & {"ray", "mlflow"}


def test_bad_input_exits_with_2_and_leaves_no_folder(spec, tmp_path, capsys):
    (tmp_path / "corpus/dev.amr").unlink()
    assert semnmt("run", spec, "--out", tmp_path / "out") == 2
    assert "dev.amr" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["run", "train"])
def test_a_folder_of_other_things_is_left_alone(spec, tmp_path, capsys, command):
    before = sorted((tmp_path / "corpus").iterdir())
    assert semnmt(command, spec, "--out", tmp_path / "corpus") == 2
    assert "choose another --out" in capsys.readouterr().err and sorted((tmp_path / "corpus").iterdir()) == before


def test_a_ledger_that_is_missing_damaged_or_from_a_later_release_is_refused(tmp_path, capsys):
    assert semnmt("status", tmp_path) == 2
    sqlite3.connect(tmp_path / "ledger.db").execute("PRAGMA user_version = 99").connection.close()
    assert semnmt("status", tmp_path) == 2
    (tmp_path / "ledger.db").write_text("not a database" * 100)
    assert semnmt("ui", tmp_path) == 2
    messages = capsys.readouterr().err.splitlines()
    assert all(part in line for part, line in zip(("no ledger", "later release", "not a data"), messages, strict=True))


def test_text_in_trials_csv_is_never_a_formula(tmp_path):
    trial = Trial(1, "=SUM(A1)", None, "search", 1, "failed", {"a": "@x", "b": -1}, {})
    results = Results("name", tmp_path, [Arm(trial.arm, ["a", "b"])], [trial], [], {}, {}, "vi")
    (row,) = csv.DictReader(io.StringIO(trials_csv(results).decode()))
    assert (row["arm"], row["a"], row["b"], row["dev_bleu"]) == ("'=SUM(A1)", "'@x", "-1", "")


def test_train_continues_after_an_interruption_and_translate_repeats_its_output(spec, tmp_path, capsys, monkeypatch):
    command, corpus = ["train", spec, "--arm", "amr", "--set", "train.lr=0.03", "--out"], tmp_path / "corpus"
    modules = finish(launch(*command, tmp_path / "whole", program=("-c", LIST_MODULES))).splitlines()[-1].split()
    assert not {"ray", "mlflow", "optuna"} & set(modules)

    model, advance = tmp_path / "model", Trainer.advance
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "advance", lambda t: signal.raise_signal(signal.SIGTERM) if t.updates else advance(t))
        assert semnmt(*command, model) == 130
    assert semnmt(*command, model) == 0
    shown, scores = capsys.readouterr().out, json.loads((model / "scores.json").read_text())
    assert "Continuing from update 4" in shown and all(text in shown for text in scores["signatures"].values())
    assert (model / "model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()
    assert not (tmp_path / "model.training").exists()
    assert semnmt(*command, model, "--set", "model.width=8") == 2
    assert "model.width was 16 and is now 8" in capsys.readouterr().err

    translate = ["translate", model, "--amr", corpus / "dev.amr"]
    assert semnmt(*translate, "-i", corpus / "dev.en", "-o", tmp_path / "dev.out") == 0
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((corpus / "dev.en").read_bytes())))
    assert semnmt(*translate) == 0
    assert capsys.readouterr().out == (tmp_path / "dev.out").read_text() == (model / "dev.txt").read_text()
    assert semnmt(*translate, "-i", corpus / "dev.en", "-o", corpus / "dev.en") == 2
