"""Length-bucketed batches of token ids and knowledge features."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.subwords import END, PAD

Features = dict[str, Tensor]
Collator = Callable[[np.ndarray, int], Features]
"""Takes the rows of a batch, and the width of its source matrix."""

# Matrix kernels are compiled for each new shape, so batches keep to fewer shapes.
_ROW_MULTIPLE = 8
_STATIC_WIDTHS = np.array([base << doublings for doublings in range(20) for base in (16, 24)])


@dataclass(frozen=True)
class Batch:
    """`source` [B, S] and `target` [B, T] have an end token in each row, and then padding."""

    source: Tensor
    target: Tensor
    features: dict[str, Features]
    target_tokens: int

    def to(self, device: torch.device) -> "Batch":
        return self.map(lambda tensor: tensor.to(device, non_blocking=True))

    def map(self, move: Callable[[Tensor], Tensor]) -> "Batch":
        features = {name: {key: move(value) for key, value in own.items()} for name, own in self.features.items()}
        return Batch(move(self.source), move(self.target), features, self.target_tokens)


@dataclass(frozen=True)
class Examples:
    """The rows of one split, ready to batch."""

    source: Ragged
    target: Ragged
    collators: Mapping[str, Collator] = field(default_factory=dict)
    for_epoch: Callable[[int], "Examples"] | None = None
    """Gives the rows as each epoch sees them, if that differs."""

    def __len__(self) -> int:
        return len(self.source)

    def batch(self, rows: np.ndarray, shape: tuple[int, int] | None = None) -> Batch:
        """With a `shape`, both sides have it: spare rows repeat sources, and have nothing to predict."""
        count, (height, width) = len(rows), shape or (len(rows), None)
        rows = np.resize(rows, height)
        targets = self.target.take(rows)
        source, target = _with_end(self.source.take(rows), width), _with_end(targets, width)
        target[count:] = PAD
        features = {name: collate(rows, source.size(1)) for name, collate in self.collators.items()}
        return Batch(source, target, features, int(targets.offsets[count]) + count)

    def by_source_length(self, tokens: int) -> Iterator[np.ndarray]:
        """Every row once, in groups of at most `tokens` source tokens. The targets play no part."""
        lengths = self.source.lengths + 1
        order = np.argsort(lengths, kind="stable")
        yield from cut(order, lengths[order], tokens)


class Epochs:
    """The endless sequence of training batches. Batch `n` depends on the seed and `n` alone, so resuming is exact."""

    def __init__(self, examples: Examples, tokens: int, seed: int, static: bool = False) -> None:
        """If `static`, batches keep to a few shapes, for which steps can be compiled."""
        self._source, self._target = examples.source.lengths + 1, examples.target.lengths + 1
        if static:
            widths = _STATIC_WIDTHS[np.searchsorted(_STATIC_WIDTHS, np.maximum(self._source, self._target))]
            self._source = self._target = widths
        self._static = static
        self._tokens = tokens
        self._seed = seed
        self._epoch, self._batches = 0, self._plan(0)

    def __len__(self) -> int:
        """Batches in an epoch. Only rows of equal lengths change places, so every epoch has as many."""
        return len(self._batches)

    def rows(self, number: int) -> np.ndarray:
        epoch, place = divmod(number, len(self))
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._plan(epoch)
        return self._batches[place]

    def shape(self, rows: np.ndarray) -> tuple[int, int] | None:
        """The static shape of the batch of `rows`."""
        if not self._static:
            return None
        width = int(self._target[rows].max())
        return _rounded(self._tokens // width), width

    def _plan(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self._seed, epoch])
        # Source lengths run up and down by turns, so a batch that spans two target lengths still has little padding.
        zigzag = np.where(self._target % 2, self._source, -self._source)
        order = np.lexsort((random.random(len(zigzag)), zigzag, self._target))
        batches = list(cut(order, np.maximum(self._source, self._target)[order], self._tokens))
        return [batches[place] for place in random.permutation(len(batches))]


def cut(order: np.ndarray, lengths: np.ndarray, tokens: int) -> Iterator[np.ndarray]:
    """Cut `order` into runs whose padded size is at most `tokens`. A row longer than that is a run by itself."""
    start = 0
    while start < len(order):
        widths = np.maximum.accumulate(lengths[start : start + tokens // lengths[start]])
        count = _rounded(int(np.count_nonzero(widths * np.arange(1, len(widths) + 1) <= tokens)))
        yield order[start : start + count]
        start += count


def _rounded(rows: int) -> int:
    return rows - rows % _ROW_MULTIPLE if rows > 2 * _ROW_MULTIPLE else max(rows, 1)


def shuffled(collate: Collator, lengths: np.ndarray, seed: int) -> Collator:
    """The control: each row gets the features of another row of about its length, and no row gets its own."""
    order = np.lexsort((np.random.default_rng(seed).random(len(lengths)), lengths))
    donors = np.empty_like(order)
    donors[order] = np.roll(order, 1)
    return lambda rows, width: collate(donors[rows], width)


def _with_end(tokens: Ragged, width: int | None) -> Tensor:
    lengths = tokens.lengths
    matrix = tokens.padded(width or int(lengths.max()) + 1, PAD)
    matrix[np.arange(len(tokens)), lengths] = END
    return torch.from_numpy(matrix)
