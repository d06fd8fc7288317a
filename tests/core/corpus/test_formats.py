import csv
import io
import json
import unicodedata
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError
from semnmt_core.corpus.sentences import clean
from tests.core.corpus.files import DEV, load, pairs

ROWS = [
    ("Hello, world.", "Hallo, Welt."),
    ('"Go," he said.', "„Geh“, sagte er; schön."),
    ('"No."', '"Nein."'),
    ("R&D costs < 5.", "F&E kostet < 5."),
]
SOURCES, TARGETS = map(list, zip(*ROWS, strict=True))


def spreadsheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def parquet(columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue()


def json_lines(rows):
    return [json.dumps({"id": 1, "translation": {"de": de, "en": en}}) for en, de in rows]


def tmx(rows):
    unit = (
        '<tu><tuv xml:lang="DE-at"><seg>{1}</seg></tuv><tuv xml:lang="en"><seg><ph>%b</ph><hi>{0}</hi></seg></tuv></tu>'
    )
    return f"<tmx><body>{''.join(unit.format(*map(escape, row)) for row in rows)}</body></tmx>"


def segments(texts, order=1):
    documents = [f'<doc docid="d{n}">\n<seg id=1> {text} </seg>\n</doc>' for n, text in enumerate(texts)]
    return ["<refset>", *documents[::order], "</refset>"]


def dataset(*references):
    def side(tag, language, texts):
        segs = "".join(f'<seg id="{n}">{escape(text)}</seg>' for n, text in enumerate(texts))
        return f'<{tag} lang="{language}"><p>{segs}</p></{tag}>'

    sides = [side("src", "en", SOURCES), *(side("ref", "de", texts) for texts in references), side("hyp", "de", "x")]
    return f"<dataset><collection><doc>{''.join(sides)}</doc></collection></dataset>"


FORMS = {
    "resaved": {
        "train.en": "\ufeff" + "\r\n".join(SOURCES) + "\r\n\r\n",
        "train.de.gz": unicodedata.normalize("NFD", "\n".join(TARGETS)).replace(" ", "\u2028"),
    },
    "escaped": {"train.en-de.en": [escape(text, {'"': "&quot;"}) for text in SOURCES], "train.en-de.de": TARGETS},
    "tagged": {"train.tags.en-de.en": ["<url>x</url>", *SOURCES], "train.tags.en-de.de": TARGETS},
    "bare tsv": {"train.tsv": ["\t".join(row) for row in ROWS]},
    "excel tsv": {"train.txt": spreadsheet([("German", "English"), *(row[::-1] for row in ROWS)], delimiter="\t")},
    "excel csv": {"train.csv": "\ufeff" + spreadsheet([("My corpus", ""), ("EN ", "de"), *ROWS, ("", "")])},
    "semicolons": {"train.csv": spreadsheet(ROWS, delimiter=";")},
    "json lines": {"train.jsonl.gz": json_lines(ROWS)},
    "parquet": {"train.parquet": parquet({"n": range(4), "source": SOURCES, "target": TARGETS})},
    "shards": {
        f"train-0000{n}-of-00002.parquet": parquet({"translation": [{"de": de, "en": en} for en, de in rows]})
        for n, rows in enumerate((ROWS[:1], ROWS[1:]))
    },
    "tmx": {"memory.tmx.gz": tmx(ROWS)},
    "sgm": {"train-src.en.sgm": segments(SOURCES), "train-ref.de.sgm": segments(TARGETS, order=-1)},
    "wmt xml": {"train.xml": dataset(TARGETS)},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_rows_and_key_of_clean_files(tmp_path, form):
    text = load(tmp_path / "form", FORMS[form] | DEV)
    assert pairs(text.splits["train"]) == ROWS
    assert text.key == load(tmp_path / "clean", {"train.en": SOURCES, "train.de": TARGETS} | DEV).key


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (["\t".join(("7", de, en)) for en, de in ROWS], {"columns": "3,2"}),
        (["\t".join(row) for row in [("Ours", "Theirs"), *ROWS]], {"columns": ["ours", "theirs"]}),
        (["\t".join(row) for row in [("a", "b"), *ROWS]], {"columns": [1, 2], "header": True}),
        ("\n".join("\t".join(row) for row in ROWS).encode("utf-16"), {"encoding": "UTF-16"}),
    ],
)
def test_settings_say_what_a_file_does_not(tmp_path, content, settings):
    assert (
        pairs(load(tmp_path, {"train.tsv": content, "dev.tsv": content}, overlap="keep", **settings).splits["dev"])
        == ROWS
    )


def test_quotes_around_a_whole_tsv_cell_stay_if_no_spreadsheet_put_them_there(tmp_path):
    rows = [("Well, no.", "Nun, nein."), ('"Yes, do."', '"Ja, bitte."')]
    assert pairs(load(tmp_path, {"train.tsv": ["\t".join(row) for row in rows]} | DEV).splits["train"]) == rows


@pytest.mark.parametrize(
    "files",
    [
        {"dev.en": SOURCES, "dev.de.0": TARGETS, "dev.de.1": SOURCES},
        {"dev.jsonl": [json.dumps({"en": en, "de": [de, en]}) for en, de in ROWS]},
        {"dev.xml": dataset(TARGETS, SOURCES)},
        {"dev.en.sgm": segments(SOURCES), "dev.de.sgm": segments(TARGETS) + segments(SOURCES)},
    ],
)
def test_several_references(tmp_path, files):
    assert load(tmp_path, {"train.tsv": ["a b\tc d"], **files}).splits["dev"].references() == [TARGETS, SOURCES]


LENGTHS = ["word " * (n * n % 11 + 1) for n in range(30)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.en": SOURCES, "train.de": TARGETS[:3]}, r"train\.de: has 3 lines, but .*train\.en has 4"),
        ({"train.en": LENGTHS, "train.de": [*LENGTHS[1:], ""]}, "has 29 lines"),
        ({"train.en": SOURCES}, r"train\.de: is missing"),
        ({"train.en": "", "train.de": ""}, "no en sentences"),
        ({"train.en": ['<?xml version="1.0"?>'], "train.de": ["x"]}, "holds markup"),
        ({"train.en": SOURCES, "train.de": TARGETS, "train.tsv": ["a\tb"]}, "could be meant"),
        ({"one.tsv": ["a b\tc"], "two.tsv": ["a b\tc"]}, r"several corpora .*data\.train"),
        ({"train.tsv": ["a b\tc", "d\te", "f\tg\th"]}, r"train\.tsv:3: expected 2 cells, found 3"),
        ({"train.tsv": ["1\ta b\tc"]}, r"no header .*data\.columns"),
        ({"train.tsv": ["left\tright", "a b\tc"]}, r"data\.header"),
        ({"train.tsv": ["Der Hund\tThe dog"] * 3}, "en text is on the wrong side"),
        ({"train.csv": ["en,de", "a,b", '"open,c', "d,e"]}, r"train\.csv:3: a quoted cell"),
        ({"train.csv": ["a b,c;d"]}, r"data\.delimiter"),
        ({"train.jsonl": [*json_lines(ROWS), "{"]}, r"train\.jsonl:5: "),
        ({"train.jsonl": ['{"en": "a", "de": "b"}', '{"en": "a"}']}, ":2: has no field 'de'"),
        ({"train.jsonl": ['{"en": "\\ud83d", "de": "b"}']}, "half of a character"),
        ({"train.jsonl": ["[" * 100_000]}, "JSON object"),
        ({"train.parquet": parquet({"en": ["a"], "fr": ["b"]})}, "no column de; its columns are 'en', 'fr'"),
        ({"train.parquet": parquet({"en": ["a"], "de": [1]})}, "expected a sentence"),
        ({"train.parquet": "<html></html>"}, "not a whole Parquet file"),
        ({"train.tmx": "<!DOCTYPE html>\n<html><body>"}, "is an HTML page"),
        ({"train.tmx": tmx(ROWS)[:-9]}, "not well-formed"),
        ({"train.tmx": tmx(ROWS).replace("DE-at", "fr")}, "has no de text; it holds en, fr"),
        ({"train.en.sgm": segments(SOURCES), "train.de.sgm": segments(TARGETS[:3])}, "of document d3 is not in"),
        ({"train.en.sgm": ["<seg id=1>a", "<seg id=2>b</seg>"], "train.de.sgm": ""}, ":1: this <seg> is never closed"),
    ],
)
def test_a_fault_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, files | DEV)


sentences = st.text("aäб中 ,;|\"'\\\t\r\n\x85\u2028&<", max_size=8).map(lambda text: f"x{text}")


@given(st.lists(st.tuples(sentences, sentences | st.just("")), max_size=6), st.sampled_from(",;"))
def test_any_text_comes_back_from_any_table(tmp_path_factory, rows, delimiter):
    rows = [("first", "erste"), *rows]
    files = {
        "train.tsv": ["a b\tc"],
        "dev.csv": spreadsheet([("en", "de"), *rows], delimiter=delimiter),
        "test-json.jsonl": json_lines(rows),
        "test-tmx.tmx": tmx(rows),
    }
    splits = load(tmp_path_factory.mktemp("tables"), files).splits
    for name in ("dev", "test-json", "test-tmx"):
        assert pairs(splits[name]) == [(clean(source), clean(target)) for source, target in rows]
