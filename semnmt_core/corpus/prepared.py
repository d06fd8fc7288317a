"""A corpus that is ready to train on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from semnmt_core.corpus.batches import Examples
from semnmt_core.corpus.merges import Merges
from semnmt_core.corpus.stages import Encoded, Tokens, Words, features_stage, tokens_stage, words_stage
from semnmt_core.corpus.subwords import SIDES, UNKNOWN, UNKNOWN_MARK
from semnmt_core.corpus.text import Text, by_name, load_text
from semnmt_core.knowledge.annotation import Annotator, Spread
from semnmt_core.knowledge.source import create_sources
from semnmt_core.metrics.scorer import Scorer, Scores
from semnmt_core.pipeline import Pipeline
from semnmt_core.settings import Settings


@dataclass(frozen=True)
class Corpus:
    settings: Settings
    text: Text
    scorer: Scorer
    pipeline: Pipeline
    words: Words
    tokens: Tokens
    encoded: dict[str, Encoded]

    def examples(self, split: str) -> Examples:
        features = {name: encoded.splits[split] for name, encoded in self.encoded.items()}
        examples = self.pipeline.examples(self.tokens.splits[split], features)
        if split == "train" and self.settings.train.bpe_dropout:
            return replace(examples, for_epoch=partial(self._recut, Merges(self.tokens.subwords)))
        return examples

    def score(self, split: str, hypotheses: Sequence[str], metrics: Sequence[str] | None = None) -> Scores:
        """Score surface text. With no `metrics`, that is all of them, BLEU in a rewritten target's own units and,
        with a word vocabulary, the percentage of output words that are `unknown`."""
        references = self.text.splits[split].references()
        scores = self.scorer.score(hypotheses, references, metrics)
        for source in self.pipeline.sources.values() if metrics is None else ():
            for name, unit in source.units().items():
                scores.values[f"{name}_bleu"], scores.signatures[f"{name}_bleu"] = unit.bleu(hypotheses, references)
        if metrics is None and self.settings.data.vocabulary == "word":
            words = " ".join(hypotheses).split()
            scores.values["unknown"] = 100 * words.count(UNKNOWN_MARK) / max(len(words), 1)
            scores.signatures["unknown"] = f"percent of output words|vocabulary:{len(self.pipeline.subwords)}"
        return scores

    def describe(self, split: str, row: int) -> dict[str, str]:
        """A row's annotations as text, by source."""
        sources = self.pipeline.sources
        return {name: source.describe(*self.encoded[name].splits[split], row) for name, source in sources.items()}

    def summary(self) -> dict[str, Any]:
        """What was kept, and how well the vocabulary and the knowledge cover it, as JSON."""
        ids = {split: {side: self.tokens.splits[split][side].values for side in SIDES} for split in self.text.splits}
        return {
            "rows": {name: len(split) for name, split in self.text.splits.items()},
            "synthetic": self.text.synthetic,
            "tokenised": self.text.tokenised,
            "text": self.text.report,
            "vocabulary": len(self.pipeline.subwords),
            "tokens": {split: {side: len(values) for side, values in sides.items()} for split, sides in ids.items()},
            "unknown": {
                split: {side: int(np.count_nonzero(values == UNKNOWN)) for side, values in sides.items()}
                for split, sides in ids.items()
            },
            "coverage": {name: encoded.coverage for name, encoded in self.encoded.items()},
            "annotation_files": self._annotation_files(),
        }

    def fingerprint(self) -> dict[str, Any]:
        """Digests of the `text`, of the `numbers` that a model is given for it, and of the other `knowledge`.

        They do not depend on where or how files are saved. `files` does, and only helps to say what changed.
        """
        numbers, knowledge = hashlib.sha256(), hashlib.sha256()
        for split in sorted(self.text.splits):
            columns = list(self.tokens.splits[split].values())
            for encoded in self.encoded.values():
                columns += encoded.splits[split][1].values()
            for column in columns:
                numbers.update(column.values.tobytes())
                numbers.update(column.lengths.tobytes())
        for name, source in self.pipeline.sources.items():
            for piece in source.content(self.encoded[name].splits["train"][0]):
                knowledge.update(piece)
        return {
            "text": self.text.key,
            "numbers": numbers.hexdigest(),
            "knowledge": knowledge.hexdigest(),
            "files": self.text.report["files"] | self._annotation_files(),
        }

    def _recut(self, merges: Merges, epoch: int) -> Examples:
        """The training rows under BPE-dropout, with the features that follow their tokens."""
        settings, usual = self.settings.train, self.tokens.splits["train"]
        random = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=[epoch]))
        tokens = {side: merges.recut(usual[side], settings.bpe_dropout, random) for side in SIDES}
        features = {name: encoded.splits["train"] for name, encoded in self.encoded.items()}
        for name, source in self.pipeline.sources.items():
            if source.reads_tokens:
                rows = replace(features[name][0], tokens=tokens)
                features[name] = rows, source.encode(rows, self.tokens.subwords)
        return self.pipeline.examples(tokens, features)

    def files(self) -> set[Path]:
        """The files of text and of annotations that preparing it reads."""
        parts = (part for split in self.text.splits.values() for part in split.parts)
        return {path for part in parts for path in part.files.paths} | self._annotation_digests().keys()

    def _annotation_files(self) -> dict[str, str]:
        """Each one's SHA-256 by name."""
        return by_name(self._annotation_digests())

    def _annotation_digests(self) -> dict[Path, str]:
        found = [split.digests for split in self.text.splits.values()]
        found += [source.digests() for source in self.pipeline.sources.values()]
        return {path: digest for digests in found for path, digest in digests.items()}


def prepare(settings: Settings, spread: Spread | None = None) -> Corpus:
    """Build or reopen every stage that `settings` need. `spread` may run heavy annotation elsewhere."""
    sources = create_sources(settings)
    for source in sources.values():
        source.check_installed()
    text = load_text(settings.data)
    scorer = Scorer(settings.data.target, text.tokenised)
    annotator = Annotator(spread=spread)
    # The small splits go first, so that a fault in one shows before hours go on annotating the large one.
    by_size = sorted(text.splits.items(), key=lambda item: len(item[1]))
    annotations = {
        name: {split: source.annotate(rows, annotator) for split, rows in by_size} for name, source in sources.items()
    }
    words = Words(text.key, {name: split.table.select(SIDES) for name, split in text.splits.items()})
    for name, source in sources.items():
        words = words_stage(name, source, text, annotations[name], words)
    tokens = tokens_stage(settings.data, words)
    encoded = {
        name: features_stage(name, source, text, annotations[name], words, tokens) for name, source in sources.items()
    }
    train = tokens.splits["train"]
    pipeline = Pipeline(settings, sources, tokens.subwords, len(train["target"].values) / len(train["source"].values))
    return Corpus(settings, text, scorer, pipeline, words, tokens, encoded)


def count_parameters(corpus: Corpus) -> int:
    """The trainable parameters of the model that `corpus.settings` describe."""
    return corpus.pipeline.model().size()
