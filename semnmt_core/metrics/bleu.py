"""BLEU on arrays, for many systems and many resampled test sets at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import ArrayLike, NDArray

ORDER = 4


def sentence_statistics(
    systems: Iterable[Sequence[str]], references: Sequence[Sequence[str]], cut: Callable[[str], Iterable[str]]
) -> NDArray[np.int64]:
    """[systems, sentences, 10]: sacrebleu's counts for each sentence, which `cut` turns into tokens."""
    numbers: dict[str, int] = defaultdict(count().__next__)

    def encode(lines: Sequence[str]) -> list[list[int]]:
        return [list(map(numbers.__getitem__, cut(line))) for line in lines]

    encoded = [line for stream in references for line in encode(stream)]
    return np.array([_count([*encode(lines), *encoded], len(lines)) for lines in systems])


def _count(lines: list[list[int]], sentences: int) -> NDArray[np.int64]:
    """[sentences, 10], for the token ids of one system's lines followed by those of each reference stream."""
    sizes = np.array([len(line) for line in lines])
    lengths = sizes.reshape(-1, sentences)
    tokens = np.fromiter(chain.from_iterable(lines), np.int64)
    line = np.repeat(np.arange(len(lines)), sizes)
    statistics = np.zeros((sentences, 2 + 2 * ORDER), np.int64)
    statistics[:, 0] = lengths[0]
    # The reference nearest in length counts, and the shorter of two that are equally near.
    rivals = np.sort(lengths[1:], axis=0)
    statistics[:, 1] = rivals[np.abs(rivals - lengths[0]).argmin(0), np.arange(sentences)]

    # An n-gram's id stands for its sentence and its tokens, and is built from the id of the one a token shorter.
    starts, grams, rows = np.arange(len(tokens)), line % sentences, np.arange(sentences)
    ends, base = sizes.cumsum()[line], tokens.max(initial=0) + 1
    for n in range(ORDER):
        fits = starts + n < ends[starts]
        starts = starts[fits]
        keys, grams = np.unique(grams[fits] * base + tokens[starts + n], return_inverse=True)
        rows = rows[keys // base]
        counts = np.bincount(line[starts] // sentences * len(keys) + grams, minlength=len(lengths) * len(keys))
        counts = counts.reshape(len(lengths), len(keys))
        statistics[:, 2 + n] = np.bincount(rows, np.minimum(counts[0], counts[1:].max(0)), sentences)
        statistics[:, 2 + ORDER + n] = np.maximum(lengths[0] - n, 0)
    return statistics


def corpus_bleu(statistics: ArrayLike) -> NDArray[np.float64]:
    """sacrebleu's BLEU, with its exponential smoothing, of each row of statistics summed over a corpus.

    statistics: [..., 10], the hypothesis length, the reference length, then matches and totals for each order.
    Returns [...].
    """
    sums = np.asarray(statistics, dtype=np.float64)
    length, reference_length = sums[..., 0], sums[..., 1]
    matches, totals = sums[..., 2 : 2 + ORDER], sums[..., 2 + ORDER :]
    unmatched = matches == 0
    with np.errstate(divide="ignore", invalid="ignore"):
        precisions = np.where(unmatched, 0.5 ** unmatched.cumsum(-1), matches) / totals
        brevity = np.minimum(0, 1 - reference_length / length)
        scores = 100 * np.exp(brevity + np.log(precisions).mean(-1))
    return np.where(unmatched.all(-1) | (totals == 0).any(-1), 0.0, scores)
