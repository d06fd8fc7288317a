"""One translation model, from text to score.

Each name is imported on first use, so that reading settings does not wait for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

_EXPORTS = {
    "backbones.memory": ("MemoryUse",),
    "backbones.state": ("Memory", "State"),
    "corpus.batches": ("Examples", "Features"),
    "corpus.cache": ("file_digest", "key_of", "stage", "supply_stages"),
    "corpus.catalogue": ("CATALOGUE",),
    "corpus.fetch": ("fetch", "refusing_downloads"),
    "corpus.lines": ("read_lines",),
    "corpus.prepared": ("Corpus", "count_parameters", "prepare"),
    "corpus.ragged": ("Ragged",),
    "corpus.sentences": ("MAX_SENTENCE_WORDS", "clean", "count_words"),
    "corpus.sidecar": ("Reader", "Record", "Sidecar"),
    "corpus.split": ("Split",),
    "corpus.subwords": ("Subwords",),
    "decoding.translator": ("Translator",),
    "errors": ("DivergedError", "InputError", "SemnmtError", "SettingError"),
    "folder": ("load", "reading_model", "shareable", "writing_model"),
    "knowledge.annotation": ("Annotator",),
    "knowledge.module": ("SourceModule",),
    "knowledge.plugins": ("PLUGINS_VARIABLE", "Plugin", "explain"),
    "knowledge.settings": ("SourceSettings",),
    "knowledge.source": ("Columns", "Rows", "Source", "Tables"),
    "knowledge.symbols": ("learn_symbols", "number_symbols"),
    "metrics.bleu": ("corpus_bleu",),
    "metrics.scorer": ("Scorer", "Scores"),
    "model": ("Model",),
    "pipeline": ("Pipeline",),
    "section": ("Location", "Section", "nest", "suggestion"),
    "settings": ("Settings",),
    "training.progress": ("Evaluation", "Progress"),
    "training.trainer": ("Decoded", "Trainer"),
    "training.validation": ("dev_metrics",),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from semnmt_core.backbones.memory import MemoryUse as MemoryUse
    from semnmt_core.backbones.state import Memory as Memory
    from semnmt_core.backbones.state import State as State
    from semnmt_core.corpus.batches import Examples as Examples
    from semnmt_core.corpus.batches import Features as Features
    from semnmt_core.corpus.cache import file_digest as file_digest
    from semnmt_core.corpus.cache import key_of as key_of
    from semnmt_core.corpus.cache import stage as stage
    from semnmt_core.corpus.cache import supply_stages as supply_stages
    from semnmt_core.corpus.catalogue import CATALOGUE as CATALOGUE
    from semnmt_core.corpus.fetch import fetch as fetch
    from semnmt_core.corpus.fetch import refusing_downloads as refusing_downloads
    from semnmt_core.corpus.lines import read_lines as read_lines
    from semnmt_core.corpus.prepared import Corpus as Corpus
    from semnmt_core.corpus.prepared import count_parameters as count_parameters
    from semnmt_core.corpus.prepared import prepare as prepare
    from semnmt_core.corpus.ragged import Ragged as Ragged
    from semnmt_core.corpus.sentences import MAX_SENTENCE_WORDS as MAX_SENTENCE_WORDS
    from semnmt_core.corpus.sentences import clean as clean
    from semnmt_core.corpus.sentences import count_words as count_words
    from semnmt_core.corpus.sidecar import Reader as Reader
    from semnmt_core.corpus.sidecar import Record as Record
    from semnmt_core.corpus.sidecar import Sidecar as Sidecar
    from semnmt_core.corpus.split import Split as Split
    from semnmt_core.corpus.subwords import Subwords as Subwords
    from semnmt_core.decoding.translator import Translator as Translator
    from semnmt_core.errors import DivergedError as DivergedError
    from semnmt_core.errors import InputError as InputError
    from semnmt_core.errors import SemnmtError as SemnmtError
    from semnmt_core.errors import SettingError as SettingError
    from semnmt_core.folder import load as load
    from semnmt_core.folder import reading_model as reading_model
    from semnmt_core.folder import shareable as shareable
    from semnmt_core.folder import writing_model as writing_model
    from semnmt_core.knowledge.annotation import Annotator as Annotator
    from semnmt_core.knowledge.module import SourceModule as SourceModule
    from semnmt_core.knowledge.plugins import PLUGINS_VARIABLE as PLUGINS_VARIABLE
    from semnmt_core.knowledge.plugins import Plugin as Plugin
    from semnmt_core.knowledge.plugins import explain as explain
    from semnmt_core.knowledge.settings import SourceSettings as SourceSettings
    from semnmt_core.knowledge.source import Columns as Columns
    from semnmt_core.knowledge.source import Rows as Rows
    from semnmt_core.knowledge.source import Source as Source
    from semnmt_core.knowledge.source import Tables as Tables
    from semnmt_core.knowledge.symbols import learn_symbols as learn_symbols
    from semnmt_core.knowledge.symbols import number_symbols as number_symbols
    from semnmt_core.metrics.bleu import corpus_bleu as corpus_bleu
    from semnmt_core.metrics.scorer import Scorer as Scorer
    from semnmt_core.metrics.scorer import Scores as Scores
    from semnmt_core.model import Model as Model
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
