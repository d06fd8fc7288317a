"""The verdict in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sweeps.results import Results
from sweeps.verdict.decision import UNTRAINED_BLEU
from sweeps.verdict.difference import FEWEST_SEEDS, FEWEST_SENTENCES
from sweeps.verdict.evidence import Evidence
from sweeps.verdict.findings import Finding
from sweeps.verdict.systems import dev_bleu

_OBSTACLES = {
    "test_set": "No number of seeds is likely to decide: it needs more test sentences.",
    "untrained": f"Neither reaches {UNTRAINED_BLEU:g} BLEU: train longer before comparing them.",
    "too_few_seeds": f"A test needs {FEWEST_SEEDS} or more seeds of each.",
    "too_few_sentences": f"A test needs {FEWEST_SENTENCES} or more sentences.",
}


def headline(evidence: Evidence, findings: Sequence[Finding]) -> str:
    """The one sentence that a report opens with."""
    results = evidence.results
    main = [finding for finding in findings if not finding.control] or findings
    if len(main) == 1:
        return sentence(main[0], results, brief=True)
    if main:
        outcomes = Counter(finding.decision.outcome for finding in main)
        tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        rivals = " and ".join(dict.fromkeys(finding.comparison.against for finding in main))
        return f"Of {len(main)} comparisons with {rivals}: {tally}."
    scored = [system for system in evidence.systems.values() if system.runs]
    if not scored:
        return f"No verdict{'' if results.finished else ' yet'}: no trial has a score."
    if not results.comparisons:
        reason = "With one arm there is nothing to compare"
    elif not results.seeds:
        reason = "No verdict, since confirm.seeds is 0"
    else:
        reason = f"No verdict{'' if results.finished else ' yet'}, since no two arms have been confirmed"
    # Chosen on dev, like everything else.
    best = max(scored, key=lambda system: (system.confirmed, sum(map(dev_bleu, system.runs)) / len(system.runs)))
    split = evidence.splits[0] if best.confirmed else "dev"
    mean, deviation = best.spread(split, "bleu") or (0.0, None)
    if not best.confirmed:
        return f"{reason}. The best search trial of {best.label} scores {mean:.2f} BLEU on dev."
    spread = "with one seed" if deviation is None else f"(± {deviation:.2f} over {len(best.runs)} seeds)"
    return f"{reason}. {best.label} scores {mean:.2f} BLEU on {split} {spread}."


def sentence(finding: Finding, results: Results, brief: bool = False) -> str:
    """One comparison; without its interval and p-value if `brief`."""
    comparison, decision = finding.comparison, finding.decision
    arm, against = comparison.arm, comparison.against
    where = f"On {finding.split}" + (f" with {results.compare_by} {comparison.group}" if comparison.group else "")
    support = ""
    if not brief and decision.interval and decision.p_value is not None and decision.confidence:
        low, high = decision.interval
        p_value = "p < 0.001" if decision.p_value < 0.001 else f"p = {decision.p_value:.3f}"
        support = f" ({100 * decision.confidence:.4g}% interval {low:+.2f} to {high:+.2f}, {p_value})"
    if decision.significant:
        return f"{where}, {arm} is {decision.outcome} than {against} by {abs(finding.delta):.2f} BLEU{support}."
    measured = f"the difference is {finding.delta:+.2f} BLEU{support}"
    if decision.outcome == "equivalent":
        return f"{where}, {arm} is equivalent to {against} within {results.margin:g} BLEU: {measured}."
    if decision.seeds_needed:
        count = f"about {decision.seeds_needed}" if decision.seeds_needed <= 100 else "over 100"
        advice = f"If that held, {count} seeds an arm would decide."
    else:
        advice = _OBSTACLES[str(decision.obstacle)]
    return f"{where}, {arm} against {against} is inconclusive: {measured}. {advice}"


def caveats(evidence: Evidence, findings: Sequence[Finding]) -> Iterator[str]:
    """What a reader must know before quoting the verdict."""
    results = evidence.results
    if results.synthetic:
        yield "The corpus is synthetic: these scores say nothing about real translation."
    if not results.finished:
        yield "The sweep is unfinished, so everything here may change."
    if findings and evidence.splits == ["dev"]:
        yield "There is no test split. Dev chose the settings and checkpoints, so its scores are optimistic."
    if results.looks > 1:
        yield f"The test sets have been looked at {results.looks} times, and the p-values do not allow for that."
    for system in evidence.systems.values():
        if system.failed:
            yield (
                f"{system.failed} of the {results.seeds} seeds of {system.label} failed. "
                "Leaving failures out can flatter a system."
            )
    systems = evidence.systems.values()
    if short := [one.label for one in systems if one.confirmed and len(one.runs) + one.failed < results.seeds]:
        yield f"Seeds are still missing for {', '.join(short)}."
    if results.seeds and (absent := [system.label for system in systems if not system.confirmed]):
        yield f"There are no confirmation scores for {', '.join(absent)}."
