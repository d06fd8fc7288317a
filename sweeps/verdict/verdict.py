"""A sweep's verdict, for the terminal and as `verdict.json`."""

from dataclasses import asdict
from typing import Any

from sweeps.verdict.evidence import Evidence
from sweeps.verdict.findings import Finding, family_size, make_findings
from sweeps.verdict.systems import System
from sweeps.verdict.wording import caveats, headline, sentence

FORMAT = 1


class Verdict:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.findings = make_findings(evidence)
        self.headline = headline(evidence, self.findings)
        self.caveats = list(caveats(evidence, self.findings))

    @property
    def sentences(self) -> list[str]:
        """The headline, each comparison, then the caveats. They hold users' text, so print them without markup."""
        results = self.evidence.results
        repeated = self.findings and self.headline == sentence(self.findings[0], results, brief=True)
        each = [sentence(finding, results) for finding in self.findings]
        return [*([] if repeated else [self.headline]), *each, *self.caveats]

    def as_json(self) -> dict[str, Any]:
        results = self.evidence.results
        made = [finding.comparison for finding in self.findings]
        return {
            "format": FORMAT,
            "name": results.name,
            "verdict": self.headline,
            "caveats": self.caveats,
            "finished": results.finished,
            "synthetic": results.synthetic,
            "looks": results.looks,
            "alpha": results.alpha,
            "margin": results.margin,
            "corrected_for": family_size(self.evidence),
            "compare_by": results.compare_by,
            "comparisons": [self._comparison(finding) for finding in self.findings],
            "missing": [asdict(comparison) for comparison in results.comparisons if comparison not in made],
            "systems": [_system(system) for system in self.evidence.systems.values() if system.runs],
        }

    def _comparison(self, finding: Finding) -> dict[str, Any]:
        decision, difference = finding.decision, finding.difference
        return {
            **asdict(finding.comparison),
            "split": finding.split,
            "delta_bleu": finding.delta,
            "interval": decision.interval and list(decision.interval),
            "confidence": decision.confidence,
            "p_value": decision.p_value,
            "significant": decision.significant,
            "outcome": decision.outcome,
            "obstacle": decision.obstacle,
            "seeds_needed": decision.seeds_needed,
            "seeds": list(finding.seeds),
            "uncorrected_p_value": difference and difference.p_value,
            "seed_error": difference and difference.seed_variance**0.5,
            "test_set_error": difference and difference.test_variance**0.5,
            "single_run": finding.single_run._asdict(),
            "sentence": sentence(finding, self.evidence.results),
        }


def _system(system: System) -> dict[str, Any]:
    first = system.runs[0]

    def summary(split: str, metric: str) -> dict[str, Any]:
        mean, deviation = system.spread(split, metric) or (None, None)
        return {"mean": mean, "deviation": deviation, "runs": system.scores(split, metric)}

    return {
        "arm": system.arm,
        "group": system.group,
        "confirmed": system.confirmed,
        "trials": [run.number for run in system.runs],
        "failed": system.failed,
        "values": dict(first.values),
        "parameters": first.parameters,
        "scores": {split: {name: summary(split, name) for name in names} for split, names in first.scores.items()},
        "signatures": {split: dict(signatures) for split, signatures in first.signatures.items()},
    }
