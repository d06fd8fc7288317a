"""The one path from hypotheses to scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU, CHRF

from semnmt_core.errors import InputError
from semnmt_core.metrics.bleu import sentence_statistics
from semnmt_core.metrics.languages import EXTRAS, STEMMERS, TOKENISERS, base_language
from semnmt_core.metrics.ter import FastTER

METRICS = ("bleu", "chrf", "meteor", "ter")

Streams = Sequence[Sequence[str]]
"""Several versions of one text, each with a line for every sentence."""


@dataclass(frozen=True)
class Scores:
    values: dict[str, float]
    """Each metric's score, in percent. TER passes 100 when the output needs more edits than the reference has words."""
    signatures: dict[str, str]
    """How each was computed. Two scores can be compared only if their signatures agree."""


class Scorer:
    """Scores surface text in one language. `tokenised` adds the BLEU that papers quote for a tokenised corpus."""

    def __init__(self, language: str, tokenised: bool = False) -> None:
        self.language = language
        self.tokenised = tokenised
        self._code = base_language(language)
        self._tokeniser = TOKENISERS.get(self._code, BLEU.TOKENIZER_DEFAULT)
        try:
            self._bleu = BLEU(tokenize=self._tokeniser, force=True)
        except RuntimeError:
            extra = EXTRAS[self._code]
            raise InputError(
                f"scoring {extra.title()} needs its tokeniser; in semnmt's folder, run: pip install -e '.[{extra}]'"
            ) from None
        asian = self._code in ("zh", "ja")
        self._sacrebleu = {
            "bleu": self._bleu,
            # The same as Moses' multi-bleu.perl.
            "tokenised_bleu": BLEU(tokenize="none", smooth_method="none", force=True),
            "chrf": CHRF(),
            "ter": FastTER(normalized=asian, asian_support=asian),
        }

    def __reduce__(self) -> tuple[type, tuple[str, bool]]:
        # MeCab's tagger cannot be pickled.
        return type(self), (self.language, self.tokenised)

    def score(self, hypotheses: Sequence[str], references: Streams, metrics: Sequence[str] | None = None) -> Scores:
        """Score a corpus with `metrics`, or with all of them. `bleu` and `chrf` are the cheap ones."""
        _check(hypotheses, references)
        scores = Scores({}, {})
        for metric in METRICS if metrics is None else metrics:
            if metric not in METRICS:
                raise InputError(f"unknown metric {metric!r}; the metrics are {', '.join(METRICS)}")
            for name in (metric, "tokenised_bleu") if metric == "bleu" and self.tokenised else (metric,):
                scores.values[name], scores.signatures[name] = self._measure(name, hypotheses, references)
        return scores

    def bleu_statistics(self, systems: Streams, references: Streams) -> NDArray[np.int64]:
        """[systems, sentences, 10]: the counts that `corpus_bleu` takes, once summed over sentences."""
        for hypotheses in systems:
            _check(hypotheses, references)
        tokenise = self._bleu.tokenizer
        if self._tokeniser != "13a":
            return sentence_statistics(systems, references, lambda line: tokenise(line.rstrip()).split())
        # None of its rules looks past a space, so each distinct word need be cut only once.
        cut = cache(lambda word: tokenise(word).split())
        return sentence_statistics(systems, references, lambda line: chain.from_iterable(map(cut, line.split())))

    def sentence_scores(self, hypotheses: Sequence[str], references: Streams, metric: str = "chrf") -> list[float]:
        """Each sentence's own `chrf` or `bleu`."""
        _check(hypotheses, references)
        measure = BLEU(tokenize=self._tokeniser, effective_order=True) if metric == "bleu" else self._sacrebleu[metric]
        rows = zip(hypotheses, *references, strict=True)
        return [measure.sentence_score(hypothesis, lines).score for hypothesis, *lines in rows]

    def _measure(self, name: str, hypotheses: Sequence[str], references: Streams) -> tuple[float, str]:
        tokenise = self._bleu.tokenizer
        if name == "meteor":
            # NLTK takes over a second to import.
            from semnmt_core.metrics.meteor import corpus_meteor, meteor_signature

            stemmer = STEMMERS.get(self._code)
            signature = meteor_signature(len(references), tokenise.signature(), stemmer)
            return corpus_meteor(hypotheses, references, tokenise, stemmer), signature
        prefix = ""
        if name == "ter" and self._tokeniser == "char":
            # TER's own tokeniser cuts no script but Chinese and Japanese into characters.
            hypotheses, *references = [[tokenise(line) for line in lines] for lines in (hypotheses, *references)]
            prefix = "pretok:char|"
        metric = self._sacrebleu[name]
        return float(metric.corpus_score(hypotheses, references).score), prefix + str(metric.get_signature())


def _check(hypotheses: Sequence[str], references: Streams) -> None:
    """sacrebleu scores streams of unequal length without complaint, up to the end of the shortest."""
    if not references or any(isinstance(stream, str) for stream in (hypotheses, *references)):
        raise InputError("give a list of hypotheses and a list of references, each reference a list of lines")
    for stream in references:
        if len(stream) != len(hypotheses):
            raise InputError(f"there are {len(hypotheses)} hypotheses but {len(stream)} references")
    if not hypotheses:
        raise InputError("there are no sentences to score")
