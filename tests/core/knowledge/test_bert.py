import json
import math
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch

from semnmt_core import InputError, Trainer, load, prepare
from semnmt_core.backbones.attention import MultiHeadAttention
from semnmt_core.backbones.memory import Fusion, MemoryUse
from semnmt_core.backbones.state import Memory, State
from semnmt_core.corpus.demo import demo_folder
from semnmt_core.knowledge.bert.encoder import Encoder, unload
from semnmt_core.knowledge.bert.source import as_phobert_reads
from tests.core.contract import Contract
from tests.core.tiny_bert import write_tiny_bert, write_tiny_phobert
from tests.core.toys import ANIMALS, BACKBONES, COLOURS, dev_bleu, tiny, trained, write_graph_task

pytest.importorskip("transformers")

SMALL = {"data.max_rows": 120, "data.vocab_size": 600}


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("bert"), [*ANIMALS, *COLOURS])


@pytest.fixture
def settings(bert):
    return tiny(data__dir=str(demo_folder()), bert__model=str(bert)).replace(SMALL)


@pytest.fixture
def empty_cache(settings, tmp_path, monkeypatch):
    """After `settings`, so that the demo corpus is not generated again."""
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def memory_of(corpus, split, rows):
    features = corpus.examples(split).batch(np.array(rows)).features["bert"]
    return corpus.pipeline.model().sources["bert"].memory(features)


class TestBert(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls, bert):
        return SMALL | {"bert.model": str(bert)}


# The query (√2 ln 3, 0) scores the states (1, 0) and (0, 1) as ln 3 and 0, so BERT's branch gives (3/4, 1/4).
def test_fusion_and_drop_net_match_a_worked_example():
    fusion = Fusion(2, {"bert": MemoryUse(2, 1, merge="average", drop_net=0.2)}, MultiHeadAttention)
    with torch.no_grad():
        for weight in fusion.parameters():
            weight.copy_(torch.eye(2).repeat(len(weight) // 2, 1))
    own, query = torch.tensor([[[5.25, 1.75]]]), torch.tensor([[[math.sqrt(2) * math.log(3), 0]]])

    def fuse():
        state = State({"bert": Memory(torch.eye(2)[None], torch.ones(1, 2, dtype=torch.bool))})
        return tuple(round(value, 3) for value in fusion(own, query, state).flatten().tolist())

    torch.manual_seed(0)
    draws = [fuse() for _ in range(500)]
    shares = [draws.count(result) / 500 for result in [(5.25, 1.75), (0.75, 0.25), (3, 1)]]
    assert shares == pytest.approx([0.2, 0.2, 0.6], abs=0.06)
    fusion.eval()
    assert {fuse() for _ in range(20)} == {(3, 1)}


@pytest.fixture(scope="module")
def task(tmp_path_factory, bert):
    """The vocabulary has room for target words only, so the model itself reads each source as one unknown word."""
    folder = write_graph_task(tmp_path_factory.mktemp("task"))
    english = {word: name for name, word in (ANIMALS | COLOURS).items()}
    for path in folder.glob("*.en"):
        targets = [line.split() for line in path.with_suffix(".vi").read_text().splitlines()]
        path.write_text("".join(f"{english[words[3]]}-{english[words[1]]}\n" for words in targets))
    learn = {"model.width": 32, "model.layers": 1, "model.dropout": 0, "bert.drop_net": 0}
    learn |= {"train.max_updates": 70, "train.optimizer": "muon", "train.lr": 0.03}
    vocabulary = {"data.vocabulary": "word", "data.vocab_size": 14, "data.overlap": "keep"}
    return tiny(data__dir=str(folder), bert__model=str(bert)).replace(learn | vocabulary)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_each_backbone_finds_an_answer_that_only_bert_can_see(task, backbone):
    assert dev_bleu(trained(task.replace({"model.backbone": backbone}))) > 90


@pytest.mark.parametrize("change", [{"bert.shuffle": True}, {"bert.model": "none"}])
def test_the_answer_is_lost_without_bert(task, change):
    assert dev_bleu(trained(task.replace(change))) < 50


@pytest.mark.parametrize("disk_gb", [1, 0])
def test_the_memory_is_the_last_layer_of_transformers_own_model(settings, bert, disk_gb):
    from transformers import AutoModel, AutoTokenizer

    corpus, rows = prepare(settings.replace({"bert.disk_gb": disk_gb})), [7, 0, 99]
    memory = memory_of(corpus, "train", rows)
    network, tokenizer = AutoModel.from_pretrained(bert), AutoTokenizer.from_pretrained(bert)
    for row, states, mask in zip(rows, memory.states, memory.mask, strict=True):
        inputs = tokenizer(corpus.text.splits["train"].sources()[row], return_tensors="pt")
        torch.testing.assert_close(states[mask], network(**inputs).last_hidden_state[0], atol=5e-3, rtol=0)


def test_states_stay_within_the_budget_and_small_splits_come_first(settings, empty_cache, capsys):
    sizes = {
        split: each["states on disk, GB"] for split, each in prepare(settings).summary()["coverage"]["bert"].items()
    }
    files = list(empty_cache.glob("bert-states/*/states"))
    assert sum(path.stat().st_size for path in files) / 1e9 == pytest.approx(sum(sizes.values()))
    shutil.rmtree(empty_cache)
    prepare(settings.replace({"bert.disk_gb": sum(sizes.values()) * 0.99}))
    files = list(empty_cache.glob("bert-states/*/states"))
    assert sum(path.stat().st_size for path in files) / 1e9 == pytest.approx(sizes["dev"] + sizes["test"])
    assert "states of train would take" in capsys.readouterr().err


def test_states_that_would_fill_the_disk_are_refused(settings, empty_cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(InputError, match=r"bert\.disk_gb: BERT's states need"):
        prepare(settings)


def test_states_are_computed_once_even_if_interrupted(settings, empty_cache, monkeypatch):
    real, seen = Encoder.states, []

    def states(self, pieces, mask, precision):
        if len(seen) == 2:
            seen.append(0)
            raise KeyboardInterrupt
        seen.append(len(pieces))
        return real(self, pieces, mask, precision)

    monkeypatch.setattr(Encoder, "states", states)
    with pytest.raises(KeyboardInterrupt):
        prepare(settings)
    corpus = prepare(settings)
    trained(settings.replace({"data.vocab_size": 500, "bert.drop_net": 0.5, "model.width": 8}))
    assert sum(seen) == sum(corpus.summary()["rows"].values())
    stored, fresh = (memory_of(prepare(settings.replace({"bert.disk_gb": gb})), "train", range(120)) for gb in (1, 0))
    torch.testing.assert_close(stored.states[stored.mask], fresh.states[fresh.mask], atol=5e-3, rtol=0)


def test_loading_bert_in_the_middle_of_an_update_changes_nothing(settings):
    settings = settings.replace({"bert.disk_gb": 0})
    unload()
    first, second = (trained(settings).model.state_dict() for _ in range(2))
    assert all(map(torch.equal, first.values(), second.values()))


def test_long_sentences_are_cut_and_counted(tmp_path):
    folder = write_tiny_bert(tmp_path / "short", positions=34)
    corpus = prepare(tiny(bert__model=str(folder)).replace(SMALL))
    sources = corpus.text.splits["dev"].sources()
    long = [row for row, line in enumerate(sources) if len(line.replace(" ", "")) > 30]
    assert 0 < len(long) == corpus.summary()["coverage"]["bert"]["dev"]["sentences cut short"] < len(sources)
    pieces = corpus.describe("dev", long[0])["bert"].split()
    assert (len(pieces), pieces[-1]) == (32, "[SEP]")


def test_a_model_folder_holds_no_bert_and_insists_on_its_own(settings, bert, tmp_path, empty_cache):
    own = shutil.copytree(bert, tmp_path / "own")
    trainer = trained(settings.replace({"bert.model": str(own)}))
    trainer.export(tmp_path / "model")
    expected = trainer.translate("dev").hypotheses[0]
    weights = safetensors.torch.load_file(tmp_path / "model" / "model.safetensors")
    assert not [name for name in weights if name.startswith("knowledge.")]
    shutil.rmtree(empty_cache)
    lines = load(tmp_path / "model").translate(["", trainer.corpus.text.splits["dev"].sources()[0], "word " * 200])
    assert (lines[:2], len(lines)) == (["", expected], 3)
    write_tiny_bert(own, [*ANIMALS, *COLOURS], seed=1)
    with pytest.raises(InputError, match="its files have changed"):
        load(tmp_path / "model")


def test_phobert_reads_segmented_text_without_tags(tmp_path):
    phobert = write_tiny_phobert(tmp_path / "phobert")
    languages = {"data.source": "vi", "data.target": "en", "factors.tags": "inline"}
    corpus = trained(tiny(bert__model=str(phobert)).replace(SMALL | languages)).corpus
    read = [corpus.describe("dev", row)["bert"].replace("@@ ", "") for row in range(20)]
    assert any("_" in line for line in read) and not any("|" in line for line in read)
    assert "|" in corpus.words.splits["dev"]["source"][0].as_py()
    assert as_phobert_reads(["Hòa bình", "thủy", "KHỎE", "hoàn", "của", "quý"]) == "Hoà_bình thuỷ KHOẺ hoàn của quý"
    assert tiny(bert__model="auto").bert.model_for("vi") == "vinai/phobert-base"


def needs_its_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "model.safetensors").unlink(), "needs config.json and weights"),
        (lambda folder: (folder / "model.safetensors").write_text("version 1"), "cannot be loaded"),
        (lambda folder: safetensors.torch.save_file({"x": torch.ones(1)}, folder / "model.safetensors"), "lacks"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "no tokeniser files"),
        (needs_its_own_code, "never runs"),
    ],
)
def test_a_bad_encoder_is_refused(settings, bert, tmp_path, damage, message):
    damage(shutil.copytree(bert, tmp_path / "bad"))
    with pytest.raises(InputError, match=message):
        prepare(settings.replace({"bert.model": str(tmp_path / "bad")}))
    assert not (tmp_path / "bad" / "ran").exists()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    trained(tiny(train__seed=5).replace(SMALL)).export(folder)
    return folder


@pytest.mark.parametrize("changes", [{}, {"bert.model": "none"}])
def test_a_warm_start_loads_every_weight_and_is_not_needed_afterwards(settings, plain, tmp_path, changes):
    start = shutil.copytree(plain, tmp_path / "start")
    trainer = Trainer(prepare(settings.replace(changes | {"bert.warm_start": str(start)})), "cpu")
    ours, theirs = trainer.model.state_dict(), load(plain).model.state_dict()
    assert all(torch.equal(ours[name], weight) for name, weight in theirs.items())
    assert (len(ours) > len(theirs)) == (not changes)
    trainer.advance()
    trainer.export(tmp_path / "model")
    shutil.rmtree(start)
    assert len(load(tmp_path / "model").translate(["The dog sleeps."])) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.backbone": "lstm"}, "model.backbone is transformer there and lstm here"),
        ({"model.heads": 4}, "model.heads is 2 there and 4 here"),
        ({"data.max_rows": 119}, "its vocabulary"),
        ({"bert.warm_start": "nowhere"}, "not a model folder"),
    ],
)
def test_a_warm_start_that_does_not_fit_is_refused_before_training(settings, plain, changes, message):
    with pytest.raises(InputError, match=message):
        prepare(settings.replace({"bert.warm_start": str(plain)} | changes))


def test_trials_are_comparable_by_the_content_of_their_pretrained_weights(settings, plain, tmp_path):
    def numbers(**changes):
        return prepare(settings.replace({f"bert.{key}": str(path) for key, path in changes.items()})).fingerprint()

    moved = shutil.copytree(plain, tmp_path / "moved")
    assert numbers(warm_start=moved) == numbers(warm_start=plain) != numbers()
    trained(tiny(train__seed=6).replace(SMALL)).export(moved)
    assert numbers(warm_start=moved) != numbers(warm_start=plain)
    assert numbers(model=write_tiny_bert(tmp_path / "other", [*ANIMALS, *COLOURS], seed=1)) != numbers()
