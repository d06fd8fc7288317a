"""Graphs as a memory: node states, and the graph embedding as its summary."""

import torch

from semnmt_core.backbones.layers import Dropout, Embedding, linear, norm
from semnmt_core.backbones.memory import MemoryUse
from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.backbones.state import Memory
from semnmt_core.corpus.batches import Features
from semnmt_core.knowledge.graph.encoder import Edges, InductiveEncoder
from semnmt_core.knowledge.graph.recurrent import RecurrentEncoder
from semnmt_core.knowledge.graph.settings import GraphSettings
from semnmt_core.knowledge.module import SourceModule

ENCODERS: dict[str, type[InductiveEncoder | RecurrentEncoder]] = {
    "inductive": InductiveEncoder,
    "grn": RecurrentEncoder,
}


class GraphModule(SourceModule):
    """Its features are those of `join_graphs`."""

    def __init__(self, settings: GraphSettings, model: ModelSettings, concepts: int, labels: int) -> None:
        super().__init__()
        self.settings = settings
        # The last row of each table belongs to the super node and its edges.
        self.concepts = Embedding(concepts + 1, settings.width)
        self.labels = Embedding(labels + 1, settings.width)
        self.dropout = Dropout(model.dropout)
        self.encoder = ENCODERS[settings.encoder](settings)
        self.norm = norm(self.encoder.width)
        self.pool = linear(self.encoder.width, self.encoder.width) if settings.embedding == "pooling" else None
        self.memory_use = MemoryUse(
            self.encoder.width,
            settings.heads,
            summary=settings.embedding != "none",
            decoder="last" if model.backbone == "convs2s" and settings.attention == "luong" else "every",
        )

    def memory(self, features: Features) -> Memory:
        nodes, labels, mask = features["nodes"], features["labels"], features["mask"]
        count = len(nodes)
        # A node's forward neighbours are those that it points to, so forward messages run from tail to head.
        ends = torch.stack([features["tails"], features["heads"]])
        links = [ends if direction == "forward" else ends.flip(0) for direction in self.settings.directions]
        if self.settings.embedding == "super_node":
            # It hears every node of its graph in each direction, and tells them nothing.
            inward = torch.stack([torch.arange(count, device=nodes.device), count + features["graphs"]])
            links = [torch.cat([link, inward], dim=1) for link in links]
            nodes = torch.cat([nodes, nodes.new_full((len(mask) + 1,), self.concepts.num_embeddings - 1)])
            labels = torch.cat([labels, labels.new_full((count,), self.labels.num_embeddings - 1)])
        embedded = self.labels(labels)
        edges = [Edges(link[0], link[1], embedded) for link in links]
        states = self.norm(self.encoder(self.dropout(self.concepts(nodes)), edges))
        padded = states.index_select(0, features["slots"].flatten()).unflatten(0, mask.shape)
        if self.pool is not None:
            return Memory(padded, mask, self.pool(padded).masked_fill(~mask[..., None], -torch.inf).max(1).values)
        return Memory(padded, mask, states[count:-1] if self.settings.embedding == "super_node" else None)
