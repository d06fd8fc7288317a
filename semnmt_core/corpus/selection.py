"""Which rows of the training corpora are trained on, held out or dropped."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError

SELECTION_SETTINGS = {"max_length", "max_rows", "overlap", "holdout_rows", "split_seed"}


@dataclass(frozen=True)
class Selection:
    """Masks over the training corpora's rows. A row is in exactly one of `splits` and `dropped`."""

    splits: dict[str, np.ndarray]
    dropped: dict[str, np.ndarray]


def select(train: pa.Table, given: Mapping[str, np.ndarray], data: DataSettings) -> Selection:
    """Divide the rows measured in `train`. `given` has the source fingerprints of each dev or test split."""
    prints = train["fingerprint"].to_numpy()
    words = np.stack([train["source_words"].to_numpy(), train["target_words"].to_numpy()])
    blank = words.min(axis=0) == 0
    overlap = np.isin(prints, np.concatenate([prints[:0], *given.values()]))
    # This generator's stream is frozen across NumPy versions.
    random = np.random.RandomState(data.split_seed)

    # Holding out comes before the filters that a sweep may vary, so that all its trials share one dev split.
    wanted = [] if "dev" in given else ["dev"] if given else ["dev", "test"]
    held = _hold_out(wanted, prints, ~blank & ~overlap, data.holdout_rows, random)
    left = np.ones(len(train), bool)
    for mask in held.values():
        left &= ~mask

    dropped = {}
    too_long = words.max(axis=0) > data.max_length
    for reason, mask in (("blank", blank), ("too_long", too_long), ("overlap", overlap & (data.overlap == "drop"))):
        dropped[reason] = left & mask
        left &= ~mask
    dropped["max_rows"] = np.zeros(len(train), bool)
    if data.max_rows is not None:
        order = random.permutation(len(train))
        dropped["max_rows"][order[left[order]][data.max_rows :]] = True
    return Selection({"train": left & ~dropped["max_rows"], **held}, dropped)


def _hold_out(
    names: list[str], prints: np.ndarray, eligible: np.ndarray, most: int, random: np.random.RandomState
) -> dict[str, np.ndarray]:
    """Cut splits from the eligible rows. Rows with the same source sentence go together."""
    if not names:
        return {}
    sentences, counts = np.unique(prints[eligible], return_counts=True)
    if len(sentences) <= len(names):
        problem = f"the corpus has {len(sentences)} distinct sentence pairs, too few to hold out {' and '.join(names)}"
        raise InputError(problem)
    size = max(1, min(most, int(counts.sum()) // 10))
    order = random.permutation(len(sentences))
    # A stock phrase with hundreds of rows would swamp a split, so such sentences come last.
    order = order[np.argsort(counts[order] > max(1, size // 20), kind="stable")]
    held: dict[str, np.ndarray] = {}
    for name in names:
        take = max(1, int(np.searchsorted(counts[order].cumsum(), size, side="right")))
        take = min(take, len(order) - len(names) + len(held))
        held[name] = eligible & np.isin(prints, sentences[order[:take]])
        order = order[take:]
    return held
