import importlib.util
import sys

import pytest

from semnmt_core import InputError
from semnmt_core.corpus.split import Split
from semnmt_core.corpus.trees import CONLLU, tree_fault
from semnmt_core.knowledge import trees
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.trees import annotate_trees

TAUGHT = {"words": ["the", "cat", "sleeps", "."], "heads": [1, 2, 2, 2], "deps": ["det", "nsubj", "ROOT", "punct"]}


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    """The folder of a spaCy parser that knows one sentence."""
    spacy = pytest.importorskip("spacy")
    spacy.util.fix_random_seed(0)
    pipeline = spacy.blank("en")
    pipeline.add_pipe("parser", config={"min_action_freq": 1})
    examples = [spacy.training.Example.from_dict(pipeline.make_doc("the cat sleeps."), TAUGHT)]
    optimizer = pipeline.initialize(lambda: examples)
    for _ in range(20):
        pipeline.update(examples, sgd=optimizer)
    folder = tmp_path_factory.mktemp("parser")
    pipeline.to_disk(folder)
    return str(folder)


def parsed(lines, language="en", parser=None, files=None):
    return annotate_trees(Split.from_lines(lines, files), Annotator(), language, parser).table


def test_each_line_gets_one_tree_and_a_blank_line_none(parser):
    table = parsed(["the cat sleeps.", "", "the cat sleeps. the cat sleeps."], parser=parser)
    one, blank, two = table.to_pylist()
    assert table.schema == CONLLU.schema
    assert (one["words"], one["heads"]) == (TAUGHT["words"], [1, 2, -1, 2])
    assert one["labels"] == ["det", "nsubj", "root", "punct"]
    assert blank["words"] == blank["heads"] == []
    assert len(two["heads"]) == 8
    assert tree_fault(two["heads"]) is None


def test_a_cached_parse_needs_no_spacy_import(parser, monkeypatch):
    first = parsed(["the cat sleeps."], parser=parser)
    monkeypatch.setitem(sys.modules, "spacy.tokens", None)
    assert parsed(["the cat sleeps."], parser=parser) == first


def test_a_file_comes_before_the_parser(tmp_path):
    path = tmp_path / "trees"
    path.write_text("1\tchạy\t_\tVERB\t_\t_\t0\troot\t_\t_\n")
    assert parsed(["chạy"], "vi", "absent", {".vi.conllu": path})["tags"].to_pylist() == [["VERB"]]


def test_a_missing_parser_is_explained(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"no input\.vi\.conllu.*no model for vi"):
        parsed(["chạy"], "vi")
    with pytest.raises(InputError, match="is not a folder"):
        parsed(["go"], parser=str(tmp_path / "absent"))
    monkeypatch.setattr(trees, "_version", lambda package: None)
    with pytest.raises(InputError, match=r"pip install '\.\[spacy\]' && python -m spacy download de_core_news_sm"):
        parsed(["geh"], "de")


def test_a_folder_without_a_parser_is_refused(tmp_path):
    spacy = pytest.importorskip("spacy")
    with pytest.raises(InputError, match="not a spaCy model"):
        parsed(["go"], parser=str(tmp_path))
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(InputError, match="has no dependency parser"):
        parsed(["go"], parser=str(tmp_path))


@pytest.mark.parametrize(
    ("language", "line", "words", "heads"),
    [
        ("en", "He didn't go.", ["He", "did", "n't", "go", "."], [3, 3, 3, -1, 3]),
        ("zh-CN", "我不知道。", ["我", "不", "知道", "。"], [2, 2, -1, 2]),
    ],
)
def test_the_small_model_of_the_language_is_the_default(language, line, words, heads):
    if not importlib.util.find_spec(model := trees.SMALL_MODELS[language[:2]]):
        pytest.skip(f"{model} is not installed, and pip cannot install it by name")
    tree, blank = parsed([line, ""], language).to_pylist()
    assert (tree["words"], tree["heads"], blank["heads"]) == (words, heads, [])
