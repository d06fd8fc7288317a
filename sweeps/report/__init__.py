"""A sweep's result as files: `verdict.json`, `report.html` and `tables/`."""

import json
from pathlib import Path

from sweeps.report.page import render_page
from sweeps.report.search import importance_table, settings_table, variants_table
from sweeps.report.tables import comparisons_table, coverage_table, results_table, winners_table
from sweeps.results import Results, read_results
from sweeps.store import write_whole
from sweeps.verdict.evidence import Evidence
from sweeps.verdict.verdict import Verdict


def write_report(folder: Path) -> Verdict:
    """Judge the sweep in `folder` as it stands, finished or not, and write the result there."""
    return report_on(read_results(folder))


def report_on(results: Results) -> Verdict:
    """Write the report of `results` into their folder."""
    evidence = Evidence(results)
    verdict = Verdict(evidence)
    tables = {
        "results": results_table(evidence),
        "comparisons": comparisons_table(verdict),
        "winners": winners_table(evidence),
        "settings": settings_table(results),
        "variants": variants_table(results),
        "importance": importance_table(results),
        "coverage": coverage_table(results),
    }
    files = {
        "verdict.json": json.dumps(verdict.as_json(), indent=2, ensure_ascii=False, allow_nan=False) + "\n",
        "report.html": render_page(verdict, tables),
    }
    for name, table in tables.items():
        formats = {"tex": table.latex(), "md": table.markdown(), "csv": table.csv()}
        files |= {f"tables/{name}.{suffix}": text for suffix, text in formats.items()}
    for name, text in files.items():
        write_whole(results.folder / name, text.encode())
    return verdict
