"""Several knowledge sources in one model."""

import pytest
import torch

from semnmt_core import Trainer, load, prepare
from semnmt_core.corpus.demo import demo_folder
from tests.core.contract import Contract
from tests.core.tiny_bert import write_tiny_bert
from tests.core.toys import tiny

pytest.importorskip("transformers")

GRAPH = {"data.max_rows": 120, "data.vocab_size": 600, "graph.source": "amr", "graph.width": 8, "graph.heads": 2}
KG = {"data.target": "es", "kg.constraint": "both", "kg.vectors": True, "kg.width": 8, "kg.epochs": 1}
SYNTAX = {"syntax.pretrain": "dependency", "syntax.lstm_positions": "both", "syntax.epochs": 1}


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return {"bert.model": str(write_tiny_bert(tmp_path_factory.mktemp("bert")))}


class TestTwoMemories(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls, bert):
        return GRAPH | bert

    def annotation_files(self, corpus):
        return {".amr": demo_folder() / "dev.amr"}


def test_four_sources_train_save_load_and_translate(bert, tmp_path):
    learn = {"model.width": 32, "train.max_updates": 30, "train.validations": 2, "train.lr": 0.01}
    trainer = Trainer(prepare(tiny().replace(GRAPH | KG | SYNTAX | bert | learn)), "cpu")
    assert list(trainer.corpus.summary()["coverage"]) == ["kg", "graph", "bert", "syntax"]
    start = {name: weight.clone() for name, weight in trainer.model.named_parameters() if weight.requires_grad}
    first, last = trainer.advance(), trainer.advance()
    assert last.metrics["train_loss"] < first.metrics["train_loss"]
    assert not [name for name, weight in start.items() if torch.equal(weight, trainer.model.get_parameter(name))]
    trainer.export(tmp_path / "model")
    sources = trainer.corpus.text.splits["dev"].sources()
    lines = load(tmp_path / "model", "cpu").translate(sources, files={".amr": demo_folder() / "dev.amr"})
    assert lines == trainer.translate("dev").hypotheses and len(set(lines)) > 1


def test_a_warm_start_outlasts_other_starting_weights(bert, tmp_path):
    plain = tiny().replace(GRAPH | SYNTAX)
    trainer = Trainer(prepare(plain), "cpu")
    trainer.advance()
    trainer.export(tmp_path / "plain")
    fused = Trainer(prepare(plain.replace(bert | {"bert.warm_start": str(tmp_path / "plain")})), "cpu")
    assert torch.equal(fused.model.embedding.weight, trainer.model.embedding.weight)
