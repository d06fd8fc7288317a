"""The tables of the verdict: scores, comparisons, winners and coverage."""

from collections.abc import Mapping, Sequence
from typing import Any

from sweeps.report.table import Column, Table
from sweeps.results import Results
from sweeps.tables import LABELS, metrics_of
from sweeps.verdict.evidence import Evidence
from sweeps.verdict.findings import family_size
from sweeps.verdict.verdict import Verdict

SCORE = "{:.2f}".format
COUNT = "{:,}".format
SIGNED = "{:+.2f}".format


def table(results: Results, caption: str, columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> Table:
    """A table whose rows start with their group, a column that is left out when there is no `compare_by`."""
    start = 0 if results.compare_by else 1
    columns = [Column(str(results.compare_by)), *columns][start:]
    return Table(_labelled(caption, results), columns, [row[start:] for row in rows])


def results_table(evidence: Evidence) -> Table:
    results = evidence.results
    metrics = metrics_of(results)
    confirmed = any(system.confirmed for system in evidence.systems.values())
    splits = evidence.splits if confirmed else ["dev"]
    beside = splits != ["dev"]
    titles = ["dev BLEU"] * beside + [LABELS[metric] for metric in metrics]
    columns = [Column("Arm"), Column("Scored on"), Column("Seeds", COUNT), Column("Parameters", COUNT)]
    columns += [Column(title, _spread, ("mean", "deviation")) for title in titles]
    rows = []
    for split in splits:
        for system in evidence.systems.values():
            origin = split if system.confirmed else "dev, search only" if system.runs else "no score"
            seeds = len(system.runs) if system.confirmed else None
            parameters = system.runs[0].parameters if system.runs else None
            scores = [system.spread("dev", "bleu")] * beside + [system.spread(split, metric) for metric in metrics]
            rows.append([system.group, system.arm, origin, seeds, parameters, *scores])
    caption = "Mean ± standard deviation over fresh seeds, with beam search. Lower TER is better."
    if any(system.runs and not system.confirmed for system in evidence.systems.values()):
        caption += " A search-only score is the best of several single runs, and so is optimistic."
    return table(results, caption, columns, rows)


def comparisons_table(verdict: Verdict) -> Table:
    results = verdict.evidence.results
    columns = [Column("Arm"), Column("Against"), Column("Split"), Column("BLEU gain", SIGNED)]
    columns += [Column("Interval", "{:+.2f} to {:+.2f}".format, ("low", "high")), Column("Level", "{:.1%}".format)]
    columns += [Column("p", _p_value), Column("Outcome"), Column("Seeds needed", COUNT)]
    columns += [Column("One-run gain", SIGNED), Column("One-run p", _p_value)]
    rows = []
    for finding in verdict.findings:
        pair, decision = finding.comparison, finding.decision
        test = decision.interval, decision.confidence, decision.p_value, decision.outcome, decision.seeds_needed
        rows.append([pair.group, pair.arm, pair.against, finding.split, finding.delta, *test, *finding.single_run])
    family = family_size(verdict.evidence)
    caption = (
        "The interval and p allow for both seeds and test sentences"
        + (f", with Holm's correction for {family} comparisons" if family > 1 else "")
        + f". Equivalent means within {results.margin:g} BLEU. The last two columns are the usual paired bootstrap on"
        " the first seed of each arm, which ignores seeds and is not corrected."
    )
    return table(results, caption, columns, rows)


def winners_table(evidence: Evidence) -> Table:
    rows = [
        [system.group, system.arm, ", ".join(str(run.number) for run in system.runs), describe(system.runs[0].values)]
        for system in evidence.systems.values()
        if system.runs
    ]
    columns = [Column("Arm"), Column("Trials"), Column("Searched settings")]
    return table(evidence.results, "The configuration behind each row of the results.", columns, rows)


def coverage_table(results: Results) -> Table:
    """A row for each measure of each knowledge source, and a column for each split."""
    measured: dict[tuple[str, str, str], dict[str, float]] = {}
    for arm, corpus in results.corpora.items():
        for source, splits in corpus.get("coverage", {}).items():
            for split, measures in splits.items():
                for measure, value in measures.items():
                    measured.setdefault((arm, source, measure.replace("_", " ")), {})[split] = value
    names = list(dict.fromkeys(split for values in measured.values() for split in values))
    columns = [Column("Arm"), Column("Source"), Column("Measure"), *(Column(split, _amount) for split in names)]
    rows = [[*key, *map(values.get, names)] for key, values in measured.items()]
    return Table(_labelled("How much of the corpus each knowledge source annotates.", results), columns, rows)


def describe(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value_text(value)}" for key, value in values.items()) or "none"


def value_text(value: Any) -> str:
    """A setting's value as a spec would give it."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _labelled(caption: str, results: Results) -> str:
    """A table is pasted elsewhere without the report's caveats."""
    return (
        caption + " The corpus is synthetic." * results.synthetic + " The sweep is unfinished." * (not results.finished)
    )


def _spread(mean: float, deviation: float | None) -> str:
    return SCORE(mean) if deviation is None else f"{mean:.2f} ± {deviation:.2f}"


def _p_value(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
