"""The graph encoder of Nguyen, Pham and Dinh 2021, section 3.1, over a batch of graphs joined into one."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from semnmt_core.knowledge.graph.settings import GraphSettings

_REDUCTIONS = {"max": "amax", "min": "amin"}


@dataclass(frozen=True)
class Edges:
    """Each of E edges carries a message from node `senders[e]` to node `receivers[e]`. `labels` is [E, W]."""

    senders: Tensor
    receivers: Tensor
    labels: Tensor

    def total(self, messages: Tensor, nodes: int) -> Tensor:
        """For each node, the sum of its `messages` [E, W]."""
        return messages.new_zeros(nodes, messages.size(1)).index_add_(0, self.receivers, messages)

    def mean(self, messages: Tensor, nodes: int) -> Tensor:
        return self.total(messages, nodes) / self.total(messages.new_ones(len(messages), 1), nodes).clamp_min(1)


class Aggregator(nn.Module):
    """Sums up each node's messages: their mean, or eq. 13 (gcn), or eq. 14 (max, min, average)."""

    def __init__(self, kind: str, width: int) -> None:
        super().__init__()
        self.kind = kind
        self.transform = nn.Identity() if kind == "mean" else _dense(width, width)

    def forward(self, states: Tensor, edges: Edges) -> Tensor:
        """`states` [N, W] give [N, W]. A message is the sender's state plus the edge label's embedding (eq. 11)."""
        messages = states.index_select(0, edges.senders) + edges.labels
        if self.kind in ("mean", "gcn"):
            return self.transform(edges.mean(messages, len(states)))
        messages = self.transform(messages)
        if self.kind == "average":
            return edges.mean(messages, len(states))
        index = edges.receivers[:, None].expand_as(messages)
        empty = messages.new_zeros(states.shape)
        return empty.scatter_reduce(0, index, messages, _REDUCTIONS[self.kind], include_self=False)


class Direction(nn.Module):
    """Steps 3 and 4 of the paper's algorithm, once for each layer."""

    def __init__(self, settings: GraphSettings) -> None:
        super().__init__()
        self.aggregators = nn.ModuleList(
            Aggregator(settings.aggregator, settings.width) for _ in range(settings.layers)
        )
        self.updates = nn.ModuleList(_dense(2 * settings.width, settings.width) for _ in range(settings.layers))

    def forward(self, states: Tensor, edges: Edges) -> Tensor:
        for aggregator, update in zip(self.aggregators, self.updates, strict=True):
            states = update(torch.cat([states, aggregator(states, edges)], dim=1))
        return states


class InductiveEncoder(nn.Module):
    """Encodes each direction apart, and concatenates them (eq. 12)."""

    def __init__(self, settings: GraphSettings) -> None:
        super().__init__()
        self.directions = nn.ModuleList(Direction(settings) for _ in settings.directions)
        self.width = settings.width * len(self.directions)

    def forward(self, nodes: Tensor, edges: list[Edges]) -> Tensor:
        """Embeddings `nodes` [N, W], and the edges of each direction, give states [N, self.width]."""
        return torch.cat([encode(nodes, own) for encode, own in zip(self.directions, edges, strict=True)], dim=1)


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    layer = nn.Linear(inputs, outputs)
    # He's variance keeps the signal alive through the thirty layers that the paper tries.
    nn.init.kaiming_normal_(layer.weight)
    nn.init.zeros_(layer.bias)
    return nn.Sequential(layer, nn.ReLU())
