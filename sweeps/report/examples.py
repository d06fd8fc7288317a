"""The sentences that an arm changed most, for better and for worse."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semnmt_core import corpus_bleu
from sweeps.verdict.evidence import Evidence
from sweeps.verdict.systems import System

SHOWN = 4
SHORTLIST = 25


@dataclass(frozen=True)
class Example:
    row: int
    change: float
    """In sentence chrF, averaged over seeds."""
    source: str
    reference: str
    against: str
    arm: str
    annotations: Mapping[str, str]


@dataclass(frozen=True)
class Changes:
    arm: System
    against: System
    split: str
    gains: Sequence[Example]
    losses: Sequence[Example]


def changed_sentences(evidence: Evidence) -> Iterator[Changes]:
    """For each comparison without a control, on the first split compared."""
    name = evidence.splits[0]
    for comparison, arm, against in evidence.pairs():
        if evidence.is_control(comparison):
            continue
        split = evidence.results.splits[name]
        # chrF suits single sentences better, but costs too much for all of them; BLEU's counts are at hand.
        order = np.argsort(_rough_scores(evidence, arm, name) - _rough_scores(evidence, against, name), kind="stable")
        rows = sorted({*order[:SHORTLIST].tolist(), *order[-SHORTLIST:].tolist()})
        after, before = (_typical_outputs(evidence, system, name, rows) for system in (arm, against))
        annotations = split.annotations.get(arm.arm)
        examples = [
            Example(
                row,
                change=after[row][0] - before[row][0],
                source=split.sources[row],
                reference=split.references[0][row],
                against=before[row][1],
                arm=after[row][1],
                annotations=annotations[row] if annotations else {},
            )
            for row in rows
            if after[row][1] != before[row][1]
        ]
        examples.sort(key=lambda example: -abs(example.change))
        gains = [example for example in examples if example.change > 0][:SHOWN]
        losses = [example for example in examples if example.change < 0][:SHOWN]
        yield Changes(arm, against, name, gains, losses)


def _rough_scores(evidence: Evidence, system: System, split: str) -> NDArray[np.float64]:
    """[sentences]: BLEU with one added to every count, so that a short sentence has a score."""
    return corpus_bleu(evidence.statistics(system, split) + 1).mean(0)


def _typical_outputs(evidence: Evidence, system: System, split: str, rows: list[int]) -> dict[int, tuple[float, str]]:
    """By row: the mean chrF over seeds, and the output that is nearest to it."""
    references = [[stream[row] for row in rows] for stream in evidence.results.splits[split].references]
    outputs = [[lines[row] for row in rows] for lines in (run.hypotheses(split) for run in system.runs)]
    scores = np.array([evidence.scorer.sentence_scores(lines, references) for lines in outputs])
    means = scores.mean(0)
    nearest = np.abs(scores - means).argmin(0)
    return {row: (float(means[place]), outputs[nearest[place]][place]) for place, row in enumerate(rows)}
