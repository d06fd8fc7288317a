import shutil

import pytest
import sacrebleu

from semnmt_core import InputError, SettingError
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.text import load_text
from tests.core.corpus.files import DEV, load, numbered, pairs, write


def test_faulty_rows_leave_training_and_stay_in_dev(tmp_path):
    rows = [("fine", "gut"), ("", "leer"), ("long", "长" * 6), ("A  Held one .", "x"), ("last", "")]
    held = [("a held one.", "y"), ("", "leer"), ("w " * 5 + "w", "lang"), ("blank", "")]
    files = {
        f"{split}.{code}": [row[side] for row in content]
        for split, content in (("train", rows), ("dev", held))
        for side, code in enumerate(("en", "de"))
    }
    text = load(tmp_path, files, max_length=5)
    assert pairs(text.splits["train"]) == rows[:1]
    assert pairs(text.splits["dev"]) == held
    report = text.report["splits"]
    assert report["train"]["dropped"] == {"blank": 2, "too_long": 1, "overlap": 1, "max_rows": 0}
    assert (report["train"]["read"], report["train"]["overlap"], report["dev"]["blank"]) == (5, {"dev": 1}, 2)
    kept = load(tmp_path, max_length=5, overlap="keep")
    assert (len(kept.splits["train"]), kept.report["splits"]["train"]["overlap"]) == (2, {"dev": 1})


def test_an_unsplit_corpus_is_cut_by_source_sentence_and_seed(tmp_path):
    files = {"all.tsv": [f"{'Ss'[n % 2]}ource {n // 2}\ttarget {n}" for n in range(600)] + ["Thanks.\tDanke."] * 50}
    text = load(tmp_path, files, holdout_rows=40)
    assert {name: len(split) for name, split in text.splits.items()} == {"train": 570, "dev": 40, "test": 40}
    sources = [{source.lower() for source in split.sources()} for split in text.splits.values()]
    assert sum(map(len, sources)) == len(set.union(*sources)) == 301
    assert load(tmp_path, holdout_rows=40, split_seed=2).splits["dev"].key != text.splits["dev"].key
    filtered = load(tmp_path, holdout_rows=40, max_length=1, max_rows=7)
    assert (len(filtered.splits["train"]), filtered.splits["dev"].key) == (7, text.splits["dev"].key)


def test_a_missing_dev_split_is_cut_from_rows_that_are_not_in_test(tmp_path):
    text = load(tmp_path, numbered("train", range(100)) | numbered("test", range(80)))
    assert {name: len(split) for name, split in text.splits.items()} == {"train": 18, "dev": 2, "test": 80}
    assert not set(text.splits["dev"].sources()) & set(text.splits["test"].sources())


def test_samples_nest(tmp_path):
    write(tmp_path, numbered("train", range(100)) | DEV)
    small, large = (load(tmp_path, max_rows=rows).splits["train"].sources() for rows in (10, 50))
    assert (len(small), len(large)) == (10, 50)
    assert set(small) < set(large)


def test_the_cache_follows_content_and_not_place_or_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path / "cache"))
    first = load(tmp_path / "one", numbered("train", range(5)) | DEV)
    shutil.move(tmp_path / "one", tmp_path / "two")
    moved = load(tmp_path / "two", vocab_size=99, vocabulary="word")
    assert (moved.key, moved.report) == (first.key, first.report)
    assert sum(path.is_dir() for path in (tmp_path / "cache" / "text").iterdir()) == 1
    assert load(tmp_path / "two", {"dev.de": ["Ein Sitz."]}).key != first.key


def test_explicit_paths(tmp_path):
    files = numbered("a/news", [1, 2]) | numbered("b/tst1", [7]) | numbered("b/tst2", [8])
    write(tmp_path, files | {"talks.tsv": ["source 3\ttarget 3"], "in": ["q"], "ref-a": ["r"], "ref-b": ["s"]})
    paths = {
        "train": ["a/news", "talks.tsv"],
        "dev": {"source": "in", "target": ["ref-a", "ref-b"]},
        "test": ["b/tst1", "b/tst2.en"],
    }
    values = {key: DataSettings.coerce(key, value, tmp_path) for key, value in paths.items()}
    data = DataSettings.parse({"source": "en", "target": "de", **values})
    assert DataSettings.parse(data.flat()) == data
    text = load_text(data)
    assert (list(text.splits), text.synthetic) == (["train", "dev", "test-tst1", "test-tst2"], False)
    assert text.splits["train"].targets() == ["target 1", "target 2", "target 3"]
    assert text.splits["dev"].references() == [["r"], ["s"]]


def test_files_in_no_split_are_reported(tmp_path):
    files = numbered("train", [1]) | numbered("valid", [2]) | numbered("train.bpe", [3]) | {"test.en": ["blind"]}
    text = load(tmp_path, files)
    assert list(text.splits) == ["train", "dev"]
    assert sorted(text.report["unused"]) == ["test.en", "train.bpe.en"]


def test_references_score_as_the_raw_file_does(tmp_path):
    raw = [" Das  ist\u00a0gut,\tsehr gut. ", "Eins\u2028zwei\x0cdrei\x85vier 3\u202f000 ."]
    hypotheses = ["Das ist gut, sehr schlecht.", "Eins zwei drei vier 3 000."]
    dev = load(tmp_path, numbered("train", [1]) | {"dev.en": ["a", "b"], "dev.de": raw}).splits["dev"]
    for metric in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf, sacrebleu.corpus_ter):
        assert metric(hypotheses, dev.references()).score == metric(hypotheses, [raw]).score


@pytest.mark.parametrize(
    ("target", "setting", "expected"),
    [("Ja , gut .", "auto", True), ("Ja, gut ?", "auto", False), ("好 的 。", "auto", True), ("好。", "true", True)],
)
def test_tokenised(tmp_path, target, setting, expected):
    files = numbered("train", [1]) | DEV | {"dev.de": [target]}
    assert load(tmp_path, files, tokenised=setting).tokenised is expected


def test_the_demo_is_the_default_and_is_synthetic():
    assert load_text(DataSettings(source="en", target="vi")).synthetic


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (numbered("train", [1]) | numbered("dev", [1]), "no training row is left .*overlap 1"),
        (numbered("all", [1, 2]), "too few to hold out"),
        (numbered("train", [1]) | DEV | {"dev.en": ["w " * 5001]}, r"dev\.en: row 1 has 5,001 words"),
        ({"train.fr": ["x"]}, r"no en-de corpus.*holds train\.fr"),
        ({}, "does not exist"),
    ],
)
def test_a_corpus_that_cannot_be_used(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path / "corpus", files)


@pytest.mark.parametrize(
    ("key", "value"),
    [("encoding", "rot13"), ("columns", [2, 2]), ("target", "en"), ("source", "../x"), ("dev", {"source": "a"})],
)
def test_bad_settings(key, value):
    with pytest.raises(SettingError, match=key):
        DataSettings.parse({"source": "en", "target": "de", key: value})
