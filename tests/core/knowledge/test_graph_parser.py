import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError, load, prepare
from semnmt_core.corpus.split import Split
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.graph import parser as amr
from tests.core.amr_parser import ENDLESS, FAILING, MAX_TOKENS, PARSES, train_parser
from tests.core.toys import tiny, trained

pytest.importorskip("amrlib")

LONG = " ".join(["the red cat"] * MAX_TOKENS)


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    return train_parser(tmp_path_factory.mktemp("parser"))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def settings(tmp_path):
    """A corpus with no graphs."""
    sentences = list(PARSES)
    folder = tmp_path / "corpus"
    folder.mkdir()
    for split, lines in {"train": sentences[1:], "dev": [FAILING, sentences[0], ENDLESS, LONG]}.items():
        (folder / f"{split}.en").write_text("\n".join(lines))
        (folder / f"{split}.vi").write_text("\n".join(line.upper()[:20] for line in lines))
    return tiny(data__dir=str(folder), graph__source="amr", graph__width=8, graph__heads=2)


def test_faulty_parses_are_flagged_counted_and_kept(settings, parser):
    corpus = prepare(settings.replace({"graph.parser": str(parser)}))
    failed, whole, endless, long = (corpus.describe("dev", row)["graph"] for row in range(4))
    assert whole == "see-01 :ARG1 cat; cat :mod red"
    assert failed == "(failed parse) amr-empty"
    assert endless.startswith("(truncated parse) cat :mod dog; dog :mod bird")
    assert long.startswith("(truncated parse) ")
    coverage = corpus.summary()["coverage"]["graph"]
    assert [coverage[split][f"{flag} parses"] for split in coverage for flag in ("failed", "truncated")] == [0, 0, 1, 2]


def test_parsing_is_spread_once_until_the_parser_changes(settings, parser, tmp_path):
    chunks = []

    def spread(function, inputs):
        chunks.extend(inputs)
        return map(function, inputs)

    copy = shutil.copytree(parser, tmp_path / "copy")
    for folder in (parser, copy):
        prepare(settings.replace({"graph.parser": str(folder)}), spread)
    assert len(chunks) == 2
    (copy / "config.json").write_text((copy / "config.json").read_text() + "\n")
    prepare(settings.replace({"graph.parser": str(copy)}), spread)
    assert len(chunks) == 4


def test_translate_parses_raw_lines_and_shifts_none(settings, parser, tmp_path):
    trained(settings.replace({"graph.parser": str(parser)})).export(tmp_path / "model")
    for gone in ("corpus", "cache"):
        shutil.rmtree(tmp_path / gone)
    translator = load(tmp_path / "model", "cpu")
    lines = ["the blue dog", "", FAILING, "the green fish", "the blue dog"]
    source = translator.pipeline.sources["graph"]
    nodes = source.annotate(Split.from_lines(lines), Annotator(translating=True)).table["nodes"].to_pylist()
    assert [own[-1] for own in nodes] == ["blue", "amr-empty", "amr-empty", "green", "blue"]
    assert len(translator.translate(lines)) == 5
    assert translator.translate(["", ""]) == ["", ""]


def test_a_forgotten_file_gets_the_choices_and_no_download(settings, tmp_path):
    with pytest.raises(InputError, match=r"(?s)no dev\.amr.*semnmt fetch amrlib-parser.*graph\.parser"):
        prepare(settings)
    assert not (tmp_path / "cache" / "downloads").exists()


def test_the_fetched_parser_is_the_default_but_never_fills_in_for_a_forgotten_file(settings, parser, tmp_path):
    shutil.copytree(parser, tmp_path / "cache" / "downloads" / amr.PUBLISHED)
    assert prepare(settings).describe("dev", 1)["graph"] == "see-01 :ARG1 cat; cat :mod red"
    (tmp_path / "corpus" / "dev.amr").write_text("(g / given)\n\n" * 4)
    with pytest.raises(InputError, match=r"there is a dev\.amr, but no train\.amr"):
        prepare(settings)
    assert prepare(settings.replace({"graph.parser": amr.PUBLISHED})).describe("dev", 1)["graph"] == "given"


def test_the_published_parser_is_for_english_only(settings):
    with pytest.raises(InputError, match="only English"):
        prepare(settings.replace({"data.source": "vi", "data.target": "en"}))


def test_a_missing_extra_is_named(settings, parser, monkeypatch):
    monkeypatch.setattr(amr, "_MODULES", ("no_such_module",))
    with pytest.raises(InputError, match=r"pip install '\.\[amr\]'"):
        prepare(settings.replace({"graph.parser": str(parser)}))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("amrlib_meta.json", "", "should be a folder with"),
        ("amrlib_meta.json", json.dumps({"inference_module": ".generate_xfm", "inference_class": "A"}), "parse_xfm"),
        ("model.safetensors", "cut", "cannot load this parser"),
    ],
)
def test_a_bad_parser_is_refused(settings, parser, tmp_path, name, content, message):
    (shutil.copytree(parser, tmp_path / "bad") / name).write_text(content)
    with pytest.raises(InputError, match=message):
        prepare(settings.replace({"graph.parser": str(tmp_path / "bad")}))


def test_the_best_candidate_that_is_a_graph_is_taken():
    row = amr.read_candidates([":mod", "", '( name :op1 "(" )', "( other )"], clipped=False)
    assert (row["nodes"], row["flag"]) == (["name", "("], "")


@given(st.lists(st.sampled_from(["(", ")", "cat", "dog_1", ":mod", ":ARG0-of", '"', "-", "7", "/"])).map(" ".join))
def test_whatever_a_model_writes_becomes_a_row(text):
    row = amr.read_candidates([text], clipped=False)
    assert row["nodes"]
    assert all(0 <= end < len(row["nodes"]) for end in row["heads"] + row["tails"])
