"""A batch of graphs as one graph, with no loop over nodes."""

import numpy as np
import torch

from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.ragged import Ragged

# Matrix kernels are compiled for each new shape, so counts are rounded up to multiples of these.
_ROWS, _SLOTS = 64, 4


def join_graphs(nodes: Ragged, heads: Ragged, tails: Ragged, labels: Ragged) -> Features:
    """B graphs, a row each, as N nodes and E edges.

    `nodes` and `graphs` [N] are each node's concept and graph; `heads`, `tails` and `labels` [E] are the edges;
    `slots` [B, M] are each graph's nodes, where `mask` [B, M] is true. Spare nodes and edges form graph number B.
    """
    # A blank sentence may have no nodes. It gets one unknown node, since attention needs something to attend to.
    sizes = np.maximum(nodes.lengths, 1)
    joined = Ragged.from_lengths(np.insert(nodes.values, nodes.offsets[:-1][nodes.lengths == 0], 0), sizes)
    starts, count = joined.offsets[:-1], len(joined.values)
    places = np.arange(_rounded_up(sizes.max(), _SLOTS))
    mask = places < sizes[:, None]
    shift = np.repeat(starts, heads.lengths)
    node_rows, edge_rows = _rounded_up(count + 1, _ROWS), _rounded_up(len(shift), _ROWS)
    numbers = {
        "nodes": _filled(joined.values, node_rows, 0),
        "graphs": _filled(joined.owners(), node_rows, len(nodes)),
        "slots": np.where(mask, starts[:, None] + places, 0),
        "heads": _filled(heads.values + shift, edge_rows, count),
        "tails": _filled(tails.values + shift, edge_rows, count),
        "labels": _filled(labels.values, edge_rows, 0),
    }
    return {"mask": torch.from_numpy(mask)} | {name: torch.from_numpy(array).long() for name, array in numbers.items()}


def _rounded_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def _filled(values: np.ndarray, length: int, spare: int) -> np.ndarray:
    return np.pad(values, (0, length - len(values)), constant_values=spare)
