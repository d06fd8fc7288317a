"""From source sentences to BERT's pieces, and from those to batches of its states."""

import re
import sys
import unicodedata
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from semnmt_core.backbones.memory import MemoryUse
from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.chunks import values
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.subwords import Subwords
from semnmt_core.errors import InputError
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.bert.encoder import Encoder
from semnmt_core.knowledge.bert.module import BertModule
from semnmt_core.knowledge.bert.settings import BertSettings
from semnmt_core.knowledge.bert.states import StoredStates, gigabytes, padded
from semnmt_core.knowledge.bert.warm import WarmStart
from semnmt_core.knowledge.factors.words import annotate_words, joined
from semnmt_core.knowledge.module import SourceModule
from semnmt_core.knowledge.source import Columns, Rows, Source, Tables
from semnmt_core.settings import Settings

if TYPE_CHECKING:
    from semnmt_core.model import Model

# In decomposed text: a tone mark on the first vowel of a syllable that ends in oa, oe or uy.
_TONE = "[\u0300\u0301\u0303\u0309\u0323]"
_EARLY_TONE = re.compile(f"(?<=o)({_TONE})([ae])(?![^\\W_])|(?<=u)({_TONE})(y)(?![^\\W_])", re.IGNORECASE)


class BertSource(Source[BertSettings]):
    reads_tokens = False
    starts_trained = True

    def __init__(self, own: BertSettings, settings: Settings) -> None:
        super().__init__(own, settings)
        self._room = own.disk_gb
        self._keys: dict[Split, str] = {}
        """The splits whose states fit on disk."""
        self._stores: dict[Split, StoredStates] = {}

    def check_installed(self) -> None:
        # A warm start that cannot fit is refused before anything is downloaded or annotated.
        _ = self._warm

    def annotate(self, split: Split, annotator: Annotator) -> Sidecar | None:
        if not self.own.fused:
            return None
        encoder = self._encoder
        # The text as it was read, so without any inline tags.
        sentences = split.sources()
        if encoder.segmented:
            words = annotate_words(split, annotator, self.settings.data.source).table["words"]
            sentences = list(map(as_phobert_reads, values(words)))
        sidecar = annotator.run("bert-pieces", encoder.digest, sentences, encoder.cut)
        # Splits come smallest first, so dev and test have first claim on the disk.
        size = gigabytes(pc.sum(pc.list_value_length(sidecar.table["pieces"])).as_py(), encoder)
        if size <= self._room and not annotator.translating:
            self._room -= size
            self._keys[split] = sidecar.key
        return sidecar

    def encode_key(self) -> object:
        return self.own.fused and (self._identity, self.own.disk_gb, self._precision), self._warm and self._warm.digest

    def learn(self, train: Rows, subwords: Subwords) -> Tables:
        if self._warm:
            self._warm.check_vocabulary(subwords)
        identity = (self._identity if self.own.fused else {}) | (
            {"warm_start": self._warm.digest} if self._warm else {}
        )
        return {"pretrained": pa.Table.from_pylist([identity])}

    def encode(self, rows: Rows, subwords: Subwords) -> Columns:
        # Trials are comparable if their columns agree, so one row of a column holds the pretrained weights' digests.
        pretrained = self.tables["pretrained"].to_pylist()[0]
        digests = "".join(pretrained.get(name, "") for name in ("digest", "warm_start")).encode()
        lengths = np.where(np.arange(len(rows.split)), 0, len(digests))
        columns = {"pretrained": Ragged.from_lengths(np.frombuffer(digests, np.uint8), lengths)}
        if self.own.fused:
            pieces = columns["pieces"] = Ragged.from_arrow(rows.annotation["pieces"])
            if not self._store(rows.split, pieces) and rows.split.parts:
                print(
                    f"BERT's states of {rows.split.name} would take {gigabytes(len(pieces.values), self._encoder):.3g} "
                    f"GB, which is over bert.disk_gb ({self.own.disk_gb:g}), so each batch is encoded anew.",
                    file=sys.stderr,
                )
        return columns

    def coverage(self, rows: Rows, columns: Columns) -> dict[str, float]:
        if not self.own.fused:
            return {}
        count = len(columns["pieces"].values)
        return {
            "pieces a sentence": count / len(rows.split),
            "known pieces %": 100 - 100 * pc.sum(rows.annotation["unknown"]).as_py() / count,
            "sentences cut short": pc.sum(rows.annotation["cut"]).as_py(),
            "states on disk, GB": gigabytes(count, self._encoder) * (rows.split in self._keys),
        }

    def downloads(self) -> dict[str, Path]:
        return {"model": self._encoder.folder} if self.own.fused else {}

    def describe(self, rows: Rows, columns: Columns, row: int) -> str:
        return " ".join(self._encoder.spell(columns["pieces"][row].tolist())) if self.own.fused else ""

    def collate(self, rows: Rows, columns: Columns, index: np.ndarray, width: int) -> Features:
        if not self.own.fused:
            return {}
        pieces, mask = padded(columns["pieces"].take(index))
        store = self._store(rows.split, columns["pieces"])
        return {"mask": mask} | ({"states": store.take(index)} if store else {"pieces": pieces})

    def module(self, subwords: Subwords) -> SourceModule:
        if not self.own.fused:
            return SourceModule()
        encoder, heads = self._encoder, self.settings.model.heads
        use = MemoryUse(encoder.width, heads, encoder=True, merge="average", drop_net=self.own.drop_net)
        encode = partial(encoder.states, precision=self._precision)
        return BertModule(use, torch.compiler.disable(encode) if self.settings.train.compile else encode)

    def initialise(self, model: "Model", subwords: Subwords) -> None:
        if self._warm:
            self._warm.apply(model)

    @cached_property
    def _encoder(self) -> Encoder:
        """A trained model has tables by now, and must get the very encoder that it was trained with."""
        trained = self.tables["pretrained"].to_pylist()[0] if self.tables else {}
        model = self.own.model_for(self.settings.data.source)
        encoder = Encoder.open(model, trained.get("revision", ""))
        if trained and encoder.digest != trained["digest"]:
            raise InputError("is not the encoder that this model was trained with: its files have changed", model)
        return encoder

    @property
    def _identity(self) -> dict[str, str]:
        return {"revision": self._encoder.revision, "digest": self._encoder.digest}

    @cached_property
    def _warm(self) -> WarmStart | None:
        return None if self.own.warm_start is None else WarmStart(self.own.warm_start, self.settings)

    @property
    def _precision(self) -> str:
        # A model trained in bfloat16 may be opened on a machine that lacks it.
        return "float32" if self.settings.train.precision == "float32" else "auto"

    def _store(self, split: Split, pieces: Ragged) -> StoredStates | None:
        if split in self._keys and split not in self._stores:
            self._stores[split] = StoredStates(self._encoder, pieces, self._keys[split], self._precision)
        return self._stores.get(split)


def as_phobert_reads(words: list[str]) -> str:
    """Words with underscores, and tone marks where VnCoreNLP put them in PhoBERT's training text: hoà, not hòa."""
    text = unicodedata.normalize("NFD", " ".join(map(joined, words)))
    return unicodedata.normalize("NFC", _EARLY_TONE.sub(r"\2\1\4\3", text))
