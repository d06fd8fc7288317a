"""Needs semnmt_core alone: `python -m pytest tests/gpu`."""

import pytest
import torch

from semnmt_core import Trainer, load, prepare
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
