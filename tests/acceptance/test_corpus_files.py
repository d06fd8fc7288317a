"""Published corpora, graphs and trees."""

import penman
import pytest
from penman.models.amr import model

from semnmt_core import InputError
from semnmt_core.corpus.amr import AMR
from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.trees import CONLLU
from tests.core.corpus.files import load
from tests.core.corpus.test_amr import assert_equal_to_penman

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize(
    ("place", "settings", "read", "tokenised"),
    [
        ("iwslt15-en-vi", {"target": "vi"}, [10_000, 1553, 1268], True),
        ("multi30k", {}, [29_000, 1014, 1000], False),
        ("multi30k-tok", {}, [29_000, 1014, 1000], True),
        ("little-prince", {"target": "zh"}, [1274, 145, 143], False),
        ("wmt-en-es", {"target": "es"}, [20_000, 3003, 3000], True),
        ("tatoeba-zh-en", {"source": "zh", "target": "en", "columns": "2,1"}, [24_818], False),
        ("ted-zh-en", {"source": "zh", "target": "en"}, [5473], True),
        ("pud", {"target": "zh"}, [1000], False),
        ("upc-vi-ko", {"source": "vi", "target": "ko"}, [5000], True),
        ("formats/tico19.en-es.tmx", {"target": "es"}, [3071], False),
        ("formats/IWSLT15.TED.dev2010.en-vi", {"target": "vi"}, [768], False),
    ],
)
def test_row_counts(reference_data, place, settings, read, tokenised):
    text = load(reference_data / place, **settings)
    splits = text.report["splits"]
    assert [split["read"] for split in splits.values() if not split["from_train"]] == read
    assert sum(map(len, text.splits.values())) + sum(splits["train"]["dropped"].values()) == sum(read)
    assert not set(text.splits["train"].sources()) & {*text.splits["dev"].sources(), *text.splits["test"].sources()}
    assert text.tokenised is tokenised


def test_columns_in_the_wrong_order_are_refused(reference_data):
    with pytest.raises(InputError, match="wrong side"):
        load(reference_data / "tatoeba-zh-en", source="zh", target="en", columns="1,2")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("little-prince/train.amr", 1274),
        ("little-prince/dev.amr", 145),
        ("little-prince/test.amr", 143),
        ("formats/little-prince.bart-t5-parses.amr", 400),
    ],
)
def test_every_graph_equals_penmans(reference_data, name, count):
    records = list(AMR.read(reference_data / name, "utf-8"))
    assert len(records) == count
    for record, graph in zip(records, penman.load(reference_data / name, model=model, encoding="utf-8"), strict=True):
        assert record.sentence == graph.metadata["snt"]
        assert_equal_to_penman(record.values, graph)


def test_neuralamrs_three_forms(reference_data):
    records = AMR.read(reference_data / "formats" / "neuralamr-three-formats.txt", "utf-8")
    assert [len(record.values["nodes"]) for record in records] == [19, 15, 13]


def test_all_malformed_graphs_are_refused_with_their_line(reference_data, tmp_path):
    graphs = list(read_lines(reference_data / "formats" / "malformed-graphs.txt"))
    assert len(graphs) == 8
    for before, graph in enumerate(graphs):
        (tmp_path / "a.amr").write_text("(a / b)\n" * before + f"{graph}\n(a / b)\n", "utf-8")
        with pytest.raises(InputError, match=rf"a\.amr:{before + 1}: malformed"):
            list(AMR.read(tmp_path / "a.amr", "utf-8"))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_tree_equals_the_conllu_librarys(reference_data, language):
    import conllu

    path = reference_data / "pud" / f"{language}.conllu"
    for record, tree in zip(CONLLU.read(path, "utf-8"), conllu.parse(path.read_text("utf-8")), strict=True):
        words = [(t["form"], t["upos"], t["deprel"], t["head"] - 1) for t in tree if isinstance(t["id"], int)]
        assert list(zip(*record.values.values(), strict=True)) == words


@pytest.mark.parametrize(("place", "suffix", "reader"), [("little-prince", ".amr", AMR), ("pud", ".zh.conllu", CONLLU)])
def test_annotations_agree_with_their_text(reference_data, place, suffix, reader):
    for split in load(reference_data / place, target="zh").splits.values():
        assert len(split.sidecar(suffix, reader).table) == len(split)
