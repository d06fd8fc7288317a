import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics.lib_ter import BeamEditDistance, translation_edit_rate

from semnmt_core.metrics.alignment import Aligner
from semnmt_core.metrics.ter import count_edits

sentences = st.lists(st.sampled_from("abcdef"), max_size=14)


def assert_same_edits(words, reference):
    assert count_edits(words, reference) == translation_edit_rate(words, reference)[0]


def damage(words, rng):
    words = [word if rng.random() > 0.3 else rng.choice(words) for word in words]
    cut = sorted(rng.randint(0, len(words)) for _ in range(3))
    return words[: cut[0]] + words[cut[1] : cut[2]] + words[cut[0] : cut[1]] + words[cut[2] :]


@settings(max_examples=150)
@given(sentences, sentences)
def test_short_sentences_need_as_many_edits_as_in_sacrebleu(words, reference):
    assert_same_edits(words, reference)


def test_distance_is_sacrebleus_where_the_best_path_leaves_its_beam():
    rng = random.Random(1)
    for _ in range(150):
        vocabulary = [str(word) for word in range(rng.choice([3, 30, 300]))]
        reference = rng.choices(vocabulary, k=rng.randint(26, 130))
        cut = rng.randrange(1, len(reference))
        noise = rng.choices(vocabulary, k=cut)
        words = rng.choice([reference[cut:], noise + reference[:cut], reference[cut:] + noise, noise[:2]])
        aligner = Aligner(reference, len(words))
        assert aligner.distance(aligner.rows(words, 0, aligner.first)) == BeamEditDistance(reference)(words)[0]


def test_long_garbage_needs_as_many_edits_as_in_sacrebleu():
    rng = random.Random(2)
    for length in (5, 20, 40, 70):
        reference = [str(word) for word in rng.choices(range(150), k=length)]
        assert_same_edits(["x", "y", "z", "w", reference[3]] * (length // 2), reference)
        assert_same_edits(reference[length // 2 :], reference)


def test_search_gives_up_where_sacrebleus_does():
    rng = random.Random(3)
    assert_same_edits(rng.choices("ab", k=26), rng.choices("ab", k=26))
    assert_same_edits(list("a" * 12 + "b" * 12), list("b" * 12 + "a" * 12))


@pytest.mark.parametrize(("name", "cut"), [("iwslt15-en-vi/test.vi", str.split), ("little-prince/dev.zh", list)])
def test_real_sentences_need_as_many_edits_as_in_sacrebleu(reference_data, name, cut):
    rng = random.Random(4)
    for line in (reference_data / name).read_text(encoding="utf-8").splitlines()[:20]:
        assert_same_edits(damage(cut(line), rng), cut(line))
