"""Rows of different lengths in one flat array, gathered without a Python loop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `values[offsets[i] : offsets[i + 1]]`. The first offset is 0."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: np.ndarray) -> Self:
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> Self:
        return cls.from_lengths(np.fromiter(chain.from_iterable(rows), np.int32), np.fromiter(map(len, rows), np.int64))

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> Self:
        """From a column of lists of numbers. A single memory-mapped chunk is not copied."""
        return cls.from_lengths(pc.list_flatten(column).to_numpy(), pc.list_value_length(column).to_numpy())

    @classmethod
    def concatenate(cls, parts: Iterable["Ragged"]) -> Self:
        parts = [cls.from_lists([]), *parts]
        values, lengths = [part.values for part in parts], [part.lengths for part in parts]
        return cls.from_lengths(np.concatenate(values), np.concatenate(lengths))

    def to_arrow(self) -> pa.Array:
        return pa.LargeListArray.from_arrays(self.offsets, self.values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def places(self) -> np.ndarray:
        """The position of each value within its row."""
        return np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)

    def take(self, rows: np.ndarray) -> "Ragged":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        return Ragged(self.values[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])], offsets)

    def padded(self, width: int | None = None, fill: int = 0) -> np.ndarray:
        """An int64 matrix [rows, width]. Longer rows are cut; with no `width`, none is."""
        lengths = self.lengths
        longest = int(lengths.max(initial=0))
        matrix = np.full((len(self), max(longest, width or 0)), fill, dtype=np.int64)
        matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = self.values
        return matrix[:, :width]
