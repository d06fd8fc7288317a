import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from semnmt_core import SettingError, prepare
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.subwords import UNKNOWN, Subwords
from tests.core.toys import tiny

TEXT = pa.chunked_array([["the cat sat on the mat", "con mèo ngồi trên thảm", "猫坐在垫子上"] * 5])
LINES = st.lists(st.text(st.characters(exclude_categories=("Cs", "Cn"))).map(lambda line: " ".join(line.split())))


def learn(**changes):
    return Subwords.learn([TEXT], DataSettings(source="en", target="vi", **changes))


@pytest.fixture(scope="module", params=["bpe", "unigram"])
def subwords(request):
    return learn(vocabulary=request.param)


@given(lines=LINES)
@example(lines=["a▁b </s> <unk>", "", "ﬁ ２"])
def test_no_text_is_lost_and_each_token_knows_its_word(subwords, lines):
    tokens = subwords.encode(lines)
    numbers = subwords.word_numbers(tokens)
    assert [subwords.decode(tokens[row].tolist()) for row in range(len(lines))] == lines
    for row, line in enumerate(lines):
        words = [subwords.decode(tokens[row][numbers[row] == place].tolist()) for place in range(len(line.split()))]
        assert words == line.split()


def test_a_generated_line_break_does_not_start_a_line(subwords):
    assert subwords.decode([subwords.pieces.index(piece) for piece in ("<0x61>", "<0x0A>", "<0x62>")]) == "a b"


def test_a_word_vocabulary_has_one_token_a_word():
    tokens = learn(vocabulary="word").encode(["the dog barked on"])
    assert (tokens[0] == UNKNOWN).tolist() == [False, True, True, False]


def test_too_small_a_vocabulary_names_the_size_needed():
    with pytest.raises(SettingError, match=r"data\.vocab_size: .* at least 2\d\d"):
        learn(vocab_size=100)


def test_two_vocabulary_sizes_read_the_graphs_once(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path))
    sizes = [len(prepare(tiny(graph__source="amr", data__vocab_size=size)).pipeline.subwords) for size in (500, 600)]
    assert sizes == [500, 600]
    assert len(list(tmp_path.glob("subwords/*/"))) == 2
    assert len(list(tmp_path.glob("records/*/"))) == len(("train", "dev", "test"))
