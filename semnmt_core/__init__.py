"""One translation model, from text to score.

Each name is imported on first use, so that reading settings does not wait for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

_EXPORTS = {
    "corpus.batches": ("Examples",),
    "corpus.cache": ("key_of", "stage"),
    "corpus.catalogue": ("CATALOGUE",),
    "corpus.fetch": ("fetch",),
    "corpus.lines": ("read_lines",),
    "corpus.prepared": ("Corpus", "count_parameters", "prepare"),
    "corpus.sentences": ("clean", "count_words"),
    "corpus.subwords": ("Subwords",),
    "decoding.translator": ("Translator",),
    "errors": ("DivergedError", "InputError", "SemnmtError", "SettingError"),
    "folder": ("load", "reading_model", "writing_model"),
    "metrics.bleu": ("corpus_bleu",),
    "metrics.scorer": ("Scorer", "Scores"),
    "pipeline": ("Pipeline",),
    "section": ("Location", "Section", "nest", "suggestion"),
    "settings": ("Settings",),
    "training.progress": ("Evaluation", "Progress"),
    "training.trainer": ("Decoded", "Trainer"),
    "training.validation": ("dev_metrics",),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from semnmt_core.corpus.batches import Examples as Examples
    from semnmt_core.corpus.cache import key_of as key_of
    from semnmt_core.corpus.cache import stage as stage
    from semnmt_core.corpus.catalogue import CATALOGUE as CATALOGUE
    from semnmt_core.corpus.fetch import fetch as fetch
    from semnmt_core.corpus.lines import read_lines as read_lines
    from semnmt_core.corpus.prepared import Corpus as Corpus
    from semnmt_core.corpus.prepared import count_parameters as count_parameters
    from semnmt_core.corpus.prepared import prepare as prepare
    from semnmt_core.corpus.sentences import clean as clean
    from semnmt_core.corpus.sentences import count_words as count_words
    from semnmt_core.corpus.subwords import Subwords as Subwords
    from semnmt_core.decoding.translator import Translator as Translator
    from semnmt_core.errors import DivergedError as DivergedError
    from semnmt_core.errors import InputError as InputError
    from semnmt_core.errors import SemnmtError as SemnmtError
    from semnmt_core.errors import SettingError as SettingError
    from semnmt_core.folder import load as load
    from semnmt_core.folder import reading_model as reading_model
    from semnmt_core.folder import writing_model as writing_model
    from semnmt_core.metrics.bleu import corpus_bleu as corpus_bleu
    from semnmt_core.metrics.scorer import Scorer as Scorer
    from semnmt_core.metrics.scorer import Scores as Scores
    from semnmt_core.pipeline import Pipeline as Pipeline
    from semnmt_core.section import Location as Location
    from semnmt_core.section import Section as Section
    from semnmt_core.section import nest as nest
    from semnmt_core.section import suggestion as suggestion
    from semnmt_core.settings import Settings as Settings
    from semnmt_core.training.progress import Evaluation as Evaluation
    from semnmt_core.training.progress import Progress as Progress
    from semnmt_core.training.trainer import Decoded as Decoded
    from semnmt_core.training.trainer import Trainer as Trainer
    from semnmt_core.training.validation import dev_metrics as dev_metrics


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
