"""The test that papers report: one run of each system, and resampled sentences."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semnmt_core import corpus_bleu

RESAMPLES = 1000


class SingleRun(NamedTuple):
    delta_bleu: float
    p_value: float


def paired_bootstrap(arm: NDArray[np.number], against: NDArray[np.number], resamples: int = RESAMPLES) -> SingleRun:
    """Koehn's (2004) paired bootstrap, two-sided, on two outputs' BLEU statistics: [sentences, 10] each.

    It takes no account of seeds, so it tests two trained models and not the methods that made them.
    """
    counts = _counts(len(arm), resamples)
    delta = float(corpus_bleu(arm.sum(0)) - corpus_bleu(against.sum(0)))
    deltas = corpus_bleu(counts @ arm) - corpus_bleu(counts @ against)
    # Ties count, which is what gives identical outputs a p-value of 1.
    as_large = int((np.abs(deltas - delta) >= abs(delta)).sum())
    return SingleRun(delta, (as_large + 1) / (resamples + 1))


@lru_cache(maxsize=1)
def _counts(sentences: int, resamples: int) -> NDArray[np.float64]:
    """[resamples, sentences]: how often each sentence is drawn."""
    random = np.random.default_rng(0)
    draws = (np.bincount(random.integers(sentences, size=sentences), minlength=sentences) for _ in range(resamples))
    return np.array(list(draws), dtype=np.float64)
