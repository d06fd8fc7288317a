"""Real fairseq, without Ray."""

import json
import signal
from pathlib import Path

import pytest

from semnmt_core import DivergedError, InputError, SemnmtError, load, prepare
from sweeps.cli import main
from sweeps.engines.checks import check_arm, flag_variants
from sweeps.engines.fairseq.data import binarised, from_fairseq, to_fairseq
from sweeps.engines.models import export_model, load_model
from sweeps.spec import read_spec
from tests.sweep.engines.recipes import (
    ALONE,
    BESIDE_OURS,
    needs_fairseq,
    settings_of,
    to_the_end,
    trainer_of,
    write_plugin,
)
from tests.sweep.sweeping import launch, spec_of, stop, train_here, write_spec

pytestmark = needs_fairseq


def test_fairseq_gets_our_pieces_and_no_test_split(tmp_path):
    corpus = prepare(settings_of(tmp_path))
    folder = binarised(corpus, None)
    lines = (folder / "dict.tgt.txt").read_bytes().decode().split("\n")[:-1]
    symbols = ["<s>", "<pad>", "</s>", "<unk>", *(line.rpartition(" ")[0] for line in lines)]
    row, pieces = corpus.examples("dev").target[0], corpus.pipeline.subwords.pieces
    assert [symbols[token] for token in to_fairseq(row)] == [pieces[token] for token in row]
    assert from_fairseq([0, *to_fairseq(row), 2, len(symbols)], len(pieces)) == row.tolist()
    assert {path.name.partition(".")[0] for path in folder.iterdir()} == {"dict", "train", "valid"}
    assert binarised(corpus, "no interpreter is needed now") == folder


def test_a_resumed_trial_is_the_same_trial_and_learns(tmp_path):
    whole = trainer_of(tmp_path)
    first, checkpoint, rest = whole.advance(), whole.checkpoint(), to_the_end(whole)
    resumed = trainer_of(tmp_path)
    with pytest.raises(SemnmtError, match="damaged"):
        resumed.restore(checkpoint[:-100])
    resumed.restore(checkpoint)
    assert [(p.updates, p.tokens, p.metrics) for p in to_the_end(resumed)] == [
        (p.updates, p.tokens, p.metrics) for p in rest
    ]
    assert [point.updates for point in (first, *rest)] == [4, 8, 12]
    assert rest[-1].metrics["dev_loss_per_char"] < first.metrics["dev_loss_per_char"]
    assert resumed.translate("dev").hypotheses == whole.translate("dev").hypotheses


def test_budgets_in_seconds_patience_and_divergence(tmp_path):
    assert [point.updates for point in to_the_end(trainer_of(tmp_path, "train.max_seconds=0.001"))] == [1]
    assert [point.updates for point in to_the_end(trainer_of(tmp_path, "fairseq.lr=0", "train.patience=1"))] == [4, 8]
    with pytest.raises(DivergedError):
        to_the_end(trainer_of(tmp_path, "fairseq.lr=1e30"))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("fairseq.dropuot=0.1", "did you mean fairseq.dropout"),
        ("space.fairseq.lr_scheduler=[fixed, nonesuch]", "invalid choice: 'nonesuch'"),
        ("fairseq.share_all_embeddings=1", "should be true or false"),
        ("fairseq.encoder_attention_heads=3", "divisible"),
        ("fairseq.activation_fn=relu --save-dir x", "invalid choice: 'relu --save-dir x'"),
        ("fairseq.user_dir=nowhere", "nowhere"),
    ],
)
def test_a_flag_that_fairseq_rejects_is_bad_input(tmp_path, change, problem):
    spec = spec_of(tmp_path, ALONE, change)
    with pytest.raises(InputError, match=problem):
        check_arm("baseline", spec.example("baseline"), flag_variants(spec.spaces["baseline"]))


def test_fairseq_accepts_the_shipped_spec():
    spec = read_spec(Path(__file__).parents[3] / "search_spaces/fairseq.yaml", ["data.max_rows=60"])
    assert "fairseq" in check_arm("fairseq", spec.example("fairseq"), flag_variants(spec.spaces["fairseq"]))


def test_false_turns_off_a_switch_that_a_plugin_turns_on(tmp_path):
    plugged = f"fairseq.user_dir={write_plugin(tmp_path)}", "fairseq.arch=plugged"
    on, off = trainer_of(tmp_path, *plugged), trainer_of(tmp_path, *plugged, "fairseq.encoder_normalize_before=false")
    assert on.parameters - off.parameters == 2 * 16
    with pytest.raises(InputError, match="invalid choice: 'plugged'"):
        check_arm("baseline", settings_of(tmp_path, "fairseq.arch=plugged"))


def test_train_then_translate_runs_a_plugin_only_when_asked(tmp_path, capsys):
    plugin, out = write_plugin(tmp_path), tmp_path / "my: model"
    sets = [f"fairseq.user_dir={plugin}", "fairseq.arch=plugged", "fairseq.min_len=3", "train.validations=1"]
    assert main(["train", str(write_spec(tmp_path, ALONE)), "--out", str(out), *(f"--set={s}" for s in sets)]) == 0
    sources = prepare(settings_of(tmp_path)).text.splits["dev"].sources()
    (tmp_path / "in").write_text("\n".join(["", *sources]) + "\n")
    translate = ["translate", str(out), "-i", str(tmp_path / "in"), "-o", str(tmp_path / "out")]
    assert main(translate) == 2 and "--user-dir" in capsys.readouterr().err
    assert main([*translate, "--user-dir", str(plugin)]) == 0
    assert (tmp_path / "out").read_text() == "\n" + (out / "dev.txt").read_text()
    assert (tmp_path / "out").read_text().strip()
    (out / "fairseq/model.pt").write_bytes(b"cut short")
    assert main([*translate, "--user-dir", str(plugin)]) == 2


def test_a_fairseq_arm_is_searched_and_confirmed_beside_ours(tmp_path):
    spec = spec_of(tmp_path, BESIDE_OURS, "train.validations=1", "confirm.seeds=1")
    trials = list(train_here(spec, tmp_path).trials.values())
    assert {trial.state for trial in trials} == {"complete"}, [trial.error for trial in trials]
    *searched, confirmed = (trial for trial in trials if trial.arm == "theirs")
    assert {trial.values["fairseq.lr"] for trial in searched} == {0.01, 0.02}
    assert [list(trial.scores) for trial in searched] == [["dev"]] * 2 and "test" in confirmed.scores
    assert confirmed.seed != searched[0].seed and confirmed.parameters > 0
    assert len({frozenset(trial.evaluations[0].metrics) for trial in trials}) == 1


def test_one_engines_model_replaces_the_others(tmp_path):
    spec, best = spec_of(tmp_path, BESIDE_OURS), tmp_path / "best"
    trainers = {arm: (settings := spec.example(arm)).trainer(prepare(settings), "cpu") for arm in spec.spaces}
    trainers["theirs"].advance()
    export_model(trainers["ours"], best)
    (best / "notes").write_text("mine")
    export_model(trainers["theirs"], best)
    assert {path.name for path in best.iterdir()} == {"model.json", "subwords.model", "fairseq", "notes"}
    (best / "fairseq/notes").write_text("mine too")
    export_model(trainers["theirs"], best)
    assert (best / "fairseq/notes").read_text() == "mine too"
    assert json.loads((best / "model.json").read_text())["engine"] == "fairseq"
    assert len(load_model(best).translate(["the cat", ""], None, {})) == 2
    export_model(trainers["ours"], best)
    assert {path.name for path in best.iterdir()} == {"model.json", "subwords.model", "model.safetensors", "notes"}
    assert len(load(best).translate(["the cat"])) == 1


def test_fairseq_and_its_files_go_with_a_parent_that_is_killed():
    code = "from sweeps.engines.fairseq.process import *; s = Session(None); print(s.folder, flush=True); "
    parent = launch(program=("-c", code + "import time; time.sleep(600)"))
    folder = Path(parent.stdout.readline().strip())
    assert folder.is_dir()
    assert stop(parent, parent.kill, -signal.SIGKILL)[1] == [] and not folder.parent.exists()
