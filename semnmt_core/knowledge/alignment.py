"""Matching an annotator's words to the model's tokens by their characters, since the two cut text differently."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.subwords import Subwords

CHUNK_ROWS = 20_000
_SPACE, _JOINER = b" _"
_BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>")


@dataclass(frozen=True)
class Alignment:
    """Positions count from 0 within a row, and are -1 where the other side of the row is empty."""

    words: Ragged
    """For each token, the annotated word that holds its first character."""
    tokens: Ragged
    """For each annotated word, the token that holds its first character."""


def align(annotated: pa.ChunkedArray, lines: pa.ChunkedArray, tokens: Ragged, subwords: Subwords) -> Alignment:
    """Align `annotated`, a list of words for each row, to the `tokens` that `subwords` cut from `lines`.

    Spaces, and underscores that join syllables, play no part. Where the characters differ too (case, contractions,
    inline tags), their longest common runs decide, and extra characters belong to the word before them.
    """
    parts = []
    for start in range(0, len(lines), CHUNK_ROWS):
        rows = np.arange(start, min(start + CHUNK_ROWS, len(lines)))
        chunk = slice(start, start + CHUNK_ROWS)
        parts.append(_align(annotated[chunk].combine_chunks(), lines[chunk], tokens.take(rows), subwords))
    return Alignment(*(Ragged.concatenate(part[side] for part in parts) for side in (0, 1)))


def line_bytes(lines: pa.ChunkedArray | pa.Array) -> Ragged:
    """Each line in UTF-8, with a space after it."""
    text = "".join(f"{line} " for line in lines.to_pylist()).encode()
    return Ragged.from_lengths(np.frombuffer(text, np.uint8), np.asarray(pc.binary_length(lines), np.int64) + 1)


def token_starts(text: Ragged, tokens: Ragged, subwords: Subwords) -> np.ndarray:
    """Where each token begins in the values of `text`, which `line_bytes` gave. It runs until the next one begins."""
    sizes = [1 if _BYTE_PIECE.fullmatch(piece) else len(piece.removeprefix("▁").encode()) for piece in subwords.pieces]
    before = np.concatenate([[0], np.cumsum(np.array(sizes)[tokens.values])])[:-1]
    # An unknown token has no size of its own, so the count starts again at each word.
    opens = subwords.starts_word[tokens.values]
    word_starts = np.flatnonzero(np.diff((text.values != _SPACE).astype(np.int8), prepend=0) == 1)
    return before + (word_starts - before[opens])[np.cumsum(opens) - 1]


def _align(annotated: pa.Array, lines: pa.ChunkedArray, tokens: Ragged, subwords: Subwords) -> tuple[Ragged, Ragged]:
    text, spelt = line_bytes(lines), line_bytes(pc.list_flatten(annotated))
    counts = np.asarray(pc.list_value_length(annotated), np.int64)
    words = Ragged.from_lengths(spelt.offsets[:-1], counts)
    letters, token_places = _letters(text, token_starts(text, tokens, subwords))
    theirs, word_places = _letters(Ragged(spelt.values, spelt.offsets[words.offsets]), words.values)
    # Each word's start moves from the annotation's letters to the line's.
    word_places = word_places + np.repeat(letters.offsets[:-1] - theirs.offsets[:-1], counts)
    for row in range(len(lines)):
        ours, other = letters[row].tobytes(), theirs[row].tobytes()
        if ours != other:
            own = slice(*words.offsets[row : row + 2])
            word_places[own] = letters.offsets[row] + _carry(other, ours)[word_places[own] - letters.offsets[row]]
    tokens, words = Ragged(token_places, tokens.offsets), Ragged(word_places, words.offsets)
    return _holders(words, tokens), _holders(tokens, words)


def _letters(text: Ragged, places: np.ndarray) -> tuple[Ragged, np.ndarray]:
    """`text` without its spaces and joining underscores, and where `places` then fall."""
    kept = text.values != _SPACE
    kept[1:-1] &= ~((text.values[1:-1] == _JOINER) & kept[:-2] & kept[2:])
    seen = np.concatenate([[0], np.cumsum(kept)])
    return Ragged(text.values[kept], seen[text.offsets]), seen[places]


def _carry(old: bytes, new: bytes) -> np.ndarray:
    """For each byte offset in `old`, and for its end, the matching offset in `new`."""
    starts = [np.cumsum([0, *(len(letter.encode()) for letter in text.decode())]) for text in (old, new)]
    places = np.full(len(old) + 1, len(new))
    for _, first, last, start, end in SequenceMatcher(None, old.decode(), new.decode(), autojunk=False).get_opcodes():
        # A run that was replaced is stretched evenly over its replacement.
        steps = np.arange(last - first) * (end - start) // max(last - first, 1)
        places[starts[0][first:last]] = starts[1][start + steps]
    return places


def _holders(spans: Ragged, places: Ragged) -> Ragged:
    """For each of `places`, the last of its row's `spans` that starts at or before it."""
    rows = places.owners()
    found = np.searchsorted(spans.values, places.values, side="right") - 1 - spans.offsets[rows]
    return Ragged(np.minimum(found.clip(0), spans.lengths[rows] - 1).astype(np.int32), places.offsets)
