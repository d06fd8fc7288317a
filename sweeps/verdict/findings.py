"""Every comparison that a sweep can make so far, tested as one family."""

from dataclasses import dataclass, replace

from semnmt_core import corpus_bleu
from sweeps.results import Comparison
from sweeps.verdict.bootstrap import SingleRun, paired_bootstrap
from sweeps.verdict.decision import Decision, decide
from sweeps.verdict.difference import FEWEST_SEEDS, FEWEST_SENTENCES, Difference, estimate
from sweeps.verdict.evidence import Evidence


@dataclass(frozen=True)
class Finding:
    """One comparison on one split."""

    comparison: Comparison
    split: str
    control: bool
    """Whether either system is a control."""
    seeds: tuple[int, int]
    delta: float
    single_run: SingleRun
    """On the first seed of each system."""
    decision: Decision
    difference: Difference | None
    """None where there is too little to test."""


def make_findings(evidence: Evidence) -> list[Finding]:
    results = evidence.results
    findings = []
    for split in evidence.splits:
        for comparison, *systems in evidence.pairs():
            arm, against = (evidence.statistics(system, split) for system in systems)
            few_seeds = min(len(arm), len(against)) < FEWEST_SEEDS
            findings.append(
                Finding(
                    comparison,
                    split,
                    evidence.is_control(comparison),
                    seeds=(len(arm), len(against)),
                    delta=float(corpus_bleu(arm.sum(1)).mean() - corpus_bleu(against.sum(1)).mean()),
                    single_run=paired_bootstrap(arm[0], against[0]),
                    decision=Decision("inconclusive", obstacle="too_few_seeds" if few_seeds else "too_few_sentences"),
                    difference=None if few_seeds or arm.shape[1] < FEWEST_SENTENCES else estimate(arm, against),
                )
            )
    differences = [finding.difference for finding in findings if finding.difference]
    decisions = iter(decide(differences, results.alpha, results.margin, family_size(evidence)))
    findings = [replace(found, decision=next(decisions)) if found.difference else found for found in findings]
    return sorted(findings, key=lambda finding: finding.control)


def family_size(evidence: Evidence) -> int:
    """The number of comparisons that the p-values are corrected for."""
    return len(evidence.results.comparisons) * len(evidence.splits)
