"""Samples the rows and writes the corpus folder."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from semnmt_core.corpus.demo import amr, chinese, english, korean, spanish, vietnamese
from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.lexicon import ENTRIES
from semnmt_core.corpus.demo.meaning import sample

SEED = 1
TRAIN_ROWS = 4000
HELD_OUT_ROWS = 100
ENGLISH_WORDS = range(6, 13)


def write_corpus(folder: Path) -> None:
    files: dict[str, list[str]] = defaultdict(list)
    for split, row in zip(_splits(), _rows(), strict=False):
        for suffix, text in row.items():
            files[f"{split}.{suffix}"].append(text)
    for name, lines in (files | _knowledge_graph()).items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _splits() -> list[str]:
    """Each row's split. Likely sentences are drawn early and never again, so held-out rows are spread throughout."""
    return (["train"] * (TRAIN_ROWS // HELD_OUT_ROWS) + ["dev", "test"]) * HELD_OUT_ROWS


def _rows() -> Iterator[dict[str, str]]:
    """Endless rows, as text by file suffix. No sentence comes twice in any language."""
    dice = Dice(SEED)
    seen: set[str] = set()
    while True:
        event = sample(dice)
        en = english.realise(event, dice)
        if en.text.count(" ") + 1 not in ENGLISH_WORDS:
            continue
        vi, zh = vietnamese.realise(event, dice), chinese.realise(event, dice)
        ko, morphemes = korean.realise(event, dice)
        texts = {"en": en.text, "vi": vi.text, "es": spanish.realise(event, dice), "zh": zh.text, "ko": ko}
        if seen.isdisjoint(texts.values()):
            seen.update(texts.values())
            yield texts | {
                "amr": f"# ::snt {en.text}\n{amr.graph(event)}\n",
                "en.conllu": en.conllu() + "\n",
                "vi.conllu": vi.conllu() + "\n",
                "zh.conllu": zh.conllu() + "\n",
                "ko.utagger": morphemes,
            }


def _knowledge_graph() -> dict[str, list[str]]:
    """The lexicon's facts and the labels of their entities, as lines by file name."""
    nouns = [entry for entry in ENTRIES if not {"action", "control"}.intersection(entry.kinds)]
    triples = [(entry.concept, relation, tail) for entry in nouns for relation, tail in entry.links]
    ids = {entity for head, _, tail in triples for entity in (head, tail)}
    files = {"kg.tsv": ["\t".join(triple) for triple in triples]}
    for language in ("en", "es"):
        labels = [f"{entry.concept}\t{entry.word(language)}" for entry in nouns if entry.concept in ids]
        files[f"kg.labels.{language}.tsv"] = labels
    return files
