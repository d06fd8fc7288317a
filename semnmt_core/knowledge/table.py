"""The built-in knowledge sources, by the name of their section. `plugins.py` finds those of other packages."""

from typing import NamedTuple

from semnmt_core.knowledge.bert.settings import BertSettings
from semnmt_core.knowledge.factors.settings import FactorSettings
from semnmt_core.knowledge.graph.settings import GraphSettings
from semnmt_core.knowledge.kg.settings import KgSettings
from semnmt_core.knowledge.radicals.settings import RadicalsSettings
from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.knowledge.syntax.settings import SyntaxSettings


class Entry(NamedTuple):
    settings: type[SourceSettings]
    source: str
    """The `Source` class as `module:name`, so that reading a spec does not import torch."""


# Text is rewritten, and embeddings are changed, in this order, and then by any plug-ins.
SOURCES: dict[str, Entry] = {
    "factors": Entry(FactorSettings, "semnmt_core.knowledge.factors.source:FactorSource"),
    "radicals": Entry(RadicalsSettings, "semnmt_core.knowledge.radicals.source:RadicalsSource"),
    "kg": Entry(KgSettings, "semnmt_core.knowledge.kg.source:KgSource"),
    "graph": Entry(GraphSettings, "semnmt_core.knowledge.graph.source:GraphSource"),
    "bert": Entry(BertSettings, "semnmt_core.knowledge.bert.source:BertSource"),
    "syntax": Entry(SyntaxSettings, "semnmt_core.knowledge.syntax.source:SyntaxSource"),
}
