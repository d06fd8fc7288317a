"""Prepares every corpus that a sweep can need before it trains, and keeps what the report shows of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import semnmt_core as core
from sweeps.results import Split
from sweeps.spec import Spec

if TYPE_CHECKING:
    from semnmt_core import Corpus

Spread = Callable[..., Iterator[Any]]


@dataclass
class Corpora:
    examples: dict[str, "Corpus"] = field(default_factory=dict)
    """Each arm's corpus under the plainest settings that have the most knowledge sources on."""
    fingerprints: list[dict[str, Any]] = field(default_factory=list)
    """For each corpus: its `arm`, the searched `values` that give it, and its `fingerprint`."""
    downloads: dict[tuple[str, str], str] = field(default_factory=dict)
    """The folder of each setting's value that is the name of a download."""
    _files: set[str] = field(default_factory=set)
    _prefixes: set[str] = field(default_factory=set)

    def note_reads(self, corpus: "Corpus") -> None:
        self._files |= set(map(str, corpus.files()))
        self._prefixes |= {part.files.prefix for split in corpus.text.splits.values() for part in split.parts}
        for name, source in corpus.pipeline.sources.items():
            for key, folder in source.downloads().items():
                self.downloads[f"{name}.{key}", getattr(source.own, key)] = str(folder)

    def files(self) -> frozenset[str]:
        """The files that a trial may read. It may join one arm's training corpus with another's kind of annotation."""
        ends = {file.removeprefix(own) for file in self._files for own in self._prefixes if file.startswith(own)}
        return frozenset(
            self._files | {own + end for own in self._prefixes for end in ends if Path(own + end).is_file()}
        )

    def facts(self) -> dict[str, Any]:
        first = next(iter(self.examples.values()))
        return {
            "target": first.settings.data.target,
            "tokenised": first.text.tokenised,
            "synthetic": first.text.synthetic,
            "corpora": {arm: corpus.summary() for arm, corpus in self.examples.items()},
            "fingerprints": self.fingerprints,
        }

    def splits(self) -> dict[str, Split]:
        splits = {}
        for name, (sources, references) in _scored_text(next(iter(self.examples.values()))).items():
            annotations = {
                arm: [corpus.describe(name, row) for row in range(len(sources))]
                for arm, corpus in self.examples.items()
            }
            splits[name] = Split(sources, references, annotations)
        return splits


def prepare_corpora(spec: Spec, spread: Spread | None) -> Corpora:
    """Raises `InputError` for bad data, and for trials that would not be scored on the same sentences."""
    corpora, scored = Corpora(), None
    for arm, settings in spec.corpora():
        corpus = core.prepare(settings, spread)
        corpora.note_reads(corpus)
        if len(settings.knowledge()) > len(corpora.examples.setdefault(arm, corpus).settings.knowledge()):
            corpora.examples[arm] = corpus
        values = {key: value for key, value in settings.flat().items() if key in spec.spaces[arm].dimensions}
        corpora.fingerprints.append({"arm": arm, "values": values, "fingerprint": corpus.fingerprint()})
        exam = settings.data.target, _scored_text(corpus)
        if exam != (scored := scored or exam):
            raise core.InputError(
                f"arm {arm}{f' with {values}' if values else ''} has other dev or test sentences than arm "
                f"{spec.baseline}, so their scores could not be compared"
            )
    return corpora


def _scored_text(corpus: "Corpus") -> dict[str, tuple[list[str], list[list[str]]]]:
    names = sorted(corpus.text.splits.keys() - {"train"})
    return {name: (corpus.text.splits[name].sources(), corpus.text.splits[name].references()) for name in names}
