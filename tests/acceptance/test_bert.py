"""Multilingual BERT from the Hugging Face Hub, and the real Vietnamese-Korean corpus."""

import socket

import numpy as np
import pytest
import torch

from semnmt_core import load, prepare
from tests.core.toys import tiny, trained

pytestmark = pytest.mark.acceptance

MBERT = "google-bert/bert-base-multilingual-cased"


@pytest.fixture
def upc(reference_data):
    return tiny(data__dir=str(reference_data / "upc-vi-ko"), data__source="vi", data__target="ko")


def test_multilingual_bert_is_fused_and_then_needs_no_network(upc, tmp_path, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    settings = upc.replace(
        {"bert.model": MBERT, "data.max_rows": 50, "data.holdout_rows": 20, "train.precision": "auto"}
    )
    trainer = trained(settings)
    corpus = trainer.corpus
    assert corpus.summary()["coverage"]["bert"]["train"]["known pieces %"] > 99
    trainer.export(tmp_path / "model")
    assert sum(path.stat().st_size for path in (tmp_path / "model").rglob("*")) < 5e6

    calls = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: calls.append(address))
    sentence = corpus.text.splits["dev"].sources()[0]
    folder = corpus.pipeline.sources["bert"]._encoder.folder
    inputs = AutoTokenizer.from_pretrained(folder)(sentence, return_tensors="pt")
    expected = AutoModel.from_pretrained(folder)(**inputs).last_hidden_state
    stored = prepare(settings).examples("dev").batch(np.array([0])).features["bert"]["states"]
    assert torch.cosine_similarity(stored.float(), expected, dim=2).min() > 0.99
    lines = load(tmp_path / "model").translate([sentence, "", "xin chào " * 400], beam=1)
    assert (len(lines), lines[1], calls) == (3, "", [])


@pytest.mark.parametrize("morphemes", ["kiwi", "utagger"])
def test_korean_references_survive_the_round_trip(upc, morphemes):
    corpus = prepare(upc.replace({"factors.morphemes": morphemes}))
    pipeline = corpus.pipeline
    for name, split in corpus.text.splits.items():
        tokens = corpus.tokens.splits[name]["target"]
        lines = [pipeline.restore(pipeline.subwords.decode(tokens[row].tolist())) for row in range(len(split))]
        assert lines == split.targets()
