import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError, SettingError, load, prepare
from semnmt_core.corpus.demo import demo_folder
from semnmt_core.corpus.sentences import clean
from semnmt_core.corpus.split import Split
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.factors.korean import analyse
from semnmt_core.knowledge.factors.spelling import spell, surface
from semnmt_core.knowledge.factors.words import annotate_words
from tests.core.contract import Contract
from tests.core.toys import ANIMALS, COLOURS, dev_bleu, tiny, trained, write_graph_task

pytest.importorskip("kiwipiepy")
pytest.importorskip("underthesea")

# Model-written: the words and tags of a Vietnamese sentence, a Korean one, and that in UTagger's form.
PAIRS = [
    (
        "Học sinh/NOUN,ăn/VERB,lê/NOUN",
        "학생이 배를 먹었다.",
        "학생/NNG+이/JKS 배__03/NNG+를/JKO 먹__02/VV+었/EP+다/EF+./SF",
    ),
    (
        "Tôi/PRON,nói/VERB,về/ADP,hoà bình/NOUN",
        "평화에 대해 말합니다",
        "평화__02/NNG+에/JKB 대하__02/VV+여/EC 말하/VV+ㅂ니다/EF",
    ),
    ("Ký hiệu/NOUN,lạ/ADJ", '" 1+1 / 2', "&quot;/SW 1/SN++/SW+1/SN //SP 2/SN"),
]
KOREAN = [korean for _, korean, _ in PAIRS]


def conllu(words):
    rows = (f"{n}\t{word}\t_\t{tag}\t_\t_\t{n - 1}\tdep\t_\t_\n" for n, (word, tag) in enumerate(words, 1))
    return "".join(rows) + "\n"


@pytest.fixture
def folder(tmp_path):
    tagged = [[word.split("/") for word in words.split(",")] for words, _, _ in PAIRS]
    files = {
        "vi": "".join(" ".join(word for word, _ in words) + "\n" for words in tagged),
        "vi.conllu": "".join(map(conllu, tagged)),
        "ko": "".join(f"{korean}\n" for korean in KOREAN),
        "ko.utagger": "".join(f"{analysis}\n" for _, _, analysis in PAIRS),
    }
    for suffix, text in files.items():
        (tmp_path / f"dev.{suffix}").write_text(text, "utf-8")
        (tmp_path / f"train.{suffix}").write_text(text * 4, "utf-8")
    return tmp_path


def settings_for(folder, **factors):
    data = {"data.dir": str(folder), "data.source": "vi", "data.target": "ko", "data.overlap": "keep"}
    return tiny().replace(data | {f"factors.{key}": value for key, value in factors.items()})


def lines(corpus, side):
    return corpus.words.splits["dev"][side].to_pylist()


class TestTagEmbeddings(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        data = {"data.source": "vi", "data.target": "en", "data.max_rows": 120, "data.vocab_size": 500}
        return data | {"factors.segment": True, "factors.tags": "embedding"}

    def annotation_files(self, corpus):
        return {".vi.conllu": demo_folder() / "dev.vi.conllu"}


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ({"segment": True}, "Học_sinh ăn lê"),
        ({"segment": True, "tags": "inline"}, "Học_sinh|NOUN ăn|VERB lê|NOUN"),
        ({"tags": "inline"}, "Học|NOUN sinh|NOUN ăn|VERB lê|NOUN"),
        ({"tags": "embedding"}, "Học sinh ăn lê"),
    ],
)
def test_the_source_is_rewritten_and_a_frequent_word_is_one_token(folder, factors, expected):
    corpus = prepare(settings_for(folder, **factors))
    assert lines(corpus, "source")[0] == expected
    assert len(corpus.tokens.splits["dev"]["source"][0]) == len(expected.split())


def test_each_token_gets_the_tag_of_its_word(folder):
    corpus = prepare(settings_for(folder, tags="embedding"))
    names = [None, *corpus.pipeline.sources["factors"].tables["tags"]["symbol"].to_pylist()]
    (tags,) = corpus.examples("dev").batch(np.array([1])).features["factors"]["tags"]
    assert [names[tag] for tag in tags] == ["PRON", "VERB", "ADP", "NOUN", "NOUN", None]


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ({"morphemes": "utagger"}, "평화__02/NNG ￭에/JKB 대하__02/VV ￭여/EC ￭하여￫해 말하/VV ￭ㅂ니다/EF"),
        ({"morphemes": "utagger", "senses": False}, "평화/NNG ￭에/JKB 대하/VV ￭여/EC ￭하여￫해 말하/VV ￭ㅂ니다/EF"),
        ({"morphemes": "kiwi"}, "평화/NNG ￭에/JKB 대하/VV ￭어/EC"),
        ({"morphemes": "utagger", "shuffle": True}, "평"),
    ],
)
def test_targets_become_morphemes_and_come_back(folder, factors, expected):
    corpus = prepare(settings_for(folder, **factors))
    assert lines(corpus, "target")[1].startswith(expected)
    assert ("/NNG" in lines(corpus, "target")[1]) != ("shuffle" in factors)
    tokens, pipeline = corpus.tokens.splits["dev"]["target"], corpus.pipeline
    assert [pipeline.restore(pipeline.subwords.decode(tokens[row].tolist())) for row in range(3)] == KOREAN


def test_morpheme_bleu_is_a_second_labelled_figure(folder):
    corpus = prepare(settings_for(folder, morphemes="kiwi"))
    scores = corpus.score("dev", ["학생이 배를 먹었다.", "평화에 대하여 말합니다", KOREAN[2]])
    assert scores.values["bleu"] < 99 < scores.values["morpheme_bleu"]
    assert scores.signatures["morpheme_bleu"].startswith("pretok:kiwi-")
    assert "morpheme_bleu" not in corpus.score("dev", KOREAN, ["bleu"]).values


def test_a_model_translates_raw_text_into_surface_text_without_its_corpus(folder, tmp_path_factory):
    settings = settings_for(folder, segment=True, tags="inline", morphemes="utagger")
    model = tmp_path_factory.mktemp("model")
    for path in folder.glob("*.conllu"):
        path.unlink()
    trained(settings.replace({"train.max_updates": 60, "train.lr": 0.02, "model.dropout": 0})).export(model)
    for path in folder.iterdir():
        path.unlink()
    assert load(model).translate(["Học sinh ăn lê", "", "Tôi nói về hoà bình"]) == [KOREAN[0], "", KOREAN[1]]


@pytest.mark.parametrize(
    ("output", "text"),
    [
        ("￭는/JX 배__02/NNG", "는 배"),
        ("배/NNG를/JKO 먹/VV ￭었/EP ￭다", "배를 먹었다"),
        ("배/NOSUCH ￭/JX __02 /NNG ￭", "배"),
        ("배/NNG/NNG ￭하여￫해 ￫", "배"),
        ("배__02__03 ⁇", "배 ⁇"),
    ],
)
def test_malformed_output_still_becomes_text(output, text):
    assert surface(output) == text


SCRAPS = ["하", "되", "었", "여", "ㄴ", "\u11ab", "/VV", "/EP", "/EC", "/VV-I", "/", "__01", "_", "+", "A", "😀", "\0"]


@given(st.lists(st.sampled_from([*SCRAPS, " ", " ￭", "￭", "￫"])).map("".join))
def test_no_output_leaks_a_mark_or_a_line_break(output):
    text = surface(output)
    assert text == " ".join(text.split()) and not {"￭", "￫"} & set(text)


@given(st.lists(st.sampled_from([*SCRAPS, " "])).map("".join).map(clean), st.lists(st.sampled_from(SCRAPS)))
def test_any_word_comes_back_whatever_its_analysis(sentence, nonsense):
    assert surface(" ".join(map(spell, sentence.split(), analyse(sentence)))) == sentence
    assert surface(" ".join(spell(word, " ".join(nonsense)) for word in sentence.split())) == sentence


def vietnamese_words(sentences):
    return annotate_words(Split.from_lines(sentences), Annotator(translating=True), "vi").table.to_pylist()


def test_underthesea_finds_words_but_does_not_respell_them():
    found, blank = vietnamese_words(["Học sinh nghành y yêu hoà bình ở Ðà Nẵng.", ""])
    tags = dict(zip(found["words"], found["tags"], strict=True))
    assert (tags["Học sinh"], tags["."]) == ("NOUN", "PUNCT")
    assert " ".join(found["words"]) == "Học sinh nghành y yêu hoà bình ở Ðà Nẵng ."
    assert blank == {"words": [], "tags": []}


@given(st.lists(st.sampled_from(["hoà", "nghó", "bíết", "TP.", "1,5", "a@b.vn", ":)", "\u0301", "_", "😀", " ", " "])))
def test_words_hold_every_letter_of_their_sentence(parts):
    sentence = clean("".join(parts))
    assert "".join(vietnamese_words([sentence])[0]["words"]).replace(" ", "") == sentence.replace(" ", "")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: KOREAN * 4, r"train\.ko\.utagger:1: expected morphemes"),
        (lambda rows: rows[:-1], "has 11 records"),
        (lambda rows: rows[1:] + rows[:1], r"train\.ko\.utagger:2: has 4 words where the text has 3"),
    ],
)
def test_a_bad_utagger_file_is_refused(folder, change, message):
    path = folder / "train.ko.utagger"
    path.write_text("\n".join(change(path.read_text("utf-8").splitlines())), "utf-8")
    with pytest.raises(InputError, match=message):
        prepare(settings_for(folder, morphemes="utagger"))


def test_one_row_that_utagger_got_wrong_stays_plain_and_is_counted(folder):
    path = folder / "dev.ko.utagger"
    path.write_text("\ufeff" + path.read_text("utf-8").replace("학생/NNG+이/JKS ", "").replace("\n", "\r\n"), "utf-8")
    corpus = prepare(settings_for(folder, morphemes="utagger"))
    assert lines(corpus, "target")[0] == KOREAN[0]
    assert corpus.summary()["coverage"]["factors"]["dev"]["analysed targets %"] == pytest.approx(200 / 3)


def test_what_is_missing_is_named(folder, monkeypatch):
    with pytest.raises(SettingError, match="needs a Korean target"):
        tiny(factors__morphemes="kiwi")
    for path in [folder / "dev.ko.utagger", *folder.glob("*.conllu")]:
        path.unlink()
    with pytest.raises(InputError, match=r"dev\.ko\.utagger: is missing"):
        prepare(settings_for(folder, morphemes="utagger"))
    for module, factors, extra in [
        ("underthesea", {"segment": True}, "vietnamese"),
        ("kiwipiepy", {"morphemes": "kiwi"}, "korean"),
    ]:
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(InputError, match=rf"pip install .*\[{extra}\]"):
            prepare(settings_for(folder, **factors))


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """The words are noise. The first word's tag gives the animal, and the last one's its colour."""
    folder = write_graph_task(tmp_path_factory.mktemp("task"))
    tags = dict(zip([*ANIMALS.values(), *COLOURS.values()], "ABCDEFGH", strict=True))
    for path in folder.glob("*.en"):
        targets = map(str.split, path.with_suffix(".vi").read_text().splitlines())
        rows = zip(map(str.split, path.read_text().splitlines()), targets, strict=True)
        trees = (conllu(zip(words, [tags[vi[1]], "X", tags[vi[3]]], strict=True)) for words, vi in rows)
        path.with_suffix(".en.conllu").write_text("".join(trees))
    learn = {"train.max_updates": 120, "train.optimizer": "muon", "train.lr": 0.015}
    learn |= {"model.width": 32, "model.layers": 1}
    return tiny(data__dir=str(folder)).replace(learn)


@pytest.mark.parametrize("tags", ["inline", "embedding"])
def test_an_answer_that_is_only_in_the_tags_is_found_unless_they_are_shuffled(task, tags):
    assert dev_bleu(trained(task.replace({"factors.tags": tags}))) > 90
    assert dev_bleu(trained(task.replace({"factors.tags": tags, "factors.shuffle": True}))) < 50
