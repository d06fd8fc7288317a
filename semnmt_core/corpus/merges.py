"""BPE-dropout (Provilkov et al. 2020, algorithm 1), on all words at once.

SentencePiece has its own, but its draws differ between processes whatever the seed, so a trial could not be resumed.
"""

import re

import numpy as np

from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.subwords import END, Subwords

_BYTE = re.compile("<0x[0-9A-F]{2}>")
_CHUNK_ROWS = 20_000


class Merges:
    """Two neighbours merge if they spell a token, and the lower that token's id, the sooner."""

    def __init__(self, subwords: Subwords) -> None:
        self._size = len(subwords)
        self._starts_word = subwords.starts_word
        ids = {
            piece: token for token, piece in enumerate(subwords.pieces) if token > END and not _BYTE.fullmatch(piece)
        }
        self._characters = Ragged.from_lists(
            [[ids[each] for each in piece] if piece in ids else [token] for token, piece in enumerate(subwords.pieces)]
        )
        merges = {
            ids[piece[:at]] * self._size + ids[piece[at:]]: token
            for piece, token in ids.items()
            for at in range(1, len(piece))
            if piece[:at] in ids and piece[at:] in ids
        }
        # The last entry matches no pair, and gives every search a place to end.
        self._pairs, self._merged = np.array([*sorted(merges.items()), (self._size**2, self._size)]).T.copy()

    def recut(self, lines: Ragged, dropout: float, random: np.random.Generator) -> Ragged:
        """The same text, cut anew. With no `dropout` it is cut as before."""
        chunks = np.array_split(np.arange(len(lines)), len(lines) // _CHUNK_ROWS + 1)
        return Ragged.concatenate(self._recut(lines.take(rows), dropout, random) for rows in chunks)

    def _recut(self, lines: Ragged, dropout: float, random: np.random.Generator) -> Ragged:
        spelt = self._characters.take(lines.values)
        symbols, words = spelt.values, np.cumsum(self._starts_word[spelt.values])
        kept = np.ones(len(symbols), bool)
        # The places of the symbols of the words that may still merge.
        open_ = np.arange(len(symbols))
        while len(open_):
            tokens, first = symbols[open_].astype(np.int64), np.diff(words[open_], prepend=-1) > 0
            merged = self._merge(tokens, np.roll(tokens, -1))
            merged[np.roll(first, -1) | (random.random(len(open_), np.float32) < dropout)] = self._size
            soonest = np.minimum.reduceat(merged * len(open_) + np.arange(len(open_)), np.flatnonzero(first))
            made, at = np.divmod(soonest, len(open_))
            going = made < self._size
            symbols[open_[at[going]]], kept[open_[at[going] + 1]] = made[going], False
            open_ = open_[going[np.cumsum(first) - 1] & kept[open_]]
        return Ragged(symbols[kept], np.concatenate([[0], np.cumsum(kept)])[spelt.offsets[lines.offsets]])

    def _merge(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The token that each pair spells, or the size of the vocabulary where there is none."""
        pairs = left * self._size + right
        places = np.searchsorted(self._pairs, pairs)
        return np.where(self._pairs[places] == pairs, self._merged[places], self._size)
