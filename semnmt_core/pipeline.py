"""What stands between text and a model's tensors: the subwords and the knowledge sources, with their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from semnmt_core.corpus.batches import Collator, Examples, shuffled
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.split import Split
from semnmt_core.corpus.subwords import SIDES, Side, Subwords
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.source import Columns, Rows, Source
from semnmt_core.model import Model
from semnmt_core.settings import Settings


@dataclass(frozen=True)
class Pipeline:
    settings: Settings
    sources: dict[str, Source[Any]]
    subwords: Subwords
    length_ratio: float
    """Target tokens for each source token in training."""

    def model(self) -> Model:
        """A model with random weights."""
        modules = {name: source.module(self.subwords) for name, source in self.sources.items()}
        return Model(self.settings.model, len(self.subwords), modules)

    def examples(self, tokens: Mapping[Side, Ragged], features: Mapping[str, tuple[Rows, Columns]]) -> Examples:
        collators: dict[str, Collator] = {}
        for name, source in self.sources.items():
            collators[name] = partial(source.collate, *features[name])
            if source.own.shuffle:
                collators[name] = shuffled(collators[name], tokens["source"].lengths, self.settings.train.seed)
        return Examples(tokens["source"], tokens["target"], collators)

    def read(self, lines: Sequence[str], files: Mapping[str, Path]) -> Examples:
        """Take raw `lines` through the steps that prepared the corpus. `files` hold annotations, by suffix."""
        split = Split.from_lines(lines, files)
        annotations = {}
        words = split.table.select(SIDES)
        for name, source in self.sources.items():
            sidecar = source.annotate(split, Annotator(translating=True))
            annotations[name] = sidecar.table if sidecar else None
            words = rewritten(source, Rows(split, annotations[name], words, {}))
        tokens = {side: self.subwords.encode(words[side]) for side in SIDES}
        features = {}
        for name, source in self.sources.items():
            rows = Rows(split, annotations[name], words, tokens)
            features[name] = rows, source.encode(rows, self.subwords)
        return self.examples(tokens, features)

    def restore(self, line: str) -> str:
        """Undo the rewrites of the target side."""
        for source in reversed(self.sources.values()):
            line = source.restore(line)
        return line


def rewritten(source: Source[Any], rows: Rows) -> pa.Table:
    """`rows.words` after the rewrite of `source`."""
    changed = {} if source.rewrite_key() is None else source.rewrite(rows)
    return pa.table(
        {side: pa.array(changed[side], pa.string()) if side in changed else rows.words[side] for side in SIDES}
    )
