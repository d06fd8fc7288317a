import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from semnmt_core.corpus.merges import Merges
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.subwords import Subwords

TEXT = ["the cat sat on that mat at tea", "aaaa aaa banana <s> 0x41", "con mèo ngồi trên thảm", "猫坐在垫子上"]
LINES = st.lists(st.text("thecas mnb<>0x41è猫ő", max_size=30).map(lambda line: " ".join(line.split())), max_size=8)


def learn(lines):
    return Subwords.learn([pa.chunked_array([lines * 5])], DataSettings(source="en", target="vi"))


@pytest.fixture(scope="module")
def subwords():
    return learn(TEXT)


def recut(subwords, lines, dropout, seed=0):
    tokens = Merges(subwords).recut(subwords.encode(lines), dropout, np.random.default_rng(seed))
    return [tokens[row].tolist() for row in range(len(tokens))]


@given(lines=LINES, seed=st.integers(0, 9))
@example(lines=[*TEXT, "", "aaaaa ő"], seed=0)
def test_the_text_is_kept_and_no_dropout_is_plain_bpe(subwords, lines, seed):
    usual = subwords.encode(lines)
    assert recut(subwords, lines, 0) == [usual[row].tolist() for row in range(len(lines))]
    assert [subwords.decode(tokens) for tokens in recut(subwords, lines, 0.3, seed)] == lines


def test_full_dropout_gives_characters(subwords):
    assert [subwords.pieces[token] for token in recut(subwords, ["the cat"], 1)[0]] == list("▁the▁cat")


def test_each_merge_is_skipped_at_the_given_rate():
    subwords = learn(["a"])
    assert np.mean([len(tokens) == 2 for tokens in recut(subwords, ["a"] * 5000, 0.1)]) == pytest.approx(0.1, abs=0.015)
