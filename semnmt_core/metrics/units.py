"""BLEU in another unit than the scorer's, such as morphemes. It is a second figure: systems are not compared on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    tool: str
    """What cuts the text, with its version, for the signature."""
    cut: Callable[[Sequence[str]], list[str]]
    """From surface sentences to their units, with spaces between."""

    def bleu(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[float, str]:
        """The score and its signature."""
        from sacrebleu.metrics import BLEU  # Translating imports this module, and should not wait for sacreBLEU.

        metric = BLEU(tokenize="none", force=True)
        score = metric.corpus_score(self.cut(hypotheses), [self.cut(stream) for stream in references]).score
        return float(score), f"pretok:{self.tool}|{metric.get_signature()}"
