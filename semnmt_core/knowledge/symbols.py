"""Numbering a source's own symbols, such as concepts or tags. Number 0 stands for all that are not in the table."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.cache import release_memory
from semnmt_core.corpus.ragged import Ragged

Simplify = Callable[[pa.Array], pa.Array]
_CHUNK_ROWS = 50_000


def learn_symbols(
    column: pa.ChunkedArray, min_count: int = 1, simplify: Simplify = lambda symbols: symbols
) -> pa.Table:
    """The table of the symbols that occur `min_count` times or more in a column of lists of strings."""
    counts: Counter[str] = Counter()
    for start in range(0, len(column), _CHUNK_ROWS):
        found = pc.value_counts(simplify(pc.list_flatten(column.slice(start, _CHUNK_ROWS))))
        counts.update(dict(zip(found.field("values").to_pylist(), found.field("counts").to_pylist(), strict=True)))
    release_memory()
    kept = sorted(symbol for symbol, count in counts.items() if count >= min_count)
    return pa.table({"symbol": pa.array(kept, pa.string())})


def number_symbols(column: pa.ChunkedArray, table: pa.Table, simplify: Simplify = lambda symbols: symbols) -> Ragged:
    """Each symbol's number, from 0 to `len(table)`."""
    parts = []
    for start in range(0, len(column), _CHUNK_ROWS):
        chunk = column.slice(start, _CHUNK_ROWS)
        places = pc.index_in(simplify(pc.list_flatten(chunk)), table["symbol"]).fill_null(-1).to_numpy()
        parts.append(Ragged.from_lengths(places + np.int32(1), pc.list_value_length(chunk).to_numpy()))
    release_memory()
    return Ragged.concatenate(parts)
