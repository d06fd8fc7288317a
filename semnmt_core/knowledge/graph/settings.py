"""The `graph` section."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt

from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.section import NameOrLocation

if TYPE_CHECKING:
    from semnmt_core.settings import Settings


class GraphSettings(SourceSettings):
    source: Literal["none", "amr", "dependency"] = "none"
    """AMR graphs come from `SPLIT.amr` and trees from `SPLIT.LANG.conllu`, or else from a parser."""
    parser: NameOrLocation | None = None
    """The folder of the amrlib model that parses a split with no `.amr` file; or `amrlib-parser`, to download the
    published one (492 MB). If unset, the published one is used once `semnmt fetch amrlib-parser` has downloaded it."""
    tree_parser: NameOrLocation | None = None
    """The name or folder of the spaCy model that parses a split with no `.conllu` file. If unset, the source
    language's small model."""
    encoder: Literal["inductive", "grn"] = "inductive"
    """The paper's encoder, or the graph recurrent network of Song et al."""
    aggregator: Literal["mean", "gcn", "max", "min", "average"] = "max"
    """How a node sums up its neighbours (inductive). The last three are the pooling aggregator."""
    direction: Literal["forward", "backward", "both"] = "both"
    """A node hears from the nodes it points to, from those that point to it, or from both."""
    layers: int = Field(2, ge=1, le=100)
    """Rounds of messages."""
    width: int = Field(128, ge=2, le=8192)
    """The size of node and edge embeddings, and of each direction's states."""
    embedding: Literal["pooling", "super_node", "none"] = "pooling"
    """How the whole graph becomes the vector that is added to the graph attention's query."""
    heads: PositiveInt = 4
    """The graph attention's heads (lightconv, transformer). Must divide `model.width`."""
    attention: Literal["luong", "multi_step"] = "luong"
    """Whether convs2s attends to the graph once, after its last block, or in every block."""
    senses: bool = True
    """Keep sense and role numbers. If false, `want-01` is `want` and `:ARG0` is `:ARG`."""
    min_count: PositiveInt = 2
    """Concepts and edge labels seen fewer times in training share one embedding."""

    @property
    def enabled(self) -> bool:
        return self.source != "none"

    @property
    def directions(self) -> tuple[str, ...]:
        return ("forward", "backward") if self.direction == "both" else (self.direction,)

    def check(self, settings: "Settings") -> None:
        settings.model.check_heads("graph.heads", self.heads)
