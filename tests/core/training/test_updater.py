"""What can be shown of the GPU path without a GPU."""

import numpy as np
import pytest
import torch

from semnmt_core import SemnmtError, prepare
from semnmt_core.corpus.batches import Epochs
from semnmt_core.hardware import Hardware
from semnmt_core.training.feed import Feed
from semnmt_core.training.loss import smoothed_loss
from semnmt_core.training.updater import Updater
from tests.core.toys import BACKBONES, tiny


def updater_for(settings, device="cpu"):
    corpus = prepare(settings)
    torch.manual_seed(0)
    model = corpus.pipeline.model().to(device)
    return model, Updater(model, corpus.examples("train"), settings.train, Hardware.choose("float32", device))


def gradients(model):
    return [parameter.grad for parameter in model.parameters()]


@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_step_never_reads_a_value_back(backbone):
    """Meta tensors have no values, so anything that would make the host wait for a GPU raises."""
    model, updater = updater_for(
        tiny(model__backbone=backbone, model__layers=1, graph__source="amr", graph__heads=2), "meta"
    )
    loss, tokens = updater.gradients(0)
    assert loss.is_meta and tokens > 0
    assert all(gradient.is_meta for gradient in gradients(model))


def run_out_of_memory(model, above_rows):
    def check(_, inputs):
        if len(inputs[0].source) > above_rows:
            raise torch.OutOfMemoryError

    model.register_forward_pre_hook(check)


def test_running_out_of_memory_splits_the_batch_and_keeps_the_update():
    (roomy, whole), (tight, split) = (updater_for(tiny(model__dropout=0, graph__source="amr")) for _ in range(2))
    run_out_of_memory(tight, above_rows=5)
    torch.testing.assert_close(split.gradients(0), whole.gradients(0))
    torch.testing.assert_close(gradients(tight), gradients(roomy))


def test_a_sentence_that_never_fits_is_an_error():
    model, updater = updater_for(tiny())
    run_out_of_memory(model, above_rows=0)
    with pytest.raises(SemnmtError, match="does not fit"):
        updater.gradients(0)


def test_prefetched_batches_are_the_same_batches():
    settings = tiny(train__accumulate=2)
    feeds = [Feed(prepare(settings).examples("train"), settings.train, ahead, pin=False) for ahead in (False, True)]
    for request in [(0, 1), (1, 1), (1, 2), (2, 2), (900, 1)]:
        now, ahead = ([batch.target.tolist() for batch in feed.batches(*request)] for feed in feeds)
        assert now == ahead


def test_static_batches_have_few_shapes_and_the_same_loss():
    corpus = prepare(tiny(graph__source="amr"))
    examples, model = corpus.examples("train"), corpus.pipeline.model().eval()
    epochs = Epochs(examples, 1000, 1, static=True)
    plan = [epochs.rows(number) for number in range(len(epochs))]
    assert sorted(np.concatenate(plan)) == list(range(len(examples)))
    assert len({epochs.shape(rows) for rows in plan}) <= 4
    assert all(len(rows) <= epochs.shape(rows)[0] for rows in plan)

    rows = plan[0][:5]
    padded, plain = examples.batch(rows, epochs.shape(rows)), examples.batch(rows)
    assert padded.source.shape == padded.target.shape == epochs.shape(rows)
    assert padded.target_tokens == plain.target_tokens
    losses = [smoothed_loss(model(batch), model.embedding.weight, batch.target, 0.1) for batch in (padded, plain)]
    torch.testing.assert_close(*losses)


def test_a_compiled_step_is_one_graph_for_each_shape(monkeypatch):
    graphs, compile_ = [], torch.compile

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(
        torch, "compile", lambda model, **options: compile_(model, backend=backend, fullgraph=True, **options)
    )
    _, updater = updater_for(tiny(train__compile=True, model__layers=1))
    shapes = set()
    for number in range(12):
        assert updater.update(number, 1e-3)[0].isfinite()
        shapes |= {batch.source.shape for batch in updater._feed.batches(number, 1)}
    assert len(graphs) == len(shapes) < 4
