"""Rewrites the source as words and tags and the target as morphemes, or numbers the tags for an embedding."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.cache import key_of
from semnmt_core.corpus.chunks import values
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.subwords import Side, Subwords
from semnmt_core.knowledge.alignment import align
from semnmt_core.knowledge.annotation import Annotator, require
from semnmt_core.knowledge.factors import korean, spelling
from semnmt_core.knowledge.factors.module import TagModule
from semnmt_core.knowledge.factors.settings import FactorSettings
from semnmt_core.knowledge.factors.words import annotate_words, joined
from semnmt_core.knowledge.module import SourceModule
from semnmt_core.knowledge.source import Columns, Rows, Source, Tables
from semnmt_core.knowledge.symbols import learn_symbols, number_symbols
from semnmt_core.metrics.units import Unit


class FactorSource(Source[FactorSettings]):
    mixes_scripts = True

    def check_installed(self) -> None:
        if self._korean:
            require("korean", "turning Korean morphemes into text", "kiwipiepy")

    def annotate(self, split: Split, annotator: Annotator) -> Sidecar | None:
        self.check_installed()
        data, found = self.settings.data, []
        if self.own.reads_source:
            found.append(annotate_words(split, annotator, data.source, self.own.parser))
        if self.own.morphemes == "kiwi" and not annotator.translating:
            found.append(korean.annotate_by_kiwi(split, annotator))
        if self.own.morphemes == "utagger" and not annotator.translating:
            found.append(korean.annotate_by_utagger(split, data.target))
        columns = {name: each.table[name] for each in found for name in each.table.column_names}
        return Sidecar(pa.table(columns), key_of([each.key for each in found]))

    def rewrite_key(self) -> object:
        own = self.own
        changes = own.segment, own.tags == "inline", self._korean and (korean.kiwi_version(), own.senses)
        return (*changes, own.shuffle) if any(changes) else None

    def rewrite(self, rows: Rows) -> dict[Side, list[str]]:
        changed: dict[Side, list[str]] = {}
        if self.own.segment or self.own.tags == "inline":
            changed["source"] = list(self._sources(rows.annotation))
        if "morphemes" in rows.annotation.column_names:
            changed["target"] = list(
                map(self._target, values(rows.words["target"]), values(rows.annotation["morphemes"]))
            )
        return changed

    def restore(self, line: str) -> str:
        return spelling.surface(line) if self._korean else line

    def units(self) -> dict[str, Unit]:
        return {"morpheme": Unit(korean.kiwi_version(), korean.as_morphemes)} if self._korean else {}

    def encode_key(self) -> object:
        return self.own.tags

    def learn(self, train: Rows, subwords: Subwords) -> Tables:
        return {"tags": learn_symbols(train.annotation["tags"])} if self.own.tags == "embedding" else {}

    def encode(self, rows: Rows, subwords: Subwords) -> Columns:
        if self.own.tags != "embedding":
            return {}
        tags = number_symbols(rows.annotation["tags"], self.tables["tags"])
        words = align(rows.annotation["words"], rows.words["source"], rows.tokens["source"], subwords).words
        places = np.where(words.values < 0, -1, tags.offsets[words.owners()] + words.values)
        return {"tags": Ragged(np.append(tags.values, np.int32(0))[places], words.offsets)}

    def coverage(self, rows: Rows, columns: Columns) -> dict[str, float]:
        shares = {}
        if self.own.segment:
            shares["words of several syllables %"] = _share(rows.annotation["words"], ".[ _].")
        if self.own.tags != "none":
            shares["tagged words %"] = 100 - _share(rows.annotation["tags"], "^[_X]$")
        if self._korean:
            analyses = rows.annotation["morphemes"]
            fits = pc.equal(
                pc.list_value_length(analyses), pc.count_substring_regex(rows.split.table["target"], "[^ ]+")
            )
            shares["analysed targets %"] = 100 * pc.mean(fits).as_py()
            if self.own.morphemes == "utagger" and self.own.senses:
                shares["words with a sense code %"] = _share(analyses, r"__\d")
        return shares

    def describe(self, rows: Rows, columns: Columns, row: int) -> str:
        parts = []
        if self.own.reads_source:
            words, tags = (rows.annotation[name][row].as_py() for name in ("words", "tags"))
            parts.append(" ".join(f"{joined(word)}|{tag}" for word, tag in zip(words, tags, strict=True)))
        if self._korean:
            parts.append(rows.words["target"][row].as_py())
        return " → ".join(parts)

    def collate(self, rows: Rows, columns: Columns, index: np.ndarray, width: int) -> Features:
        return {name: torch.from_numpy(column.take(index).padded(width)) for name, column in columns.items()}

    def module(self, subwords: Subwords) -> SourceModule:
        if self.own.tags != "embedding":
            return SourceModule()
        return TagModule(len(self.tables["tags"]) + 1, self.settings.model.width)

    @property
    def _korean(self) -> bool:
        return self.own.morphemes != "none"

    def _sources(self, annotation: pa.Table) -> Iterator[str]:
        random = np.random.default_rng(0)
        if self.own.shuffle:
            dealt = iter(random.permutation(pc.list_flatten(annotation["tags"]).to_numpy()))
        for words, tags in zip(values(annotation["words"]), values(annotation["tags"]), strict=True):
            if self.own.shuffle:
                # The syllables stay in order. Word lengths move within the sentence, and tags within the split.
                syllables = [joined(word).split("_") for word in words]
                flat = (syllable for word in syllables for syllable in word)
                words = [" ".join(islice(flat, size)) for size in random.permutation(list(map(len, syllables)))]
                tags = list(islice(dealt, len(tags)))
            ends = [f"|{joined(tag)}" if self.own.tags == "inline" else "" for tag in tags]
            words = list(map(joined, words)) if self.own.segment else words
            yield " ".join(part + end for word, end in zip(words, ends, strict=True) for part in word.split())

    def _target(self, sentence: str, analyses: list[str]) -> str:
        words = sentence.split()
        if len(analyses) != len(words):
            analyses = [""] * len(words)
        if self.own.shuffle:
            analyses = list(map(spelling.cut_blindly, words, analyses))
        return " ".join(spelling.spell(*pair, self.own.senses) for pair in zip(words, analyses, strict=True))


def _share(column: pa.ChunkedArray, pattern: str) -> float:
    """The percentage of the strings in a column of lists that match `pattern`."""
    return 100 * (pc.mean(pc.match_substring_regex(pc.list_flatten(column), pattern)).as_py() or 0)
