"""BLEU from summed statistics, for many resampled test sets at once."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

ORDER = 4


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
