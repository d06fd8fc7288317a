"""The half of a knowledge source that works on data: annotation, the text and initialise seams, and collation."""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
import pyarrow as pa

from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.cache import file_digest, key_of
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.subwords import Side, Subwords
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.module import SourceModule
from semnmt_core.knowledge.plugins import plugin
from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.knowledge.table import SOURCES
from semnmt_core.metrics.units import Unit
from semnmt_core.settings import Settings

if TYPE_CHECKING:
    from semnmt_core.model import Model

Own = TypeVar("Own", bound=SourceSettings)
Tables = dict[str, pa.Table]
Columns = dict[str, Ragged]


@dataclass(frozen=True)
class Rows:
    """One split, as far as it is prepared when a source sees it."""

    split: Split
    """The text as it was read."""
    annotation: Any
    """The table that the source's own `annotate` gave, or None."""
    words: pa.Table
    """The columns `source` and `target` after every rewrite so far."""
    tokens: dict[Side, Ragged]
    """The token ids of `words`, with no end token. Empty until there are subwords."""


class Source(Generic[Own]):
    """Override what the source needs. The methods run in the order in which they stand here.

    Whatever `learn_words` and `learn` return goes into `self.tables`, the cache and the model folder. A trained model
    is given its tables back, and runs only `annotate`, `rewrite`, `encode`, `collate`, `module` and `restore`.
    """

    training_tables: ClassVar[frozenset[str]] = frozenset()
    """The tables that only training reads, which the model folder leaves out."""
    mixes_scripts: ClassVar[bool] = False
    """Its rewrite glues marks or tags to words, so a subword may hold letters, digits and punctuation together."""
    reads_tokens: ClassVar[bool] = True
    """Its `encode` depends on how words are cut, so BPE-dropout runs it again for each epoch."""
    starts_trained: ClassVar[bool] = False
    """Its `initialise` loads trained weights, so it runs after that of the other sources."""

    def __init__(self, own: Own, settings: Settings) -> None:
        """Must be cheap, and touch no file."""
        self.own = own
        self.settings = settings
        self.tables: Tables = {}

    def check_installed(self) -> None:
        """Raise `InputError` if training needs an extra that `annotate` does not itself ask for."""

    def annotate(self, split: Split, annotator: Annotator) -> Sidecar | None:
        """A row-aligned table that depends on no training statistics, from `split.sidecar` or `annotator.run`."""
        return None

    # The text seam.

    def rewrite_key(self) -> object:
        """All but the text and annotations that decides `learn_words` and `rewrite`; None if nothing is rewritten."""
        return None

    def learn_words(self, train: Rows) -> Tables:
        return {}

    def rewrite(self, rows: Rows) -> dict[Side, list[str]]:
        """New lines of words with single spaces between, for the sides that change."""
        return {}

    def restore(self, line: str) -> str:
        """Turn a translation back into surface text."""
        return line

    def units(self) -> dict[str, Unit]:
        """What the rewritten target counts in, by name. Final scores then include `NAME_bleu`."""
        return {}

    # Features.

    def encode_key(self) -> object:
        """All but the tokens and annotations that decides `learn`, `encode` and `coverage`: settings, file digests.

        By default, all of the source's own settings. Naming fewer lets more trials share one result.
        """
        return self.own.flat()

    def learn(self, train: Rows, subwords: Subwords) -> Tables:
        return {}

    def encode(self, rows: Rows, subwords: Subwords) -> Columns:
        """Row-aligned numbers for `collate`."""
        return {}

    def coverage(self, rows: Rows, columns: Columns) -> dict[str, float]:
        """How much of the split the knowledge reaches, by measure."""
        return {}

    def content(self, train: Rows) -> Iterable[bytes]:
        """The knowledge that reaches a model by another way than the columns, for the corpus's fingerprint.

        It is what was read, not what was learnt from it, whose rounding differs between machines.
        """
        return ()

    def digests(self) -> dict[Path, str]:
        """The SHA-256 of each file that the source reads by itself, and not through `split.sidecar`."""
        return {}

    def downloads(self) -> dict[str, Path]:
        """For each of its settings that names a model on a hub, the folder that serves in place of the name."""
        return {}

    def describe(self, rows: Rows, columns: Columns, row: int) -> str:
        """A row's annotation, for people to read."""
        return ""

    def collate(self, rows: Rows, columns: Columns, index: np.ndarray, width: int) -> Features:
        """Tensors for the rows in `index`, whose source matrix is `width` wide.

        Under `shuffle` these are other rows than the batch's own, so cut or pad whatever must match `width`.
        """
        return {}

    # The model.

    def module(self, subwords: Subwords) -> SourceModule:
        return SourceModule()

    def initialise(self, model: "Model", subwords: Subwords) -> None:
        """The initialise seam: set starting weights. Runs once, before the first update, with gradients off."""


def create_sources(settings: Settings) -> dict[str, Source[Any]]:
    """A `Source` for each section that is on."""
    return {
        name: pkgutil.resolve_name((SOURCES.get(name) or plugin(name)).source)(own, settings)
        for name, own in settings.knowledge().items()
    }


def cache_name(name: str) -> str:
    """What stands for a source in cache keys. A plug-in's code changes between runs, and with it what it writes."""
    return name if name in SOURCES else key_of(name, _code_digests(plugin(name).code))


@cache
def _code_digests(code: Path) -> list[str]:
    return [file_digest(path) for path in (sorted(code.rglob("*.py")) if code.is_dir() else [code]) if path.is_file()]
