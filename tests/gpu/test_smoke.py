"""Needs semnmt_core alone: `python -m pytest tests/gpu`."""

import pytest
import torch

from semnmt_core import Trainer, load, prepare
from semnmt_core.hardware import Hardware
from semnmt_core.training.updater import Updater
from tests.core.toys import BACKBONES, dev_bleu, tiny, write_graph_task

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA device")]


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_graph_model_learns_resumes_and_moves_to_the_cpu(backbone, optimizer, tmp_path):
    task = write_graph_task(tmp_path / "task")
    model = {"model.backbone": backbone, "model.width": 64, "graph.source": "amr", "graph.width": 32}
    train = {"train.optimizer": optimizer, "train.precision": "auto", "train.max_updates": 150, "train.lr": 0.005}
    corpus = prepare(tiny(data__dir=str(task)).replace(model | train))
    first, trainer = Trainer(corpus), Trainer(corpus)
    first.advance(until=50)
    trainer.restore(first.checkpoint())
    trainer.advance()
    assert trainer.model.embedding.weight.is_cuda
    assert dev_bleu(trainer) > 95

    trainer.export(tmp_path / "model")
    lines = load(tmp_path / "model", "cpu").translate(
        corpus.text.splits["dev"].sources(), files={".amr": task / "dev.amr"}
    )
    assert corpus.score("dev", lines, ["bleu"]).values["bleu"] > 95


@pytest.mark.parametrize("backbone", BACKBONES)
def test_an_update_never_waits_for_the_gpu(backbone):
    corpus = prepare(tiny(model__backbone=backbone, graph__source="amr", train__precision="auto"))
    hardware = Hardware.choose()
    model = corpus.pipeline.model().to(hardware.device)
    updater = Updater(model, corpus.examples("train"), corpus.settings.train, hardware)
    updater.update(0, 1e-3)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss, _ = updater.update(1, 1e-3)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
