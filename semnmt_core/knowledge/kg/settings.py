"""The `kg` section."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.section import Location


def _names(value: Any) -> Any:
    """Take `[a, b]` and `A, B` as `a,b`."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
    return text.replace(" ", "").lower() if isinstance(text, str) else text


TripleOrder = Literal["auto", "head,relation,tail", "head,tail,relation", "relation,head,tail"]
LinkOrder = Literal["auto", "source,target", "target,source"]


class KgSettings(SourceSettings):
    constraint: Literal["none", "monolingual", "bilingual", "both"] = "none"
    """Which of the graph's losses act on the word embeddings."""
    aligned: Literal["head", "both"] = "head"
    """Which ends of a triple a sentence pair must name, on both sides, for the bilingual constraint to use it. The
    paper asks for both, which very few sentences have."""
    vectors: bool = False
    """Give each source token of an entity that entity's vector too, which is learnt from the graph beforehand."""
    model: Literal["transr", "transh", "transe"] = "transr"
    """How a triple is scored."""
    alpha: float = Field(0.01, gt=0)
    """The weight of a constraint's mean loss a triple, against the translation loss a token."""
    margin: float = Field(1.0, gt=0)
    """How much worse than a true triple the monolingual constraint wants a false one to score."""
    negatives: Literal["head", "bernoulli"] = "head"
    """A false triple has another head; or another head or tail, by the odds of Wang et al. 2014."""
    samples: int = Field(128, ge=1, le=65536)
    """Triples drawn from a batch's sentences for each constraint."""
    width: int = Field(32, ge=2, le=1024)
    """The size of entity vectors, and of TransR's relation spaces."""
    epochs: PositiveInt = 20
    """Passes over the graph that train the entity vectors."""
    match_case: bool = True
    """A label links only to text in the same letter case. Turn this off for a lower-cased corpus."""
    triples: Location | None = None
    """A file of triples: three columns, or OpenKE's `train2id.txt`. If unset, `kg.tsv` in the corpus's folder."""
    columns: Annotated[TripleOrder, BeforeValidator(_names)] = "auto"
    """The order of the triples' columns. `auto` refuses a file that does not show it."""
    source_labels: Location | None = None
    """The entities' names in the source language: an id and its names on each line, or one name a line with ids
    counting from 0. If unset, `kg.labels.LANG.tsv` beside the triples or, failing that, the ids themselves."""
    target_labels: Location | None = None
    """The same for the target language. Only the bilingual constraint needs it."""
    links: Location | None = None
    """Pairs of ids, for target labels that have ids of their own. The triples use the source labels' ids."""
    link_columns: Annotated[LinkOrder, BeforeValidator(_names)] = "auto"
    """The order of the links' columns. `auto` refuses a file that does not show it."""
    encoding: Literal["utf-8", "utf-16", "cp1252", "gb18030"] = "utf-8"
    """The encoding of the graph's files, which seldom come from where the corpus does."""

    @property
    def enabled(self) -> bool:
        return self.vectors or self.constraint != "none"

    @property
    def monolingual(self) -> bool:
        return self.constraint in ("monolingual", "both")

    @property
    def bilingual(self) -> bool:
        return self.constraint in ("bilingual", "both")
