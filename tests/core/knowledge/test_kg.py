import itertools
import shutil

import numpy as np
import pyarrow as pa
import pytest
import torch

from semnmt_core import InputError, Trainer, load, prepare
from semnmt_core.corpus.subwords import Subwords
from semnmt_core.knowledge.kg.facts import Facts
from semnmt_core.knowledge.kg.linking import PLAIN, Linker, link_rows, token_parts
from semnmt_core.knowledge.kg.module import Constraints
from semnmt_core.knowledge.kg.scoring import SCORERS
from semnmt_core.knowledge.kg.settings import KgSettings
from tests.core.contract import Contract
from tests.core.toys import FILLERS, dev_bleu, tiny, trained

LANDS = {"Spain": "España", "France": "Francia", "Italy": "Italia", "Greece": "Grecia"}
TOWNS = {(a + b).title(): list(LANDS)[n % 4] for n, (a, b) in enumerate(itertools.product(FILLERS[:8], FILLERS[:6]))}
UNASKED = list(TOWNS)[:12]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """Training only ever greets the towns that dev asks about, so just the graph knows where they lie."""
    folder = tmp_path_factory.mktemp("task")

    def asked(town):
        return [(f"{word} where is {town}", f"eso queda en {LANDS[TOWNS[town]]} hoy") for word in FILLERS[:4]]

    train = [pair for town in TOWNS if town not in UNASKED for pair in asked(town)]
    train += [(f"hello {town}", "hola") for town in TOWNS]
    train += [(f"{town} and {TOWNS[town]}", f"{town} y {LANDS[TOWNS[town]]}") for town in list(TOWNS)[-8:]]
    for split, pairs in {"train": train[::-1], "dev": [pair for town in UNASKED for pair in asked(town)]}.items():
        for language, lines in zip(("en", "vi"), zip(*pairs, strict=True), strict=True):
            (folder / f"{split}.{language}").write_text("\n".join(lines))
    (folder / "kg.tsv").write_text("".join(f"{town}\tin\t{land}\n" for town, land in TOWNS.items()))
    for language, lands in {"en": {land: land for land in LANDS}, "vi": LANDS}.items():
        labels = {town: town for town in TOWNS} | lands
        (folder / f"kg.labels.{language}.tsv").write_text("".join(f"{key}\t{label}\n" for key, label in labels.items()))
    return tiny(data__dir=str(folder), data__vocabulary="word", kg__width=8)


class TestConstraintsAndVectors(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        return {"data.target": "es", "kg.constraint": "both", "kg.vectors": True, "kg.width": 8, "kg.epochs": 1}


# The head (3, 4) is outside the unit ball, and becomes (0.6, 0.8). The tail is (0, 0.5), and r is (0.1, 0.2).
@pytest.mark.parametrize(
    ("model", "weights", "score"),
    [
        ("transe", {}, 0.7**2 + 0.5**2),
        # The normal is (0, 1), so only first coordinates remain.
        ("transh", {"normals": [[0.0, 2]]}, 0.7**2),
        # The head maps to (1.6, 1.2), which becomes (0.8, 0.6); the tail maps to (1, 0).
        ("transr", {"matrices": [[[0.0, 2], [2, 0]]]}, 0.1**2 + 0.8**2),
    ],
)
def test_scores_match_a_worked_example(model, weights, score):
    scorer = SCORERS[model](1, 2, 2)
    scorer.load_state_dict({name: torch.tensor(w) for name, w in (weights | {"translations": [[0.1, 0.2]]}).items()})
    assert scorer(torch.tensor([0]), torch.tensor([[[[3.0, 4], [0, 0.5]]]])).item() == pytest.approx(score)


# There is one triple, (0, r, 1), with r = (0, 0.5). In the source language entity 0 is the mean of tokens 1 and 2,
# (0.5, 0), and entity 1 is (0, 0.1): f = 0.25 + 0.16. The only false triple is (1, r, 1): f = 0.25.
# In the target language entity 0 is (0, 0.2): f = 0.36.
@pytest.mark.parametrize(
    ("constraint", "loss"), [("monolingual", 0.41 + 2 - 0.25), ("bilingual", 0.41 - 0.36), ("both", 2.16 + 0.05)]
)
@pytest.mark.parametrize("aligned", ["head", "both"])
def test_constraints_match_a_worked_example(constraint, loss, aligned):
    settings = KgSettings(constraint=constraint, aligned=aligned, model="transe", alpha=0.1, margin=2)
    constraints = Constraints(settings, np.array([[0, 0, 1]]), np.array([[[1, 2], [3, 0]], [[4, 0], [3, 0]]]), 2)
    constraints.load_state_dict({"scorer.translations": torch.tensor([[0, 0.5]])})
    weight = torch.tensor([[9, 9], [1, 0.3], [0, -0.3], [0, 0.1], [0, 0.2]])
    zero, nothing = torch.tensor([0]), torch.tensor([], dtype=torch.long)
    torch.manual_seed(0)
    assert constraints(weight, {"heads": zero, "aligned": zero}).item() == pytest.approx(0.1 * loss, abs=1e-6)
    assert constraints(weight, {"heads": nothing, "aligned": nothing}) is None


def test_a_tail_with_no_target_name_is_left_out_of_the_bilingual_constraint():
    pieces = np.array([[[1], [2]], [[3], [0]]])
    constraints = Constraints(KgSettings(constraint="bilingual"), np.array([[0, 0, 1]]), pieces, 2)
    assert constraints(torch.randn(4, 2), {"aligned": torch.tensor([0])}) == 0


@pytest.mark.parametrize(("bernoulli", "head_odds"), [(False, 1), (True, 2 / 6)])
def test_negatives_are_false_and_replace_the_chosen_end(bernoulli, head_odds):
    # Four heads share two tails: tph = 1, hpt = 2.
    facts = Facts(np.array([[0, 0, 4], [1, 0, 4], [2, 0, 5], [3, 0, 5]]), bernoulli)
    torch.manual_seed(0)
    ends, false = facts.contrast(facts.triples.repeat(1000, 1))
    true = facts.triples[:, ::2].tolist()
    assert false.tolist() == [pair not in true for pair in ends[:, 1].tolist()]
    heads, tails = (ends[:, 0] != ends[:, 1]).sum(0).tolist()
    assert heads / (heads + tails) == pytest.approx(head_odds, abs=0.03)


@pytest.mark.parametrize(
    ("vocabulary", "words", "spelt"),
    [
        ("word", 'to "New York", then', '▁"New▁York",'),
        ("bpe", 'to "New York", then', "New▁York"),
        ("bpe", 'to " New_York " , then', "▁New_York"),
        ("word", 'to|ADP "|P New|X York|X "|P ,|P then|ADV', "▁New|X▁York|X"),
    ],
)
def test_a_mention_finds_its_tokens_in_rewritten_text(vocabulary, words, spelt):
    lines = pa.chunked_array([["nothing here", "", words]])
    subwords = Subwords.learn([lines], tiny(data__vocabulary=vocabulary).data)
    linker = Linker(pa.table({"source": [["New York"]], "degree": [1]}), "source", True)
    links = link_rows([linker], [("nothing here",), ("",), ('to "New York", then',)])["source"]
    tokens = subwords.encode(lines)
    inside = token_parts(links, lines, tokens, subwords) != PLAIN
    assert "".join(subwords.pieces[token] for token in tokens.values[inside]) == spelt


LEARN = {"model.width": 32, "model.layers": 1, "train.max_updates": 100, "train.lr": 0.015}
NO_TOWNS = {"data.vocab_size": 28}


@pytest.mark.parametrize(
    "changes",
    [
        NO_TOWNS | {"kg.vectors": True},
        {"kg.constraint": "monolingual", "kg.alpha": 3.0, "kg.margin": 3.0, "kg.width": 32},
    ],
    ids=["vectors", "constraint"],
)
def test_the_answer_is_only_in_the_graph(task, changes):
    informed, shuffled = (trained(task.replace(LEARN | changes | {"kg.shuffle": on})) for on in (False, True))
    assert dev_bleu(informed) > 95
    assert dev_bleu(shuffled) < 70


@pytest.mark.parametrize(("shuffle", "names"), [(False, True), (True, False)])
@pytest.mark.parametrize("aligned", ["head", "both"])
def test_the_bilingual_constraint_moves_the_names_of_aligned_triples(task, aligned, shuffle, names):
    changes = {"kg.constraint": "bilingual", "kg.aligned": aligned, "kg.shuffle": shuffle}
    trainer = Trainer(prepare(task.replace(changes)), "cpu")
    corpus = trainer.corpus
    assert corpus.describe("train", 0)["kg"] == "Opkl = Opkl; Greece = Greece"
    (loss,) = trainer.model.auxiliary_losses(corpus.examples("train").batch(np.array([0])))
    loss.backward()
    moved = {corpus.pipeline.subwords.pieces[token] for token in trainer.model.embedding.weight.grad.any(1).nonzero()}
    assert (moved == {"▁Opkl", "▁Greece", "▁Grecia"}) == names
    assert not trainer.model.auxiliary_losses(corpus.examples("train").batch(np.array([20])))


def test_a_model_links_raw_text_without_the_graphs_files(task, tmp_path, monkeypatch):
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path / "cache"))
    copy = shutil.copytree(task.data.dir, tmp_path / "corpus")
    changes = {"data.dir": str(copy), "kg.constraint": "both", "kg.vectors": True, "kg.epochs": 1}
    trained(task.replace(changes)).export(tmp_path / "model")
    for gone in ("corpus", "cache"):
        shutil.rmtree(tmp_path / gone)
    translator, lines = load(tmp_path / "model", "cpu"), ["", "is Spain, far", "no name"]
    entities = translator.pipeline.read(lines, {}).batch(np.arange(3)).features["kg"]["entities"]
    assert entities.nonzero().tolist() == [[1, 1]]
    assert len(translator.translate(lines)) == 3
    assert translator.translate([""]) == [""]


def test_unknown_words_are_counted_in_the_input_and_the_output(task):
    corpus = prepare(task.replace(NO_TOWNS | {"kg.vectors": True}))
    assert corpus.summary()["coverage"]["kg"]["dev"]["unknown source words in an entity %"] == 100
    line = corpus.pipeline.subwords.decode(corpus.pipeline.subwords.encode(["eso nada nunca hoy"])[0].tolist())
    assert corpus.score("dev", [line] * 48).values["unknown"] == 50


def test_the_unknown_token_is_never_constrained(task):
    with pytest.raises(InputError, match="nothing to act on"):
        prepare(task.replace(NO_TOWNS | {"kg.constraint": "monolingual"}))


@pytest.mark.parametrize(
    ("language", "label", "message"),
    [("en", "Lyon", "no training sentence names"), ("vi", "Lyon", "nothing to act on")],
)
def test_a_graph_that_never_meets_the_text_is_refused(task, tmp_path, language, label, message):
    (tmp_path / "labels").write_text(f"Abab\t{label}\n")
    key = "kg.source_labels" if language == "en" else "kg.target_labels"
    with pytest.raises(InputError, match=message):
        prepare(task.replace({"kg.constraint": "both", "kg.columns": "head,relation,tail", key: f"{tmp_path}/labels"}))
