"""Analyses of Korean sentences, from Kiwi or from UTagger's files.

A sentence's analysis has one string for each of its space-separated words. That string holds the word's morphemes,
each `form/TAG` or `form__SENSE/TAG`, with spaces between. It is empty for a word that was not analysed.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.sentences import clean
from semnmt_core.corpus.sidecar import Reader, Record
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.errors import InputError
from semnmt_core.knowledge.annotation import Annotator

SCHEMA = pa.schema({"morphemes": pa.list_(pa.string())})
_UTAGGER_MORPHEME = re.compile(r"(.+?/[A-Z]+)(?:\+|$)")
_UTAGGER_END = re.compile(r"./[A-Z]+$")
# UTagger drops a character now and then. More rows than this out of step mean a shifted or respaced file.
_MOST_MISFITS = 0.02


@cache
def kiwi() -> Any:
    from kiwipiepy import Kiwi

    # The extra dictionaries take seconds to load in each trial, and correct spellings that a target must keep.
    return Kiwi(num_workers=1, load_default_dict=False, load_typo_dict=False, load_multi_dict=False)


def kiwi_version() -> str:
    return f"kiwi-{metadata.version('kiwipiepy')}"


def analyse(sentence: str) -> list[str]:
    """Kiwi's analysis."""
    starts = [word.start() for word in re.finditer(r"\S+", sentence)]
    words: list[list[str]] = [[] for _ in starts]
    for token in kiwi().tokenize(sentence):
        first = max(bisect_right(starts, token.start) - 1, 0)
        # A date, for one, may be a single token with spaces in it.
        for word, form in zip(words[first:], token.form.split(), strict=False):
            word.append(f"{form}/{token.tag}")
    return [" ".join(word) for word in words]


def as_morphemes(sentences: Sequence[str]) -> list[str]:
    """Each sentence as Kiwi's morphemes, without their tags."""
    return [" ".join(token.form for token in kiwi().tokenize(sentence)) for sentence in sentences]


def annotate_by_kiwi(split: Split, annotator: Annotator) -> Sidecar:
    return annotator.run("korean-morphemes", kiwi_version(), split.targets(), _analyse_all, heavy=True)


def annotate_by_utagger(split: Split, language: str) -> Sidecar:
    suffix = f".{language}.utagger"
    sidecar = split.sidecar(suffix, UTAGGER)
    if sidecar is None:
        problem = "is missing, but factors.morphemes is utagger; `kiwi` needs no file"
        raise InputError(problem, split.parts[0].files.expected(suffix))
    analysed = pc.list_value_length(sidecar.table["morphemes"]).to_numpy()
    words = pc.count_substring_regex(split.table["target"], "[^ ]+").to_numpy()
    misfits = np.flatnonzero(analysed != words)
    if len(misfits) > _MOST_MISFITS * len(split) + 1:
        first = int(misfits[0])
        problem = (
            f"has {analysed[first]} words where the text has {words[first]}. {len(misfits):,} rows of {split.name} "
            "differ like this; the file should analyse the text line for line and word for word"
        )
        path = split.parts[split.table["part"][first].as_py()].files.beside(suffix)
        raise InputError(problem, path, split.table["row"][first].as_py() + 1)
    return sidecar


def _analyse_all(sentences: list[str]) -> pa.Table:
    return pa.table([list(map(analyse, sentences))], schema=SCHEMA)


def _read_utagger(path: Path, encoding: str) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        words = clean(line).split()
        if fault := next((word for word in words if not _UTAGGER_END.search(word)), None):
            raise InputError(f"expected morphemes such as 만화__10/NNG+는/JX, found {fault[:40]!r}", path, number)
        yield Record(number, None, {"morphemes": [" ".join(_UTAGGER_MORPHEME.findall(word)) for word in words]})


UTAGGER = Reader(name="utagger", schema=SCHEMA, side="target", read=_read_utagger)
