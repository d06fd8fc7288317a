import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.subwords import Subwords
from semnmt_core.knowledge import alignment
from semnmt_core.knowledge.alignment import align

KNOWN = ["他们 喜欢 他们喜欢猫", "học_sinh đi học", "he didn't go", "ab ba aab"]


def vocabulary(kind):
    settings = DataSettings(source="en", target="vi", vocabulary=kind, vocab_size=300)
    return Subwords.learn([pa.chunked_array([KNOWN * 3])], settings)


WORDS, PIECES = vocabulary("word"), vocabulary("bpe")


def aligned(annotated, lines, subwords):
    column = pa.chunked_array([lines], pa.string())
    tokens = subwords.encode(column)
    return tokens, align(pa.chunked_array([annotated], pa.list_(pa.string())), column, tokens, subwords)


@pytest.mark.parametrize(
    ("annotated", "line", "words", "tokens"),
    [
        (["he", "did", "n't", "go", "."], "he didn't go.", [0, 1, 3], [0, 1, 1, 2, 2]),
        (["他们", "喜欢", "猫"], "他 们喜 欢 猫", [0, 0, 1, 2], [0, 1, 3]),
        (["học sinh", "đi", "học"], "học_sinh đi học", [0, 1, 2], [0, 1, 2]),
        (["học_sinh", "đi"], "học sinh đi", [0, 0, 1], [0, 2]),
        (["a", "_", "b"], "a _ b", [0, 1, 2], [0, 1, 2]),
        (["I", "saw", "Émile"], "i saw émile", [0, 1, 2], [0, 1, 2]),
        (["viene", "de", "el", "mar"], "viene del mar", [0, 1, 3], [0, 1, 1, 2]),
        (["-LRB-", "yes", "-RRB-"], "( yes )", [0, 1, 2], [0, 1, 2]),
        (["the", "cat", "ran"], "the |DET cat |NOUN ran |VERB", [0, 0, 1, 1, 2, 2], [0, 2, 4]),
        ([], "no tree", [-1, -1], []),
        (["stray"], "", [], [-1]),
        ([], "", [], []),
    ],
)
def test_words_and_tokens_find_each_other(annotated, line, words, tokens):
    _, found = aligned([["he", "go"], annotated, ["đi"]], ["he go", line, "đi"], WORDS)
    assert [found.words[row].tolist() for row in range(3)] == [[0, 1], words, [0]]
    assert [found.tokens[row].tolist() for row in range(3)] == [[0, 1], tokens, [0]]
    assert aligned([annotated], [line], WORDS)[1].words[0].tolist() == words


ROW = st.lists(st.tuples(st.text("ab他们猫龘é▁", min_size=1, max_size=4), st.booleans()), max_size=6)


@given(st.lists(ROW, min_size=1, max_size=5))
def test_each_piece_belongs_to_the_word_that_holds_its_first_byte(rows):
    lines = ["".join(word + " " * spaced for word, spaced in row).strip() for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "CHUNK_ROWS", 2)
        tokens, found = aligned([[word for word, _ in row] for row in rows], lines, PIECES)
    for number, row in enumerate(rows):
        owners = [place for place, (word, _) in enumerate(row) for _ in word.encode()]
        pieces = [PIECES.pieces[token] for token in tokens[number]]
        sizes = [1 if piece.startswith("<0x") else len(piece.removeprefix("▁").encode()) for piece in pieces]
        assert found.words[number].tolist() == [owners[start] for start in np.cumsum([0, *sizes])[:-1]]
        holders = [place for place, size in enumerate(sizes) for _ in range(size)]
        assert found.tokens[number].tolist() == [holders[owners.index(word)] for word in range(len(row))]
