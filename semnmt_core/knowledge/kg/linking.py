"""Entity linking: from left to right, the longest run of whole words that is some entity's label."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.sentences import HAN, KANA
from semnmt_core.corpus.subwords import Side, Subwords
from semnmt_core.knowledge.alignment import CHUNK_ROWS, align

PLAIN = -1
LINKS = pa.schema({"parts": pa.list_(pa.string()), "entities": pa.list_(pa.int32())})
"""A sentence cut into mentions and the text between them, and each part's entity or `PLAIN`. Empty if it has none."""

# Punctuation stands alone, so that tokenised and raw text link alike. The marks are accents and Indic vowel signs.
_WORD = re.compile(rf"(?:[^\W_{HAN}{KANA}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+|[^\s_]")
_ENTITY = ""


@dataclass(frozen=True)
class Linker:
    entities: pa.Table
    side: Side
    match_case: bool

    def link(self, sentence: str) -> dict[str, list[Any]]:
        """A row of `LINKS`."""
        words, trie = self._words(sentence), self._trie
        parts: list[tuple[str, int]] = []
        spans: list[re.Match[str]] = []
        free = done = 0
        for first in [place for place, word in enumerate(words) if word in trie]:
            if first >= free and (found := self._longest(words, first)):
                free, entity = found
                spans = spans or list(_WORD.finditer(sentence))
                start, end = spans[first].start(), spans[free - 1].end()
                parts += [(sentence[done:start], PLAIN), (sentence[start:end], entity)]
                done = end
        parts = [(text, entity) for text, entity in [*parts, (sentence[done:], PLAIN)] if done and text.strip()]
        return {"parts": [text for text, _ in parts], "entities": [entity for _, entity in parts]}

    def _longest(self, words: list[str], first: int) -> tuple[int, int] | None:
        """The end and the entity of the longest label that starts at word `first`."""
        node, found = self._trie, None
        for place in range(first, len(words)):
            if words[place] not in node:
                break
            node = node[words[place]]
            if _ENTITY in node:
                found = place + 1, node[_ENTITY]
        return found

    def _words(self, text: str) -> list[str]:
        words = _WORD.findall(text)
        return words if self.match_case else [word.casefold() for word in words]

    @cached_property
    def _trie(self) -> dict[str, Any]:
        """Where entities share a label, the one with most triples has it."""
        trie: dict[str, Any] = {}
        labels = self.entities[self.side].to_pylist()
        for entity in np.argsort(-self.entities["degree"].to_numpy(), kind="stable").tolist():
            for label in filter(_is_name, labels[entity]):
                node = trie
                for word in self._words(label):
                    node = node.setdefault(word, {})
                node.setdefault(_ENTITY, entity)
        return trie


def link_rows(linkers: list[Linker], rows: list[tuple[str, ...]]) -> pa.Table:
    """For rows with a sentence for each linker: a column of `LINKS`, named after its side."""
    kind = pa.struct(LINKS)
    sides = zip(linkers, zip(*rows, strict=True), strict=True)
    return pa.table({linker.side: pa.array(map(linker.link, lines), kind) for linker, lines in sides})


def common_words(labels: pa.ChunkedArray, sentences: pa.ChunkedArray) -> pa.Array:
    """The one-word labels that `sentences` more often write in lower case: `It` opens a sentence, and is no film."""
    names = pc.unique(pc.list_flatten(labels))
    forms = pa.concat_arrays([names, pc.utf8_lower(names)])
    counts = np.zeros(len(forms), np.int64)
    for start in range(0, len(sentences), CHUNK_ROWS):
        words = pc.list_flatten(pc.split_pattern(sentences.slice(start, CHUNK_ROWS), " "))
        counts += np.bincount(pc.index_in(words, forms).drop_null().to_numpy(), minlength=len(forms))
    written, lowered = counts[pc.index_in(forms, forms).to_numpy()].reshape(2, -1)
    return names.filter(lowered > written)


def unlinked(links: pa.ChunkedArray, words: pa.ChunkedArray) -> pa.Array:
    """`links` with the mentions that are among `words` as plain text."""
    parts, entities = pc.struct_field(links, "parts").combine_chunks(), part_entities(links)
    plain = pc.is_in(pc.list_flatten(parts), words).to_numpy(zero_copy_only=False)
    kept = Ragged(np.where(plain, np.int32(PLAIN), entities.values), entities.offsets)
    return pa.StructArray.from_arrays([parts, kept.to_arrow()], LINKS.names)


def part_entities(links: pa.ChunkedArray) -> Ragged:
    return Ragged.from_arrow(pc.struct_field(links, "entities"))


def token_parts(links: pa.ChunkedArray, lines: pa.ChunkedArray, tokens: Ragged, subwords: Subwords) -> np.ndarray:
    """For each value of `tokens`: the place of its mention among the values of `part_entities`, or `PLAIN`."""
    entities = part_entities(links)
    result = np.full(len(tokens.values), PLAIN, np.int64)
    rows = np.flatnonzero((entities.lengths > 0) & (tokens.lengths > 0))
    if len(rows):
        aligned = align(pc.struct_field(links, "parts").take(rows), lines.take(rows), tokens.take(rows), subwords)
        first_token, first_part = tokens.offsets[rows], entities.offsets[rows]
        of_token, of_part = aligned.words.owners(), aligned.tokens.owners()
        # A token is in a mention if either holds the other's first character: `"Madrid` is one token of a word model.
        places = [first_token[of_token] + aligned.words.places(), first_token[of_part] + aligned.tokens.values]
        parts = [first_part[of_token] + aligned.words.values, first_part[of_part] + aligned.tokens.places()]
        for place, part in zip(places, parts, strict=True):
            mention = entities.values[part] != PLAIN
            result[place[mention]] = part[mention]
    return result


def _is_name(label: str) -> bool:
    """Films are called `300` and `Z`, but text seldom means them."""
    return any(map(str.isalpha, label)) and not (len(label) == 1 and label.isascii())
