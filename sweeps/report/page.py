"""`report.html`: one file, with no script and nothing to fetch."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from sweeps.report import figures
from sweeps.report.chart import Axis
from sweeps.report.examples import changed_sentences
from sweeps.report.provenance import failures_table, provenance_table, trials_table
from sweeps.report.table import Table
from sweeps.verdict.verdict import Verdict
from sweeps.verdict.wording import sentence

COLOURS = ("#969696", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7c3aed", "#8c6d31", "#111827")
"""Grey for the baseline, then Okabe and Ito's colours, which colour-blind readers can tell apart."""

_FIGURES = {
    "curves": figures.learning_curves,
    "settings": figures.setting_charts,
    "costs": figures.cost_and_length_charts,
}


def render_page(verdict: Verdict, tables: Mapping[str, Table]) -> str:
    evidence = verdict.evidence
    results = evidence.results
    environment = Environment(
        loader=PackageLoader("sweeps.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["colour"] = lambda index: COLOURS[index % len(COLOURS)]
    ends = [end for finding in verdict.findings for end in finding.decision.interval or [finding.delta]]
    return environment.get_template("report.html.jinja").render(
        results=results,
        verdict=verdict,
        findings=[(finding, sentence(finding, results)) for finding in verdict.findings],
        scale=Axis.covering([-results.margin, results.margin, *ends], 0, 260),
        tables=tables,
        charts={
            name: {group: charts for group in results.groups if (charts := list(draw(evidence, group)))}
            for name, draw in _FIGURES.items()
        },
        changes=list(changed_sentences(evidence)),
        trials=trials_table(results),
        failures=failures_table(results),
        provenance=provenance_table(results),
    )
