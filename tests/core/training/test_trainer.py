import numpy as np
import pytest
import torch

from semnmt_core import DivergedError, SemnmtError, Trainer, load, prepare
from semnmt_core.training.muon import orthogonalise
from tests.core.toys import BACKBONES, tiny, trained, write_graph_task


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return tiny(data__dir=str(write_graph_task(tmp_path_factory.mktemp("task"))))


def same_weights(one, other):
    return all(map(torch.equal, one.model.state_dict().values(), other.model.state_dict().values()))


@pytest.mark.parametrize(
    "changes",
    [{"model.backbone": backbone} for backbone in BACKBONES]
    + [{"train.optimizer": "muon", "train.accumulate": 2, "train.precision": "bfloat16"}, {"train.optimizer": "sgd"}],
    ids=str,
)
def test_a_resumed_trial_is_bit_identical(task, changes):
    # Two batches make an epoch, and the pauses fall both on and between validations.
    shape = {"train.max_updates": 6, "train.validations": 2, "train.batch_tokens": 2048}
    settings = task.replace(shape | {"graph.source": "amr", "graph.width": 8} | changes)
    whole, checkpoint = trained(settings), None
    for until in (2, 3, 6):
        resumed = Trainer(prepare(settings), "cpu")
        if checkpoint:
            resumed.restore(checkpoint)
        assert resumed.advance(until).updates == until
        checkpoint = resumed.checkpoint()
    assert resumed.finished
    assert same_weights(whole, resumed)
    assert whole.translate("dev").hypotheses == resumed.translate("dev").hypotheses


def test_the_seed_decides_the_weights(task):
    assert not same_weights(trained(task), trained(task.replace({"train.seed": 2})))


def test_accumulated_batches_make_the_update_of_one_large_batch(task, monkeypatch):
    plain = {"model.dropout": 0, "train.optimizer": "sgd", "train.lr": 0.5, "train.max_updates": 1}
    trainers = []
    for batches in ([np.arange(30)], [np.arange(5), np.arange(5, 30)]):
        monkeypatch.setattr(
            "semnmt_core.corpus.batches.Epochs.rows", lambda _, number, batches=batches: batches[number]
        )
        trainers.append(trained(task.replace(plain | {"train.accumulate": len(batches)})))
    torch.testing.assert_close(*(trainer.model.state_dict() for trainer in trainers))


def test_clipping_bounds_the_step(task):
    settings = task.replace({"train.optimizer": "sgd", "train.lr": 1, "train.clip_norm": 0.01, "train.max_updates": 1})
    before, after = Trainer(prepare(settings), "cpu"), trained(settings)
    start, end = (torch.nn.utils.parameters_to_vector(trainer.model.parameters()) for trainer in (before, after))
    assert (end - start).norm().item() == pytest.approx(0.01, rel=1e-2)


def test_a_stale_trial_decays_and_ends_early(task):
    stuck = {
        "train.lr": 1e-30,
        "train.max_updates": 100,
        "train.validations": 25,
        "train.patience": 2,
        "train.warmup": 0,
    }
    trainer, rates = Trainer(prepare(task.replace(stuck)), "cpu"), {}
    while not trainer.finished:
        evaluation = trainer.advance()
        rates[evaluation.updates] = evaluation.metrics["lr"] / 1e-30
    assert rates == pytest.approx({4: 1, 8: 1, 12: 1, 15: 1 / 6})


def test_a_budget_in_seconds_ends_the_trial(task):
    assert 0 < trained(task.replace({"train.max_updates": 10**6, "train.max_seconds": 0.2})).updates < 10**4


def test_the_best_weights_are_used_and_not_the_last(task, tmp_path):
    settings = task.replace({"train.max_updates": 40, "train.validations": 2, "train.lr": 0.02})
    trainer = Trainer(prepare(settings), "cpu")
    trainer.advance()
    good = trainer.translate("dev").hypotheses
    with torch.no_grad():
        trainer.model.embedding.weight.normal_(std=5)
    trainer.advance()
    resumed = Trainer(prepare(settings), "cpu")
    resumed.restore(trainer.checkpoint())
    resumed.export(tmp_path / "model")
    assert resumed.translate("dev").hypotheses == good
    assert load(tmp_path / "model", "cpu").translate(trainer.corpus.text.splits["dev"].sources()) == good


def test_divergence_is_an_error(task):
    with pytest.raises(DivergedError, match="by update"):
        trained(task.replace({"train.lr": 1e30}))


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_truncated_checkpoint_is_refused(task, share):
    trainer = Trainer(prepare(task), "cpu")
    checkpoint = trainer.checkpoint()
    with pytest.raises(SemnmtError, match="damaged"):
        trainer.restore(checkpoint[: int(share * len(checkpoint))])


@pytest.mark.parametrize("shape", [(3, 8, 24), (3, 24, 8)])
def test_muon_keeps_directions_and_evens_out_sizes(shape):
    torch.manual_seed(0)
    stack = torch.randn(shape)
    left, _, right = torch.linalg.svd(stack, full_matrices=False)
    core = left.mT @ orthogonalise(stack, torch.float32) @ right.mT
    torch.testing.assert_close(core, torch.eye(8).expand(3, 8, 8), atol=0.35, rtol=0)
