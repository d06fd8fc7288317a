"""What a spec may say about engines. None of this needs fairseq."""

import sys

import pytest

from semnmt_core import InputError
from sweeps.cli import main
from sweeps.compatibility import check_spec
from sweeps.ledger import Ledger
from sweeps.planner.planner import Planner
from tests.sweep.engines.recipes import ALONE, BESIDE_OURS, settings_of
from tests.sweep.sweeping import spec_of, write_spec


def test_each_arm_has_only_the_settings_that_its_engine_reads(tmp_path):
    spec = spec_of(tmp_path, BESIDE_OURS, "fairseq.clip-norm=1")
    theirs, ours = spec.example("theirs").flat(), spec.example("ours").flat()
    assert list(spec.spaces["theirs"].dimensions) == ["fairseq.lr"]
    assert (theirs["engine"], theirs["fairseq.clip_norm"], theirs["train.batch_tokens"]) == ("fairseq", 1, 256)
    assert not {"model.backbone", "train.lr", "graph.source"} & theirs.keys()
    assert ours["engine"] == "semnmt" and not [key for key in ours if key.startswith("fairseq.")]


@pytest.mark.parametrize("text", [ALONE + "space: {fairseq.dropout: {low: 0, high: 0.3}}", BESIDE_OURS])
def test_the_resolved_spec_gives_the_same_sweep(tmp_path, text):
    spec = spec_of(tmp_path, text)
    again = spec_of(tmp_path, spec.as_yaml())
    for arm, space in spec.spaces.items():
        assert again.example(arm).flat() == spec.example(arm).flat()
        assert again.spaces[arm].dimensions == space.dimensions


def test_a_range_of_a_flag_is_whole_only_if_both_ends_are(tmp_path):
    sets = "space.fairseq.dropout={low: 0, high: 0.3}", "space.fairseq.encoder-layers={low: 1, high: 3}"
    assert spec_of(tmp_path, ALONE, *sets).spaces["baseline"].continuous() == ["fairseq.dropout"]


def test_a_plugin_is_found_beside_the_spec(tmp_path):
    (tmp_path / "plugin (old)").mkdir()
    settings = settings_of(tmp_path, text=ALONE + "fairseq.user-dir: plugin (old)")
    assert settings.flat()["fairseq.user_dir"] == str(tmp_path / "plugin (old)")


@pytest.mark.parametrize(
    ("text", "change", "problem"),
    [
        (ALONE, "fairseq.save-dir=here", "fairseq.save_dir: cannot be set: the sweep keeps the checkpoints"),
        (ALONE, "space.fairseq.seed=[1, 2]", "set train.seed"),
        (ALONE, "fairseq.max_update=5", "train.max_updates"),
        (ALONE, "fairseq.finetune_from_model=other.pt", "only the checkpoints that it made"),
        (ALONE, "fairseq.valid_subset=test", "come from `data`"),
        (ALONE, "fairseq.adam_betas=print(1)", "no code in it"),
        (ALONE, "fairseq.a b=1", "not the name of a flag"),
        (ALONE, "fairseq.arch=null", "needs fairseq.arch"),
        (ALONE, "train.lr=0.1", "train.lr: would have no effect"),
        (ALONE, "fairseq.max_tokens=99", "train.batch_tokens: would have no effect"),
        (ALONE, "engine=semnmt", "fairseq.arch: would have no effect"),
        (ALONE, "space.engine=[semnmt, fairseq]", "give each engine an arm"),
        (ALONE, "graph.source=amr", "cannot use a knowledge source, and `graph` is on"),
        (ALONE, "space.graph.source=[none, amr]", "cannot use a knowledge source"),
        (BESIDE_OURS, "arms.theirs.model.width=8", "since arm theirs runs on `engine: fairseq`"),
        (BESIDE_OURS, "controls=widened", "not for arm theirs"),
        (BESIDE_OURS, "controls=shuffled", "needs an arm with a knowledge source"),
    ],
)
def test_what_an_engine_cannot_do_is_refused_by_name(tmp_path, text, change, problem):
    with pytest.raises(InputError) as raised:
        spec_of(tmp_path, text, change)
    assert problem in str(raised.value)


def test_a_sweep_does_not_continue_under_other_flags(tmp_path):
    spec, ledger = spec_of(tmp_path, BESIDE_OURS), Ledger()
    ledger.note(compare_by=None, objective="bleu")
    Planner(spec, ledger, None).next_job()
    check_spec(spec_of(tmp_path, BESIDE_OURS, "fairseq.python=elsewhere", "search.trials=3"), ledger, tmp_path)
    for change in ("fairseq.clip_norm=1", "fairseq.dropout=null", "fairseq.dropout=0.2"):
        with pytest.raises(InputError, match=change.partition("=")[0] + " was"):
            check_spec(spec_of(tmp_path, BESIDE_OURS, change), ledger, tmp_path)


@pytest.mark.parametrize(("python", "problem"), [("absent", "no interpreter at"), (None, "cannot import fairseq")])
def test_a_missing_fairseq_is_reported_before_training(tmp_path, capsys, monkeypatch, python, problem):
    monkeypatch.setenv("SEMNMT_FAIRSEQ_PYTHON", python or sys.executable)
    spec = write_spec(tmp_path, ALONE)
    assert main(["run", str(spec), "--out", str(tmp_path / "out"), "--set", "tracking.enabled=false"]) == 2
    message = capsys.readouterr().err
    assert problem in message and "make fairseq" in message and not (tmp_path / "out").exists()
