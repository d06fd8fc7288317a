"""The graph recurrent network of Song et al. 2019: one LSTM cell that every node applies, round after round."""

import torch
from torch import Tensor, nn

from semnmt_core.backbones.layers import linear
from semnmt_core.knowledge.graph.encoder import Edges
from semnmt_core.knowledge.graph.settings import GraphSettings


class RecurrentEncoder(nn.Module):
    """A node's gates read, for each direction, the sum of its edges and the sum of its neighbours' last states."""

    def __init__(self, settings: GraphSettings) -> None:
        super().__init__()
        self.rounds = settings.layers
        heard = settings.width * len(settings.directions)
        self.edge = nn.Linear(2 * settings.width, settings.width)
        self.from_edges = nn.Linear(heard, 4 * settings.width)
        # States start at zero, so a single round has none to read.
        self.from_states = linear(heard, 4 * settings.width) if self.rounds > 1 else None
        self.width = 2 * settings.width

    def forward(self, nodes: Tensor, edges: list[Edges]) -> Tensor:
        """Embeddings `nodes` [N, W] give [N, 2W]: each node's last state, beside its embedding."""
        count = len(nodes)
        sums = (own.total(torch.cat([nodes.index_select(0, own.senders), own.labels], dim=1), count) for own in edges)
        fixed = self.from_edges(torch.cat([self.edge(total).tanh() for total in sums], dim=1))
        states, cells = _step(fixed, torch.zeros_like(nodes))
        for _ in range(self.rounds - 1):
            assert self.from_states is not None
            heard = torch.cat([own.total(states.index_select(0, own.senders), count) for own in edges], dim=1)
            states, cells = _step(fixed + self.from_states(heard), cells)
        return torch.cat([states, nodes], dim=1)


def _step(gates: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """`gates` [N, 4W] are the input, forget and output gates and the new content, before their nonlinearities."""
    admit, keep, show, content = gates.chunk(4, dim=1)
    cells = keep.sigmoid() * cells + admit.sigmoid() * content.tanh()
    return show.sigmoid() * cells.tanh(), cells
