import pytest

from semnmt_core import InputError
from semnmt_core.corpus.trees import CONLLU
from tests.core.corpus.files import load, write


def row(index, word, head="_"):
    return f"{index}\t{word}\t_\tX\t_\t_\t{head}\tdep:x\t_\t_"


def test_ranges_and_empty_nodes_are_not_words(tmp_path):
    lines = [row(1, "voy", 0), row("2-3", "al"), row(2, "a", 4), row(3, "el", 4), row("3.1", "e"), row(4, "mar", 1)]
    write(tmp_path, {"a.conllu": ["# newdoc", "", "", *lines, "", "# text = Sí", "# text_en = Yes", row(1, "Sí", 0)]})
    first, second = CONLLU.read(tmp_path / "a.conllu", "utf-8")
    words = {"words": ["voy", "a", "el", "mar"], "tags": ["X"] * 4, "labels": ["dep:x"] * 4, "heads": [-1, 3, 3, 0]}
    assert first == (4, "voy al mar", words)
    assert second.sentence == "Sí"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([row(1, "a", 0), row(2, "b", 0)], ":1: not a tree: it has 2 roots"),
        ([row(1, "a", 0), row(2, "b", 3), row(3, "c", 2)], "its own ancestor"),
        ([row(1, "a", 0), row(2, "b", 9)], "a head is word 9"),
        ([row(1, "a")], ":1: the head of 'a' is '_'"),
        ([row(1, "a", 0), row(1, "b", 0)], ":2: expected word 2"),
        (["1 a _ X _ _ 0 root _ _"], "tab-separated"),
        (["# text = Lost", "", row(1, "a", 0)], ":1: this sentence has no tree"),
    ],
)
def test_what_is_not_a_tree_is_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        list(CONLLU.read(write(tmp_path, {"a.conllu": lines}) / "a.conllu", "utf-8"))


def test_a_pair_of_treebanks_is_both_text_and_trees(tmp_path):
    files = {f"{code}.conllu": [f"{row(1, f'{code}{n}', 0)}\n" for n in range(20)] for code in ("en", "de")}
    for split in load(tmp_path, files).splits.values():
        assert [source[2:] for source in split.sources()] == [target[2:] for target in split.targets()]
        assert split.sidecar(".de.conllu", CONLLU).table["words"].to_pylist() == [[word] for word in split.targets()]
