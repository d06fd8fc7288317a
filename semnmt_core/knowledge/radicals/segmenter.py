"""Finding Chinese words with no dictionary (Tan and Wang, section 3.4), and cutting text into them.

A word is a run of Chinese characters that is frequent, that holds together, and whose neighbours vary on both sides.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.sentences import HAN
from semnmt_core.knowledge.radicals.characters import CODES, code_points, text_of
from semnmt_core.knowledge.radicals.settings import RadicalsSettings

_CHUNK_ROWS = 50_000
_PUNCTUATION = "\u3001-\u3004\u3008-\u301f！（），：；？［］…—“”"
_GAP = 0
"""Stands for any run of other characters, line ends included."""


def learn_words(lines: pa.ChunkedArray, settings: RadicalsSettings) -> list[str]:
    """The words of two or more characters.

    Runs grow a character at a time, and only frequent ones grow, so their number is bounded on any corpus.
    """
    texts = [_chinese_only(codes) for codes in _chunks(lines)]
    size = sum(len(text) - 1 for text in texts)
    # For each chunk, where the frequent runs of the current length start, and which run each is.
    starts = [np.flatnonzero(text).astype(np.int32) for text in texts]
    found = [np.zeros(len(places), np.int32) for places in starts]
    runs, words = [""], []
    frequency: dict[str, float] = {}

    def neighbours(step: int) -> Iterator[np.ndarray]:
        for text, places, own in zip(texts, starts, found, strict=True):
            yield own.astype(np.int64) * CODES + text[places + step]

    def cohesion(run: str) -> float:
        return min(frequency[run] / frequency[run[:cut]] / frequency[run[cut:]] for cut in range(1, len(run)))

    for length in range(settings.max_length + 1):
        keys, counts = _count(neighbours(length))
        if length > 1:
            entropies = np.minimum(_entropy(keys, counts), _entropy(*_count(neighbours(-1))))
            varied = (runs[run] for run in np.flatnonzero(entropies > settings.min_entropy))
            words += [run for run in varied if cohesion(run) > settings.min_cohesion]
        if length < settings.max_length:
            kept = (counts / size > settings.min_frequency) & (keys % CODES != _GAP)
            runs = [runs[key // CODES] + chr(key % CODES) for key in keys[kept].tolist()]
            frequency |= dict(zip(runs, (counts[kept] / size).tolist(), strict=True))
            for chunk, own in enumerate(neighbours(length)):
                numbers = pc.index_in(own, pa.array(keys[kept])).fill_null(-1).to_numpy()
                starts[chunk], found[chunk] = starts[chunk][numbers >= 0], numbers[numbers >= 0]
    return sorted(words)


def segment(lines: pa.ChunkedArray, words: list[str]) -> list[str]:
    """Put spaces around each longest match from the left, other Chinese characters and Chinese punctuation."""
    return [line for codes in _chunks(lines) for line in text_of(_spaced(codes, words)).split("\n")[1:-1]]


def _spaced(codes: np.ndarray, words: list[str]) -> np.ndarray:
    chinese = _among(HAN)[codes]
    steps = np.ones(len(codes), np.int8)
    for length in sorted(set(map(len, words))):
        if length <= len(codes):
            listed = code_points("".join(word for word in words if len(word) == length)).reshape(-1, length)
            windows = np.lib.stride_tricks.sliding_window_view(codes, length)
            steps[np.flatnonzero(pc.is_in(_keys(windows), _keys(listed)))] = length
    alone = _among(_PUNCTUATION)[codes]
    cuts = alone | np.roll(alone, 1)
    # Every run of Chinese advances at once, a word a round.
    reached = np.flatnonzero(chinese & ~np.roll(chinese, 1))
    while len(reached):
        cuts[reached] = True
        reached = reached[chinese[reached]]
        reached += steps[reached]
    filled = (codes != ord(" ")) & (codes != ord("\n"))
    return np.insert(codes, np.flatnonzero(cuts & filled & np.roll(filled, 1)), ord(" "))


def _keys(rows: np.ndarray) -> pa.Array:
    """Each row of a matrix as one value."""
    return pa.Array.from_buffers(pa.binary(rows[0].nbytes), len(rows), [None, pa.py_buffer(rows.copy())])


def _chunks(lines: pa.ChunkedArray) -> Iterator[np.ndarray]:
    """The code points of runs of lines, with a line feed on both sides of each line."""
    for start in range(0, len(lines), _CHUNK_ROWS):
        yield code_points("\n".join(["", *lines.slice(start, _CHUNK_ROWS).to_pylist(), ""]))


def _chinese_only(codes: np.ndarray) -> np.ndarray:
    chinese = _among(HAN)[codes]
    return np.where(chinese, codes, _GAP)[chinese | np.append(True, chinese[:-1])]


@cache
def _among(characters: str) -> np.ndarray:
    """Whether each code point is in a regular expression's set of `characters`."""
    table = np.zeros(CODES, bool)
    for first, last in re.findall("(.)(?:-(.))?", characters):
        table[ord(first) : ord(last or first) + 1] = True
    return table


def _count(chunks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and how often each occurs."""
    keys, counts = np.zeros(0, np.int64), np.zeros(0)
    for chunk in chunks:
        new, added = np.unique(chunk, return_counts=True)
        keys = np.concatenate([keys, new])
        # Two sorted halves, which a stable sort merges in one pass.
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        keys, counts = keys[order[firsts]], np.add.reduceat(np.concatenate([counts, added])[order], firsts)
    return keys, counts


def _entropy(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each run, the entropy in nats of the neighbours that `keys` pair it with."""
    runs = keys // CODES
    shares = counts / np.bincount(runs, counts)[runs]
    return np.bincount(runs, -shares * np.log(shares))
