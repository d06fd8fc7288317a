"""Samples the rows and writes the corpus folder."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from semnmt_core.corpus.demo import amr, english, vietnamese
from semnmt_core.corpus.demo.dice import Dice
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
    for name, lines in files.items():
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
        vi = vietnamese.realise(event, dice)
        texts = {"en": en.text, "vi": vi.text}
        if seen.isdisjoint(texts.values()):
            seen.update(texts.values())
            yield texts | {
                "amr": f"# ::snt {en.text}\n{amr.graph(event)}\n",
                "en.conllu": en.conllu() + "\n",
                "vi.conllu": vi.conllu() + "\n",
            }
