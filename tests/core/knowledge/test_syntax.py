import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path
from torch.nn import functional as F

from semnmt_core import Trainer, load, prepare
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.subwords import PAD
from semnmt_core.corpus.trees import tree_fault
from semnmt_core.knowledge.syntax import source as syntax_source
from semnmt_core.knowledge.syntax.cbow import descend
from semnmt_core.knowledge.syntax.closeness import closeness, closest_words, scrambled
from semnmt_core.knowledge.syntax.module import LstmPositions
from tests.core.contract import Contract
from tests.core.toys import FILLERS, dev_bleu, tiny, trained

DTCL = {"syntax.pretrain": "dependency", "syntax.lstm_positions": "both", "syntax.epochs": 1}
# The paper's example: he told Tom to get his coat.
HEADS = [1, -1, 1, 4, 1, 6, 4]


class TestDtcl(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        return DTCL


def test_closeness_matches_the_papers_sentence():
    undirected, directed = (closeness(np.array([HEADS]), directed)[0] for directed in (False, True))
    assert undirected[0].tolist() == [0, 1, 0.5, 0.25, 0.5, 0.125, 0.25]
    assert directed[1].tolist() == [1, 0, 1, 0.5, 1, 0.25, 0.5]
    assert directed[4].tolist() == [0, 0, 0, 1, 0, 0.5, 1]
    assert not directed[0].any()


def test_the_earlier_word_wins_a_tie():
    heads = Ragged.from_lists([[-1], [], HEADS])
    assert closest_words(heads, 2, False).tolist() == [[-1, -1], [1, 2], [0, 2], [1, 0], [4, 1], [1, 3], [6, 4], [4, 5]]
    assert closest_words(heads, 2, True)[[1, 2, 5, 7]].tolist() == [[-1, -1], [0, 2], [3, 6], [5, -1]]


@given(st.lists(st.integers(0, 100), max_size=12), st.integers(0, 100))
def test_closeness_halves_with_each_edge_of_any_tree(draws, seed):
    grown = [-1] + [draw % word for word, draw in enumerate(draws, 1)]
    heads = scrambled(Ragged.from_lists([[-1], grown]), np.random.default_rng(seed))[1]
    assert tree_fault(heads.tolist()) is None
    assert sorted(np.bincount(heads + 1, minlength=14)) == sorted(np.bincount(np.add(grown, 1), minlength=14))
    down = np.ascontiguousarray(np.arange(len(heads))[:, None] == heads, dtype=float)
    for directed in (False, True):
        edges = shortest_path(down, directed=directed)
        np.testing.assert_allclose(closeness(heads[None], directed)[0], np.where(edges > 0, 0.5 ** (edges - 1), 0))


def write(folder, splits, language="en"):
    """`splits` hold rows of a sentence, its translation and, for training, its tree's words and heads."""
    for split, rows in splits.items():
        for side, suffix in enumerate((language, "vi")):
            (folder / f"{split}.{suffix}").write_text("".join(f"{row[side]}\n" for row in rows))
    trees = [
        "".join(
            f"{at}\t{word}\t_\tX\t_\t_\t{head + 1}\tdep\t_\t_\n"
            for at, (word, head) in enumerate(zip(*row[2:], strict=True), 1)
        )
        for row in splits["train"]
        if row[2:]
    ]
    if trees:
        (folder / f"train.{language}.conllu").write_text("\n".join(trees))
    return tiny(data__dir=str(folder), data__source=language, data__vocabulary="word")


def contexts(settings):
    corpus = prepare(settings)
    rows, subwords = corpus.encoded["syntax"].splits["train"][0], corpus.pipeline.subwords
    found = corpus.pipeline.sources["syntax"].contexts(rows, subwords).at(np.arange(len(rows.tokens["source"][0])))
    return [subwords.decode([token for token in row.tolist() if token != PAD]) for row in found]


def test_a_context_is_the_window_and_the_two_closest_words(tmp_path):
    line = "he told Tom to get his coat"
    train = [(line, "a", line.split(), HEADS), ("go away", "b", ["go", "away"], [-1, 0])]
    settings = write(tmp_path, {"train": train, "dev": [("he", "a")]}).replace(DTCL)
    assert contexts(settings)[4:] == ["Tom to his coat told to", "to get coat coat get", "get his get his"]
    assert contexts(settings.replace({"syntax.pretrain": "cbow"}))[4:] == ["Tom to his coat", "to get coat", "get his"]


def test_a_token_that_spans_two_words_is_not_its_own_context(tmp_path):
    train = [("我的 猫 睡", "a", ["我", "的", "猫", "睡"], [2, 0, 3, -1])]
    settings = write(tmp_path, {"train": train, "dev": [("猫", "a")]}, "zh").replace(DTCL | {"syntax.window": 1})
    assert contexts(settings) == ["猫 猫", "我的 睡 我的 睡", "猫 猫 我的"]


def test_a_cbow_step_follows_the_gradient_of_negative_sampling():
    class Recorder:
        def __init__(self):
            self.values, self.gradient = torch.randn(6, 3), torch.zeros(6, 3)

        def step(self, ids, examples, weights, gradients):
            self.gradient.index_add_(0, torch.from_numpy(ids), weights[:, None] * gradients[examples])

    torch.manual_seed(0)
    inputs, outputs = Recorder(), Recorder()
    descend(inputs, outputs, np.array([[3, 4, 4], [PAD, 5, PAD]]), np.array([5, 3]), np.array([1, 2, 2, 4, 5]))
    v, u = inputs.values.requires_grad_(), outputs.values.requires_grad_()
    hidden = torch.stack([(v[3] + 2 * v[4]) / 3, v[5]])
    loss = -F.logsigmoid((hidden * u[[5, 3]]).sum(1)).sum() - F.logsigmoid(-hidden @ u[[1, 2, 2, 4, 5]].T).sum()
    torch.testing.assert_close((inputs.gradient, outputs.gradient), torch.autograd.grad(loss, (v, u)))


ANSWERS = {"x": "do la nhom thu nhat", "y": "kia thuoc loai so hai"}
MARKERS = ["ax", "bx", "ay", "by"]
LEARN = {"model.width": 32, "model.layers": 1, "train.max_updates": 60, "train.lr": 0.005, "decode.length_slack": 2}


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """A word's class shows only in which far markers hang from it. Training gives the answer for half of the words."""
    train, dev = [], []
    for kind, heads in {"x": [-1, 5, 6, 0, 0, 3, 4], "y": [-1, 3, 4, 5, 6, 0, 0]}.items():
        for number, letter in enumerate("abcdefghijklmnopqrst"):
            words = [kind + letter, "so", "far", *MARKERS]
            train += [(" ".join(words), answer, words, heads) for answer in ANSWERS.values()]
            for filler in FILLERS[:4]:
                words = [filler, "so", "far", kind + letter]
                (dev if number % 2 else train).append((" ".join(words), ANSWERS[kind], words, [-1, 0, 1, 2]))
    settings = write(tmp_path_factory.mktemp("classes"), {"train": train, "dev": dev})
    return settings.replace(LEARN | {"syntax.epochs": 50, "train.max_updates": 90})


def test_a_class_that_shows_only_in_the_trees_is_learnt(classes):
    assert dev_bleu(trained(classes.replace({"syntax.pretrain": "dependency"}))) > 90


@pytest.mark.parametrize(
    "changes", [{"syntax.pretrain": "dependency", "syntax.shuffle": True}, {"syntax.pretrain": "cbow"}]
)
def test_it_is_not_learnt_from_scrambled_trees_or_from_the_window(classes, changes):
    assert dev_bleu(trained(classes.replace(changes))) < 80


def test_lstm_positions_carry_word_order(tmp_path, monkeypatch):
    pairs = [(a, b) for a in FILLERS[:6] for b in FILLERS[:6] if a != b]
    rows = [(f"{a} {b} {end}", f"{a} truoc {b} sau") for end in FILLERS[6:] for a, b in pairs]
    changes = {"syntax.lstm_positions": "both", "train.max_updates": 120, "train.lr": 0.01}
    settings = write(tmp_path, {"train": [row for at, row in enumerate(rows) if at % 7], "dev": rows[::7]})
    assert dev_bleu(trained(settings.replace(LEARN | changes))) > 95
    monkeypatch.setattr(LstmPositions, "forward", lambda self, x, carried=None: (x, ()))
    assert dev_bleu(trained(settings.replace(LEARN | changes))) < 75


def test_pretraining_is_shared_and_translating_needs_no_trees(classes, tmp_path, monkeypatch):
    folder = shutil.copytree(classes.data.dir, tmp_path / "corpus")
    settings = classes.replace({"data.dir": str(folder), "syntax.pretrain": "dependency"})
    prepare(settings)
    monkeypatch.delattr(syntax_source, "cbow")
    Trainer(prepare(settings.replace({"train.seed": 2, "syntax.lstm_positions": "both"})), "cpu").export(tmp_path / "m")
    monkeypatch.delattr(syntax_source, "annotate_trees")
    shutil.rmtree(folder)
    assert load(tmp_path / "m", "cpu").translate(["xa ab", "", "ya"])[1:2] == [""]
    assert not list((tmp_path / "m").rglob("vectors*"))


def test_a_warm_start_keeps_its_own_embeddings(classes, tmp_path):
    plain = Trainer(prepare(classes), "cpu")
    plain.export(tmp_path / "plain")
    warm = classes.replace({"syntax.pretrain": "dependency", "bert.warm_start": str(tmp_path / "plain")})
    assert torch.equal(Trainer(prepare(warm), "cpu").model.embedding.weight, plain.model.embedding.weight)
