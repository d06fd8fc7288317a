"""The settings that make a baseline strong."""

import numpy as np
import pytest
import torch

from semnmt_core import SettingError, Trainer, load, prepare
from semnmt_core.backbones.layers import ScaleNorm
from semnmt_core.corpus.subwords import END, PAD, UNKNOWN
from semnmt_core.training.feed import Feed
from tests.core.contract import Contract
from tests.core.toys import dev_bleu, tiny, trained, write_graph_task

EVERYTHING = {
    **{"model.norm": "scale", "model.fix_norm": True, "model.word_dropout": 0.1, "train.bpe_dropout": 0.1},
    **{"model.attention_dropout": 0.1, "model.activation_dropout": 0.1},
}


class TestEverything(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        return EVERYTHING


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return tiny(data__dir=str(write_graph_task(tmp_path_factory.mktemp("task"))), graph__source="amr", graph__width=16)


def vector(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().clone()


def exported(trainer, folder):
    trainer.export(folder)
    return vector(load(folder, "cpu").model)


@pytest.mark.parametrize("average", ["moving", "checkpoints"])
def test_pausing_changes_nothing(task, average, tmp_path):
    shape = {"train.max_updates": 12, "train.validations": 4, "train.batch_tokens": 2048, "train.average_last": 3}
    settings, checkpoint = task.replace(EVERYTHING | shape | {"train.average": average}), None
    for until in (2, 3, 6, 7, 9, 12):
        resumed = Trainer(prepare(settings), "cpu")
        if checkpoint:
            resumed.restore(checkpoint)
        resumed.advance(until)
        checkpoint = resumed.checkpoint()
    resumed = Trainer(prepare(settings), "cpu")
    resumed.restore(checkpoint)
    assert torch.equal(exported(resumed, tmp_path / "resumed"), exported(trained(settings), tmp_path / "whole"))


def test_a_model_with_all_of_them_learns(task):
    recipe = {"train.max_updates": 250, "train.lr": 0.02, "train.average": "moving", "decode.length_slack": 2}
    assert dev_bleu(trained(task.replace(EVERYTHING | recipe | {"model.width": 32, "model.layers": 1}))) > 90


@pytest.mark.parametrize("average", ["moving", "checkpoints"])
def test_the_average_is_what_is_exported(task, average, tmp_path):
    recipe = {"train.average": average, "train.average_last": 3, "train.average_decay": 0.3, "train.validations": 4}
    trainer = Trainer(prepare(task.replace(recipe)), "cpu")
    moving, seen = vector(trainer.model), []
    for decay in (2 / 11, 3 / 12, 0.3, 0.3):
        trainer.advance()
        seen.append(vector(trainer.model))
        moving = decay * moving + (1 - decay) * seen[-1]
    expected = moving if average == "moving" else torch.stack(seen[1:]).mean(0)
    torch.testing.assert_close(exported(trainer, tmp_path / "model"), expected)


def test_scale_norm_gives_every_vector_one_length():
    x, layer = torch.randn(3, 16) * torch.tensor([[0.1], [1], [30]]), ScaleNorm(16)
    assert sum(parameter.numel() for parameter in layer.parameters()) == 1
    torch.testing.assert_close(layer(x), 4 * x / x.norm(dim=1, keepdim=True))


@torch.no_grad()
def test_under_fix_norm_the_length_of_an_embedding_does_not_matter(task):
    trainer = Trainer(prepare(task.replace({"model.fix_norm": True})), "cpu")
    model, batch = trainer.model.eval(), trainer.corpus.examples("dev").batch(np.arange(4))
    before = model(batch) @ model.embedding.table().T
    model.embedding.weight *= 0.5 + 3 * torch.rand(model.embedding.num_embeddings, 1)
    torch.testing.assert_close(model(batch) @ model.embedding.table().T, before, atol=1e-4, rtol=1e-4)


def test_word_dropout_hides_that_share_of_both_sides_in_training_alone(task):
    trainer, seen = Trainer(prepare(task.replace({"model.word_dropout": 0.25})), "cpu"), []
    trainer.model.embedding.register_forward_pre_hook(lambda _, tokens: seen.extend(tokens))
    batch = trainer.corpus.examples("train").batch(np.arange(600))
    trainer.model.train()(batch)
    trainer.model.eval()(batch)
    shares = [(tokens[(tokens != PAD) & (tokens != END)] == UNKNOWN).float().mean().item() for tokens in seen]
    assert shares == pytest.approx([0.25, 0.25, 0, 0], abs=0.035)


@pytest.mark.parametrize("key", ["model.attention_dropout", "model.activation_dropout"])
def test_inner_dropout_acts_in_training_alone(task, key):
    trainer = Trainer(prepare(task.replace({"model.dropout": 0, key: 0.3})), "cpu")
    model, batch = trainer.model, trainer.corpus.examples("dev").batch(np.arange(4))
    assert not torch.equal(model.train()(batch), model(batch))
    assert torch.equal(model.eval()(batch), model(batch))


def test_bpe_dropout_cuts_each_epoch_anew_and_features_follow():
    settings = tiny(data__source="zh", data__target="en", radicals__character=True, train__bpe_dropout=0.2)
    corpus = prepare(settings)
    usual = corpus.examples("train")
    first, second = usual.for_epoch(0), usual.for_epoch(1)
    assert len(usual.source.values) < len(first.source.values) != len(second.source.values)
    assert corpus.examples("dev").for_epoch is None
    (batch,) = Feed(usual, settings.train, prefetch=False, pin=False).batches(0, 1)
    assert batch.target_tokens and trained(settings).finished
    same = prepare(settings.replace({"train.bpe_dropout": 1e-12})).examples("train")
    rows = np.arange(20)
    torch.testing.assert_close(same.for_epoch(3).batch(rows).features, same.batch(rows).features)


def test_bpe_dropout_needs_bpe():
    with pytest.raises(SettingError, match=r"train\.bpe_dropout.*unigram"):
        tiny(data__vocabulary="unigram", train__bpe_dropout=0.1)


def test_each_plateau_lowers_the_rate(task):
    stuck = {"train.lr": 1e-30, "train.max_updates": 6, "train.validations": 6, "train.warmup": 0, "train.decay": 0}
    plateau = {"train.plateau_factor": 0.8, "train.plateau_patience": 2, "train.patience": 0}
    trainer = Trainer(prepare(task.replace(stuck | plateau)), "cpu")
    assert [trainer.advance().metrics["lr"] / 1e-30 for _ in range(6)] == pytest.approx([1, 1, 1, 0.8, 0.8, 0.64])
