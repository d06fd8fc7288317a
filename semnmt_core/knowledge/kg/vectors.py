"""Entity vectors, learnt from the graph alone, so that an entity which training never mentions has one too."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import trange

from semnmt_core.corpus.cache import key_of, stage
from semnmt_core.knowledge.kg.facts import Facts, margin_loss
from semnmt_core.knowledge.kg.graph import Graph
from semnmt_core.knowledge.kg.scoring import SCORERS, in_unit_ball
from semnmt_core.knowledge.kg.settings import KgSettings

SETTINGS = {"model", "width", "epochs", "negatives"}
"""Those that decide the vectors. The margin is not one, so that searching it does not train them again."""

_MARGIN, _RATE = 1.0, 0.02
_GROUP, _MOST_GROUPS, _LEAST_UPDATES_AN_EPOCH = 16, 256, 10


def entity_vectors(graph: Graph, own: KgSettings) -> np.ndarray:
    """[entities, kg.width], within the unit ball. Every trial and vocabulary shares them."""

    def build(folder: Path) -> None:
        with torch.random.fork_rng([]), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            np.save(folder / "vectors.npy", _train(graph, own))

    return np.load(stage("kg-vectors", key_of(graph.key, own.model_dump(include=SETTINGS)), build) / "vectors.npy")


def _train(graph: Graph, own: KgSettings) -> np.ndarray:
    facts = Facts(graph.triples, own.negatives == "bernoulli")
    scorer = SCORERS[own.model](facts.relations, own.width, own.width)
    vectors = nn.Parameter(torch.randn(len(graph.entities), own.width) * 0.1 * own.width**-0.5)
    optimizer = torch.optim.Adam([vectors, *scorer.parameters()], _RATE, fused=True)
    # Triples are drawn in groups of one relation, which share one copy of TransR's matrix.
    by_relation = facts.triples[facts.triples[:, 1].argsort(stable=True)]
    counts = by_relation[:, 1].bincount()
    starts = counts.cumsum(0) - counts
    groups = min(math.ceil(len(by_relation) / _GROUP / _LEAST_UPDATES_AN_EPOCH), _MOST_GROUPS)
    updates = own.epochs * max(len(by_relation) // (_GROUP * groups), _LEAST_UPDATES_AN_EPOCH)
    for update in trange(updates, desc="entity vectors", mininterval=1):
        relations = by_relation[torch.randint(len(by_relation), (groups,)), 1]
        places = starts[relations, None] + torch.randint(2**62, (groups, _GROUP)) % counts[relations, None]
        ends, false = facts.contrast(by_relation[places])
        scores = scorer(relations, vectors.index_select(0, ends.flatten()).view(groups, -1, 2, own.width))
        margin_loss(scores.unflatten(1, (-1, 2)), false, _MARGIN).backward()
        optimizer.param_groups[0]["lr"] = _RATE * (1 - update / updates)
        optimizer.step()
        optimizer.zero_grad()
    return in_unit_ball(vectors.detach()).numpy()
