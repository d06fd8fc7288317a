import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER

from semnmt_core.errors import InputError
from semnmt_core.metrics.bleu import corpus_bleu
from semnmt_core.metrics.scorer import Scorer

# Hypotheses, then reference streams.
TEXTS = {
    "en": [
        ["The dog ran home, fast.", "", "On the mat a cat sat."],
        ["The dog ran home quickly.", "Nothing here.", "A cat sat on the mat."],
        ["A dog ran home, fast.", "", "The cat sat on a mat."],
    ],
    "zh": [["我昨天在图书馆看了书。", "他很高兴"], ["昨天我在图书馆看书。", "他非常高兴。"]],
    "ko": [["나는 어제 도서관에서 책을 읽었다."], ["저는 어제 도서관에서 책을 읽었습니다."]],
    "ja": [["私は昨日図書館で本を読んだ。"], ["私は昨日図書館で本を読みました。"]],
}


@pytest.mark.parametrize("language", TEXTS)
def test_scores_and_signatures_equal_sacrebleus(language):
    hypotheses, *references = TEXTS[language]
    scores = Scorer(language).score(hypotheses, references)
    asian = language in ("zh", "ja")
    own = {"bleu": BLEU(trg_lang=language), "chrf": CHRF(), "ter": TER(normalized=asian, asian_support=asian)}
    for name, metric in own.items():
        assert scores.values[name] == metric.corpus_score(hypotheses, references).score
        assert scores.signatures[name] == str(metric.get_signature())
    assert list(scores.values) == list(scores.signatures) == ["bleu", "chrf", "meteor", "ter"]
    assert all(0 < value < 100 for value in scores.values.values())


@pytest.mark.parametrize(
    ("code", "tokeniser"),
    [("zh-CN", "zh"), ("ZH_tw", "zh"), ("cmn", "zh"), ("zho_Hans", "zh"), ("kor", "ko-mecab"), ("vi", "13a")],
)
def test_tokeniser_follows_the_language_code(code, tokeniser):
    assert f"tok:{tokeniser}" in Scorer(code).score(["a"], [["a"]], ["bleu"]).signatures["bleu"]


def test_a_script_without_spaces_is_scored_by_character():
    scores = Scorer("th").score(["ฉันชอบกินข้าวผัด"], [["ฉันชอบกินข้าวมันไก่"]])
    assert scores.values["bleu"] > 50 > scores.values["ter"]
    assert scores.signatures["ter"].startswith("pretok:char|")


def test_a_missing_tokeniser_names_the_extra(monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ko_mecab.MeCab", None)
    with pytest.raises(InputError, match=r"pip install -e '\.\[korean\]'"):
        Scorer("ko")


def test_meteor_matches_a_worked_example_and_stems_only_in_the_right_language():
    def meteor(language):
        return Scorer(language).score(["the dogs bark"], [["The dog bark loudly"]], ["meteor"])

    # F = PR / (0.9 P + 0.1 R), less the share 0.5 (chunks / matches)^3.
    assert meteor("en").values["meteor"] == pytest.approx(100 * 0.75 / 0.975 * (1 - 0.5 / 27))
    assert meteor("vi").values["meteor"] == pytest.approx(100 * (1 / 3) / 0.65 * 0.5)
    assert "stem:porter|syn:none|impl:nltk" in meteor("en").signatures["meteor"]
    assert "stem:none" in meteor("vi").signatures["meteor"]


def test_tokenised_bleu_leaves_the_tokens_as_they_are():
    scores = Scorer("en", tokenised=True).score(["it 's a b c/d e ."], [["it 's a b c/x e ."]], ["bleu"])
    assert scores.values["tokenised_bleu"] == pytest.approx(100 * (6 / 7 * 4 / 6 * 2 / 5 * 1 / 4) ** 0.25)
    assert scores.values["bleu"] != pytest.approx(scores.values["tokenised_bleu"])
    assert "tok:none" in scores.signatures["tokenised_bleu"]


def test_cheap_scores_do_not_import_nltk():
    code = (
        "import sys; from semnmt_core.metrics.scorer import Scorer;"
        "Scorer('en').score(['a'], [['a']], ('bleu', 'chrf')); print('nltk' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [(["a", "b"], [["a"]], "2 hypotheses but 1"), (["a"], ["a"], "list of lines"), ([], [[]], "no sentences")],
)
def test_misshapen_input_is_refused(hypotheses, references, message):
    with pytest.raises(InputError, match=message):
        Scorer("en").score(hypotheses, references)


def test_a_scorer_can_be_sent_to_another_process():
    hypotheses, *references = TEXTS["ko"]
    scorer = Scorer("ko", tokenised=True)
    assert pickle.loads(pickle.dumps(scorer)).score(hypotheses, references) == scorer.score(hypotheses, references)


line = st.lists(st.sampled_from("abc"), max_size=7).map(" ".join)


@given(st.lists(st.tuples(line, line, line), min_size=1, max_size=5))
def test_bleu_from_statistics_equals_sacrebleus(rows):
    hypotheses, *references = zip(*rows, strict=True)
    statistics = Scorer("en").bleu_statistics([hypotheses], references)[0]
    own = BLEU().corpus_score
    assert corpus_bleu(statistics.sum(0)) == pytest.approx(own(hypotheses, references).score)
    np.testing.assert_allclose(corpus_bleu(statistics), [own([row[0]], [[row[1]], [row[2]]]).score for row in rows])


messy = st.text("ab1我 .,-&;\u00a0", max_size=16)


@settings(max_examples=150)
@given(st.sampled_from(["en", "zh"]), st.lists(st.tuples(messy, messy, messy, messy), min_size=1, max_size=3))
def test_statistics_equal_sacrebleus_around_punctuation(language, rows):
    streams = list(zip(*rows, strict=True))
    expected = [BLEU(trg_lang=language)._extract_corpus_statistics(lines, streams[2:]) for lines in streams[:2]]
    assert Scorer(language).bleu_statistics(streams[:2], streams[2:]).tolist() == expected


@pytest.mark.parametrize(("name", "metric"), [("chrf", CHRF()), ("bleu", BLEU(effective_order=True))])
def test_sentence_scores_equal_sacrebleus(name, metric):
    hypotheses, *references = TEXTS["en"]
    expected = [metric.sentence_score(row[0], row[1:]).score for row in zip(*TEXTS["en"], strict=True)]
    assert Scorer("en").sentence_scores(hypotheses, references, name) == expected
