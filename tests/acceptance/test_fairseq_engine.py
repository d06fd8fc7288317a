"""The fairseq engine against fairseq's own commands, and in a whole sweep."""

import io
import json
import os
import signal
import subprocess
import zipfile

import pytest

from semnmt_core import prepare
from sweeps.engines.fairseq.data import binarised
from sweeps.engines.fairseq.process import interpreter
from sweeps.results import read_results
from tests.sweep.engines.recipes import BESIDE_OURS, BUDGET, needs_fairseq, settings_of
from tests.sweep.sweeping import finish, launch, mlflow_runs, stop, wait_for, write_spec

pytestmark = [pytest.mark.acceptance, needs_fairseq]

WIDTHS = {"encoder_embed_dim": 16, "decoder_embed_dim": 16}
LAYERS = {"encoder_layers": 1, "decoder_layers": 1, "encoder_attention_heads": 2, "decoder_attention_heads": 2}
RECIPES = {
    "transformer": {
        **{"optimizer": "adam", "lr_scheduler": "inverse_sqrt", "warmup_updates": 4, "update_freq": 2, **LAYERS},
        **{"criterion": "label_smoothed_cross_entropy", "label_smoothing": 0.1, "share_all_embeddings": True},
    },
    "lstm": {"optimizer": "adam", "lr_scheduler": "reduce_lr_on_plateau", "encoder_bidirectional": True},
    "fconv": {"optimizer": "nag", "encoder_layers": "[(16, 3)] * 2", "decoder_layers": "[(16, 3)] * 2"},
    "lightconv": {"optimizer": "adam", "lr_scheduler": "polynomial_decay", "total_num_update": 12, **LAYERS}
    | {"encoder_kernel_size_list": [3], "decoder_kernel_size_list": [3], "weight_softmax": "True"},
}
SAME_WEIGHTS = """
import sys, torch
ours, theirs = (torch.load(path)["model"] for path in sys.argv[1:])
# fairseq neither initialises nor reads these.
names = [name for name in theirs if not name.endswith(("_float_tensor", ".conv.conv_bias"))]
assert ours.keys() == theirs.keys() and all(torch.equal(ours[name], theirs[name]) for name in names)
"""


def fairseq(*arguments, given=""):
    environment = os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    command = [interpreter(), *map(str, arguments)]
    done = subprocess.run(command, input=given, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("arch", RECIPES)
def test_a_trial_resumed_at_each_validation_has_the_weights_of_fairseq_train(tmp_path, arch):
    flags = {"arch": arch, "lr": 0.003, **WIDTHS, **RECIPES[arch]}
    settings = settings_of(
        tmp_path, "train.validations=4", text=f"{BUDGET}engine: fairseq\nfairseq: {json.dumps(flags)}"
    )
    corpus = prepare(settings)
    trainer = settings.trainer(corpus, "cpu")
    while not trainer.finished:
        trainer.advance()
        checkpoint, trainer = trainer.checkpoint(), settings.trainer(corpus, "cpu")
        trainer.restore(checkpoint)
    assert len(trainer.translate("dev").hypotheses) == len(corpus.text.splits["dev"])
    trainer.export(tmp_path / "ours")
    with zipfile.ZipFile(io.BytesIO(checkpoint)) as archive:
        archive.extract("last.pt", tmp_path)

    flags |= {"max_update": 12, "max_tokens": 256, "seed": 1, "cpu": True, "save_dir": tmp_path / "theirs"}
    arguments = [f"--{name.replace('_', '-')}" + f"={value}" * (value is not True) for name, value in flags.items()]
    fairseq("-m", "fairseq_cli.train", binarised(corpus, None), "--num-workers=0", *arguments)
    fairseq("-c", SAME_WEIGHTS, tmp_path / "last.pt", tmp_path / "theirs/checkpoint_last.pt")

    own = tmp_path / "ours/fairseq"
    arguments = ["--path", own / "model.pt", "-s", "src", "-t", "tgt", "--max-len-b=5"]
    assert "H-0" in fairseq("-m", "fairseq_cli.interactive", own, *arguments, given="▁the\n")


def test_a_killed_sweep_goes_on_to_a_verdict_against_fairseq(tmp_path):
    out = tmp_path / "out"
    # Our arm cannot learn at this rate, so the best model is fairseq's.
    sets = ["--set", "train.lr=1e-9", "--set", "train.max_updates=90", "--set", "search.objective=chrf"]
    command = ["run", write_spec(tmp_path, BESIDE_OURS), "--out", out, *sets, "--set", "decode.length_slack=1"]
    driver = launch(*command)
    wait_for(driver, out, lambda results: any(t.arm == "theirs" and t.open and t.updates for t in results.trials))
    assert stop(driver, driver.kill, -signal.SIGKILL)[1] == []
    finish(launch(*command))

    results = read_results(out)
    assert {trial.state for trial in results.trials} == {"complete"} and "fairseq" in results.versions
    comparisons = json.loads((out / "verdict.json").read_text())["comparisons"]
    assert {(each["arm"], each["against"]) for each in comparisons} == {("ours", "theirs")}
    theirs = [run.data for run in mlflow_runs(out)[2] if run.data.params["engine"] == "fairseq"]
    assert len(theirs) == 4
    assert all(run.params["fairseq.arch"] == "transformer" and "best_dev_bleu" in run.metrics for run in theirs)

    best = results.trials[results.best - results.trials[0].number]
    (tmp_path / "in").write_text("\n".join(results.splits["dev"].sources) + "\n")
    finish(launch("translate", out / "best", "-i", tmp_path / "in", "-o", tmp_path / "hyp"))
    assert best.arm == "theirs" and (tmp_path / "hyp").read_text().split("\n")[:-1] == best.hypotheses("dev")
