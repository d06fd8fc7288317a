import os
import re
import subprocess
import sys
from pathlib import Path

import conllu
import penman
import pytest

from semnmt_core.corpus import demo
from semnmt_core.corpus.demo import amr, chinese, demo_folder, english, hangul, korean, spanish, vietnamese
from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.lexicon import ENTRIES, LANGUAGES
from semnmt_core.corpus.demo.meaning import Event, Thing

ROWS = {"train": 4000, "dev": 100, "test": 100}
WORDS = {entry.concept: entry for entry in ENTRIES}


class Usual(Dice):
    def vary(self, *wordings):
        return wordings[0]


def text(name):
    return (demo_folder() / name).read_text(encoding="utf-8")


def lines(name):
    return text(name).splitlines()


def sample_of(suffix, language):
    """Blank-line-separated records with their sentences: all the held-out ones and a tenth of the others."""
    for split in ROWS:
        pairs = list(zip(text(f"{split}.{suffix}").strip().split("\n\n"), lines(f"{split}.{language}"), strict=True))
        yield from pairs[:: 10 if split == "train" else 1]


def test_another_process_writes_the_same_bytes(tmp_path):
    code = "from semnmt_core.corpus.demo import demo_folder; print(demo_folder())"
    env = os.environ | {"SEMNMT_CACHE": str(tmp_path), "PYTHONHASHSEED": "7"}
    other = Path(subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip())
    assert other != demo_folder()
    assert other.name == demo_folder().name
    ours, theirs = ({path.name: path.read_bytes() for path in folder.iterdir()} for folder in (demo_folder(), other))
    assert ours == theirs


def test_a_change_to_the_lexicon_changes_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "__file__", str(tmp_path / "__init__.py"))
    monkeypatch.setattr(demo, "_build", lambda folder: None)
    (tmp_path / "lexicon.csv").write_text("dog")
    before = demo_folder()
    (tmp_path / "lexicon.csv").write_text("cat")
    assert demo_folder() != before


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_sentence_comes_twice_within_or_between_splits(language):
    splits = {split: lines(f"{split}.{language}") for split in ROWS}
    assert {split: len(rows) for split, rows in splits.items()} == ROWS
    assert len(set().union(*splits.values())) == sum(ROWS.values())


def test_graphs_parse_and_belong_to_their_sentences():
    roles, reentrant = set(), 0
    for block, sentence in sample_of("amr", "en"):
        graph = penman.decode(block)
        assert graph.metadata["snt"] == sentence
        assert len(graph.instances()) == len(graph.variables())
        own = {role for _, role, _ in graph.triples}
        assert (":polarity" in own) == (" not " in sentence)
        for _, role, value in graph.attributes():
            assert re.fullmatch(r"\d|-", value) or (role.startswith(":op") and value.strip('"') in sentence)
        roles |= own
        reentrant += len(graph.edges()) >= len(graph.variables())
    assert roles >= {":polarity", ":name", ":mod", ":quant", ":poss", ":instrument", ":accompanier"}
    assert reentrant > 50


@pytest.mark.parametrize("language", ["en", "vi", "zh"])
def test_trees_are_trees_and_spell_their_text(language):
    def size(tree):
        return 1 + sum(map(size, tree.children))

    for block, sentence in sample_of(f"{language}.conllu", language):
        (words,) = conllu.parse(block)
        assert [word["deprel"] for word in words if word["head"] == 0] == ["root"]
        assert size(words.to_tree()) == len(words)
        spelled = "".join(word["form"] + ("" if word["misc"] else " ") for word in words).strip()
        assert spelled == words.metadata["text"] == sentence


def test_korean_morphemes_match_the_text_word_for_word():
    for sentence, analysis in zip(lines("train.ko"), lines("train.ko.utagger"), strict=True):
        assert len(sentence.split()) == len(analysis.split())
        assert all(re.fullmatch(r"[가-힣ㄴㄹㅂ.]+(__\d\d)?/[A-Z]+", part) for part in re.split("[ +]", analysis))
        assert re.fullmatch(r"[가-힣 ]+니다\.", sentence)


@pytest.mark.parametrize(
    ("word", "spelling"),
    [
        ("책/NNG+를/JKO", "책을"),
        ("연필/NNG+로/JKB", "연필로"),
        ("붓/NNG+로/JKB", "붓으로"),
        ("저/NP+의/JKG", "제"),
        ("팔/VV+ㅂ니다/EF", "팝니다"),
        ("돕/VV+ㄹ/ETM", "도울"),
        ("돕/VV+었/EP+ㅂ니다/EF", "도왔습니다"),
        ("자르/VV+었/EP+ㅂ니다/EF", "잘랐습니다"),
        ("쓰/VV+었/EP+ㅂ니다/EF", "썼습니다"),
        ("마시/VV+었/EP+ㅂ니다/EF", "마셨습니다"),
    ],
)
def test_korean_sound_changes(word, spelling):
    assert hangul.join(hangul.parse(word))[0] == spelling


def test_one_event_in_every_language():
    apples = Thing(WORDS["apple"], "counted", WORDS["small"], number=WORDS["2"])
    event = Event(WORDS["buy-01"], Thing(WORDS["farmer"], "the"), "past", False, apples, place=Thing(WORDS["seoul"]))
    dice = Usual(0)
    assert english.realise(event, dice).text == "The farmer bought two small apples in Seoul."
    assert vietnamese.realise(event, dice).text == "Người nông dân đã mua hai quả táo nhỏ ở Seoul."
    assert spanish.realise(event, dice) == "El granjero compró dos manzanas pequeñas en Seúl."
    assert chinese.realise(event, dice).text == "农民在首尔买了两个小苹果。"
    assert korean.realise(event, dice)[0] == "농부는 서울에서 작은 사과 두 개를 샀습니다."


def watching(agent="we", place="bank", held=False):
    telescope = Thing(WORDS["telescope"], "a")
    man = Thing(WORDS["man"], "the", held=telescope if held else None)
    event = Event(WORDS["watch-01"], Thing(WORDS[agent]), "past", False, man, tool=None if held else telescope)
    event.place, event.near = Thing(WORDS[place], "the"), True
    return event


@pytest.mark.parametrize("other", [watching(agent="we-inclusive"), watching(place="riverbank"), watching(held=True)])
def test_the_graph_separates_readings_that_english_does_not(other):
    first, dice = watching(), Usual(0)
    assert english.realise(first, dice).text == english.realise(other, dice).text
    assert vietnamese.realise(first, dice).text != vietnamese.realise(other, dice).text
    assert amr.graph(first) != amr.graph(other)


@pytest.mark.parametrize("language", ["en", "es"])
def test_every_entity_has_a_label_that_occurs_in_training(language):
    triples = [line.split("\t") for line in lines("kg.tsv")]
    labels = dict(line.split("\t") for line in lines(f"kg.labels.{language}.tsv"))
    assert ["seoul", "capital_of", "south-korea"] in triples
    assert set(labels) == {entity for head, _, tail in triples for entity in (head, tail)}
    words = " " + " ".join(re.findall(r"\w+", text(f"train.{language}"))) + " "
    assert [label for label in labels.values() if f" {label} " not in words] == []
