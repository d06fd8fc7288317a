"""CBOW with negative sampling (Mikolov et al. 2013), whose context may also hold tokens from outside the window."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.subwords import PAD

_BATCH = 1024
_RATE = 0.5
_NEGATIVES = 5
# A batch shares this many draws, weighted to count as `_NEGATIVES` each, so that scoring them is one matrix product.
_DRAWS = 64


class Contexts:
    """What predicts each token: `window` tokens on either side of it, and its row of `extra` [tokens, K]."""

    def __init__(self, tokens: Ragged, window: int, extra: np.ndarray) -> None:
        self.tokens, self.extra = tokens, extra
        self._steps = np.concatenate([np.arange(-window, 0), np.arange(1, window + 1)])
        self._rows = tokens.owners().astype(np.int32)

    def at(self, places: np.ndarray) -> np.ndarray:
        """The token ids [len(places), 2 * window + K], with `PAD` where there is none."""
        rows, around = self._rows[places, None], places[:, None] + self._steps
        inside = (self.tokens.offsets[rows] <= around) & (around < self.tokens.offsets[rows + 1])
        return np.hstack([np.where(inside, self.tokens.values.take(around, mode="clip"), PAD), self.extra[places]])


class Vectors:
    """A table under Adagrad with one rate for each row. A step touches only the rows in use, whatever their number."""

    def __init__(self, start: np.ndarray) -> None:
        self.values = torch.from_numpy(start).float()
        self._squares = torch.full((len(start), 1), 1e-6)

    def step(self, ids: np.ndarray, examples: np.ndarray, weights: Tensor, gradients: Tensor) -> None:
        """Row `ids[i]` is given `weights[i] * gradients[examples[i]]`, and each row descends by its sum."""
        order = np.argsort(ids, kind="stable")
        rows, starts = map(torch.from_numpy, np.unique(ids[order], return_index=True))
        picks = torch.from_numpy(examples[order])
        sums = F.embedding_bag(picks, gradients, starts, mode="sum", per_sample_weights=weights[order])
        squares = self._squares[rows] + sums.norm(dim=1, keepdim=True).square()
        self._squares[rows] = squares
        self.values.index_add_(0, rows, sums.mul_(-_RATE * squares.rsqrt()))


def cbow(contexts: Contexts, vocabulary: int, width: int, epochs: int, random: np.random.Generator) -> np.ndarray:
    """The vectors [vocabulary, width] whose mean over a context predicts its token."""
    tokens = contexts.tokens.values.astype(np.int64)
    noise = np.cumsum(np.bincount(tokens, minlength=vocabulary) ** 0.75)
    inputs = Vectors(random.normal(0, width**-0.5, (vocabulary, width)))
    outputs = Vectors(np.zeros((vocabulary, width)))
    with tqdm(desc="cbow", total=epochs * len(tokens), unit=" tokens", mininterval=1, delay=2) as bar:
        for _ in range(epochs):
            for places in np.array_split(random.permutation(len(tokens)), len(tokens) // _BATCH + 1):
                draws = np.searchsorted(noise, random.random(_DRAWS) * noise[-1], side="right")
                descend(inputs, outputs, contexts.at(places), tokens[places], draws)
                bar.update(len(places))
    return inputs.values.numpy()


def descend(inputs: Vectors, outputs: Vectors, context: np.ndarray, targets: np.ndarray, draws: np.ndarray) -> None:
    """One step down -log σ(h·u_target) - Σ log σ(-h·u_draw), where h is the mean input vector of `context` [B, C]."""
    real = context != PAD
    shares = torch.from_numpy(real / real.sum(1, keepdims=True).clip(1)).float()
    hidden = F.embedding_bag(torch.from_numpy(context), inputs.values, mode="sum", per_sample_weights=shares)
    right, wrong = (F.embedding(torch.from_numpy(ids), outputs.values) for ids in (targets, draws))
    missed = torch.linalg.vecdot(hidden, right).sigmoid() - 1
    fooled = (hidden @ wrong.T).sigmoid() * (_NEGATIVES / len(draws))
    inputs.step(context[real], real.nonzero()[0], shares[real], torch.addmm(missed[:, None] * right, fooled, wrong))
    scored, weights = np.concatenate([targets, draws]), F.pad(missed, (0, len(draws)), value=1)
    outputs.step(scored, np.arange(len(scored)), weights, torch.cat([hidden, fooled.T @ hidden]))
