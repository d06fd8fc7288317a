import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError
from semnmt_core.corpus.lines import MAX_LINE_CHARACTERS, read_lines
from semnmt_core.corpus.sentences import clean, count_words, same_wording

inner = st.text("aé\u2028\u2029\x85\x0c\x0b\x1c\r\t ").map(lambda text: f"x{text}x")


@given(st.lists(inner | st.just(""), min_size=2), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_only_a_line_feed_ends_a_line(lines, end, mark):
    content = (mark + "".join(line + end for line in lines)).encode()
    assert list(read_lines(io.BytesIO(content), keep_blank_end=True)) == lines


def test_blank_lines_at_the_end_go_unless_asked_for():
    stream = io.BytesIO(b"a\n\nb\n \n\n")
    assert list(read_lines(stream)) == ["a", "", "b"]
    assert not stream.closed


@pytest.mark.parametrize("line", [1, 2, 5000])
def test_a_decoding_error_names_its_line_and_the_setting(tmp_path, line):
    path = tmp_path / "train.fr"
    path.write_bytes("déjà\n".encode() * (line - 1) + "café\n".encode("cp1252") + b"more\n" * 9)
    with pytest.raises(InputError, match=rf"train\.fr:{line}: .*data\.encoding"):
        list(read_lines(path))
    assert list(read_lines(path, "cp1252"))[line - 1] == "café"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.en", b"\n\n<!DOCTYPE html>\n<html>", "HTML page"),
        ("a.en.gz", b"<!DOCTYPE html>", "HTML page"),
        ("a.en.gz", gzip.compress(bytes(range(48, 120)) * 99)[:-20], "whole gzip"),
        ("a.en", b"version https://git-lfs.example/spec/v1\n", "Git LFS"),
        ("a.en", b"one\rtwo\rthree\r", "carriage returns"),
        ("a.en", "one\n".encode("utf-16"), "data.encoding"),
        ("a.en", "one\n".encode("utf-16-le"), "data.encoding"),
        ("a.en", b"ok\n" + b"x" * (MAX_LINE_CHARACTERS + 1), r"a\.en:2: .*limit"),
    ],
    ids=range(8),
)
def test_what_is_not_text_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        list(read_lines(tmp_path / name))


@given(st.text())
def test_clean_text_has_single_plain_spaces(text):
    assert (clean(text).split() or [""]) == clean(text).split(" ")


def test_moses_escapes_are_undone_once():
    assert clean("it &apos;s &#91; a &#124; b &#93; &amp;lt; &copy;") == "it 's [ a | b ] &lt; &copy;"


def test_words_are_counted_in_any_script():
    assert [count_words(text) for text in ("", "two words", "我爱Python。", "x" * 3000)] == [0, 2, 3, 100]


def test_wording_ignores_tokenisation_case_and_escapes():
    assert same_wording("I ca n&apos;t -LRB- R &amp; D -RRB- ``go''", "i can’t (R&D) “go”")
    assert not same_wording("the boy sees", "the girl sees")
    assert not same_wording("má", "mà")
