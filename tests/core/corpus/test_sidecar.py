from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError
from semnmt_core.corpus import rows, sidecar
from semnmt_core.corpus.amr import AMR
from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.split import Reader, Split
from tests.core.corpus.files import DEV, load, numbered, write


def roots(split, reader=AMR):
    return [nodes[0] for nodes in split.sidecar(".amr", reader).table["nodes"].to_pylist()]


kinds = st.lists(st.sampled_from(["fine", "fine", "no source", "no target", "long", "repeat"]), max_size=12)


@given(kinds, kinds, kinds, st.booleans(), st.booleans(), st.none() | st.integers(1, 9))
def test_rows_stay_aligned_through_every_filter(tmp_path_factory, one, two, test, give_dev, skip_blanks, max_rows):
    folder, count, files = tmp_path_factory.mktemp("aligned"), 0, {}
    for stem, faults in (("one", one), ("two", two), ("test", test)):
        en, de, amr = (files.setdefault(f"{stem}.{end}", []) for end in ("en", "de", "amr.gz"))
        for fault in ["fine", "fine", *faults]:
            count += 1
            en.append({"no source": "", "repeat": "again", "long": f"s{count} w w w"}.get(fault, f"s{count}"))
            de.append("" if fault == "no target" else f"n{count}")
            amr += [f"(n / n{count} :value {en[-1].replace(' ', '_') or '-'})"] * bool(en[-1] or not skip_blanks)
        # A last row of two blank sides would be no row.
        assert en[-1] or de[-1]
    files |= numbered("dev", [0]) if give_dev else {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "CHUNK_ROWS", 3)
        patch.setattr(sidecar, "CHUNK_ROWS", 2)
        text = load(folder, files, train=[str(folder / "one"), str(folder / "two")], max_length=3, max_rows=max_rows)
        for name in text.splits.keys() - {"dev"} if give_dev else text.splits:
            split = text.splits[name]
            graphs = split.sidecar(".amr", AMR).table["nodes"].to_pylist()
            for source, target, nodes in zip(split.sources(), split.targets(), graphs, strict=True):
                if skip_blanks and not source:
                    assert nodes == ["amr-empty"]
                else:
                    assert nodes == [target or nodes[0], source.replace(" ", "_") or "-"]
    train = text.report["splits"]["train"]
    assert len(text.splits["test"]) == len(test) + 2
    assert train["kept"] + sum(train["dropped"].values()) + sum(train["held_out"].values()) == len(one + two) + 4


def test_a_file_is_parsed_once_for_all_splits_and_filters(tmp_path):
    calls = []
    reader = replace(AMR, name="counted", read=lambda *file: calls.append(file) or AMR.read(*file))
    write(tmp_path, numbered("all", range(40)))
    for max_rows in (None, 5):
        for split in load(tmp_path, max_rows=max_rows).splits.values():
            assert roots(split, reader) == [source.replace("source ", "n") for source in split.sources()]
    assert len(calls) == 1


def test_an_edited_file_is_read_again(tmp_path):
    train = load(tmp_path, numbered("train", [1]) | DEV).splits["train"]
    key = train.sidecar(".amr", AMR).key
    write(tmp_path, {"train.amr": ["(e / edited)"]})
    assert roots(train) == ["edited"]
    assert train.sidecar(".amr", AMR).key != key


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        (numbered("x", [1, 3, 2])["x.amr"], r"train\.amr:5: row 2 of train\.en is 'source 2', but .* 'source 3'"),
        (numbered("x", [1, 3])["x.amr"], r"train\.amr:5: has 2 records, but train\.en has 3 rows; row 2"),
        (["(a / b)"] * 4, r"train\.amr: has 4 records, but train\.en has 3 rows"),
        ([], "has 0 records"),
    ],
)
def test_annotations_that_do_not_fit_the_text(tmp_path, graphs, message):
    text = load(tmp_path, numbered("train", [1, 2, 3]) | DEV | {"train.amr": graphs})
    with pytest.raises(InputError, match=message):
        roots(text.splits["train"])


def test_all_of_a_splits_corpora_have_the_file_or_none(tmp_path):
    files = numbered("one", [1]) | {"two.tsv": ["a b\tc"]} | DEV
    text = load(tmp_path, files, train=[str(tmp_path / "one"), str(tmp_path / "two.tsv")])
    assert text.splits["dev"].sidecar(".amr", AMR) is None
    with pytest.raises(InputError, match=r"two\.amr: is missing"):
        roots(text.splits["train"])


def test_a_reader_of_ones_own_is_checked_against_the_side_that_the_suffix_names(tmp_path):
    def read(path, encoding):
        return ((n, line, {"size": len(line)}) for n, line in enumerate(read_lines(path, encoding), 1))

    reader = Reader("sizes", pa.schema({"size": pa.int32()}), "source", read)
    text = load(tmp_path, numbered("train", [1, 22]) | DEV | {"train.de.sizes": ["TARGET 1", "TARGET 22"]})
    assert text.splits["train"].sidecar(".de.sizes", reader).table["size"].to_pylist() == [8, 9]


def test_lines_to_translate_are_all_kept_and_never_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path / "cache"))
    files = {".amr": write(tmp_path, numbered("in", [1, 2])) / "in.amr"}
    split = Split.from_lines(["Source\t1", "", "source 2", ""], files)
    assert (split.sources(), split.references()) == (["Source 1", "", "source 2", ""], [[""] * 4])
    assert roots(split) == ["n1", "amr-empty", "n2", "amr-empty"]
    assert split.sidecar(".en.conllu", AMR) is None
    with pytest.raises(InputError, match="row 1 of the input"):
        roots(Split.from_lines(["source 2", "source 1"], files))
    assert not (tmp_path / "cache").exists()
