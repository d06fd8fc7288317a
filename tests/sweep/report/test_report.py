import csv
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from sweeps.report import report_on
from sweeps.report.chart import Axis
from sweeps.report.search import importance
from sweeps.results import Arm
from tests.sweep.report.staged import staged

ARMS = {"baseline": 0.3, "amr": 0.1}
HOSTILE = r"=1+1 <script>alert(1)</script> & 5% $x_1$ | \end{table} {{7*7}} [a](b)"


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def report(results):
    verdict = report_on(results)
    written = (results.folder / "verdict.json").read_text(encoding="utf-8")
    return verdict, json.loads(written, parse_constant=pytest.fail), Page(results.folder)


def rows(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def with_confirmed(results, arm, change):
    return replace(results, confirmed={**results.confirmed, (arm, None): change(results.confirmed[arm, None])})


def test_a_finished_sweep_opens_with_its_verdict_and_misses_nothing(tmp_path):
    results = replace(staged(tmp_path, ARMS), synthetic=True)
    verdict, written, page = report(results)
    (found,) = written["comparisons"]
    bleu = {arm: [run.scores["test"]["bleu"] for run in results.confirmed[arm, None]] for arm in ARMS}
    assert found["delta_bleu"] == pytest.approx((sum(bleu["amr"]) - sum(bleu["baseline"])) / 3)
    assert (found["arm"], found["against"], found["split"], found["outcome"]) == ("amr", "baseline", "test", "better")
    assert found["significant"] and 0 < found["interval"][0] < found["delta_bleu"] < found["interval"][1]
    assert found["single_run"]["delta_bleu"] == pytest.approx(bleu["amr"][0] - bleu["baseline"][0])
    assert verdict.sentences[0].startswith("On test, amr is better than baseline by")
    assert page.text.index(verdict.headline) < page.text.index("Results")
    assert "Missing" not in page.text and page.tags.count("figure") == 9
    for expected in ("synthetic", "ab" * 32, "cd" * 32, "tok:13a", "3.11.0", "0.975", "(g / w"):
        assert expected in page.text
    assert not page.attributes & {"src", "href"}
    assert float(rows(tmp_path, "results")[1]["BLEU mean"]) == pytest.approx(sum(bleu["amr"]) / 3)
    assert "synthetic" in (tmp_path / "tables" / "results.tex").read_text(encoding="utf-8")


def test_every_group_and_test_split_is_one_family(tmp_path):
    results = staged(tmp_path, ARMS, splits=("dev", "test1", "test2"), groups=("lstm", "transformer"), search=1)
    verdict, written, _ = report(results)
    assert verdict.sentences[0] == "Of 4 comparisons with baseline: 4 better."
    assert len({(found["group"], found["split"]) for found in written["comparisons"]}) == 4
    first = min(written["comparisons"], key=lambda found: found["uncorrected_p_value"])
    assert first["p_value"] == pytest.approx(4 * first["uncorrected_p_value"])


def test_identical_arms_are_not_called_different(tmp_path):
    results = staged(tmp_path, ARMS, search=0)
    twins = [replace(run, number=run.number + 100) for run in results.confirmed["baseline", None]]
    _, written, _ = report(with_confirmed(results, "amr", lambda runs: twins))
    (found,) = written["comparisons"]
    assert (found["delta_bleu"], found["p_value"], found["significant"]) == (0, 1, False)
    assert found["single_run"]["p_value"] == 1


@pytest.mark.parametrize(
    ("shape", "obstacle"), [({"seeds": 1}, "too_few_seeds"), ({"sentences": 1}, "too_few_sentences")]
)
def test_too_little_evidence_gives_no_p_value(tmp_path, shape, obstacle):
    _, written, _ = report(staged(tmp_path, ARMS, search=1, **shape))
    (found,) = written["comparisons"]
    assert (found["p_value"], found["interval"], found["significant"]) == (None, None, False)
    assert (found["outcome"], found["obstacle"]) == ("inconclusive", obstacle)


def test_failed_seeds_repeated_looks_and_a_missing_test_split_are_stated(tmp_path):
    results = replace(staged(tmp_path, ARMS, splits=("dev",), search=1), looks=2)
    results = with_confirmed(results, "amr", lambda runs: [*runs[:2], replace(runs[2], state="failed", scores={})])
    verdict, written, page = report(results)
    assert (written["comparisons"][0]["split"], written["comparisons"][0]["seeds"]) == ("dev", [2, 3])
    for caveat in ("1 of the 3 seeds of amr failed", "no test split", "looked at 2 times"):
        assert caveat in " ".join(verdict.sentences) and caveat in page.text


def test_an_unfinished_sweep_marks_what_is_missing(tmp_path):
    results = replace(staged(tmp_path, ARMS), finished=False)
    results = with_confirmed(results, "amr", lambda runs: [replace(run, state="running", scores={}) for run in runs])
    verdict, written, page = report(results)
    assert written["comparisons"] == [] and written["missing"][0]["arm"] == "amr"
    assert verdict.sentences[0].startswith("No verdict yet")
    assert "no confirmation scores for amr" in page.text
    assert [(row["Scored on"], bool(row["BLEU mean"])) for row in rows(tmp_path, "results")] == [
        ("test", True),
        ("dev, search only", False),
    ]


@pytest.mark.parametrize(
    ("arms", "shape", "opening"),
    [
        (ARMS, {"seeds": 0, "search": 0}, "No verdict: no trial has a score."),
        (ARMS, {"seeds": 0, "search": 1}, "No verdict, since confirm.seeds is 0. The best search trial of amr"),
        ({"only": 0.2}, {"search": 1}, "With one arm there is nothing to compare. only scores"),
    ],
)
def test_a_sweep_with_nothing_to_compare_says_why(tmp_path, arms, shape, opening):
    verdict, written, page = report(staged(tmp_path, arms, **shape))
    assert verdict.sentences[0].startswith(opening)
    assert written["comparisons"] == [] and "Missing" in page.text


def test_a_diverged_trial_leaves_no_nan_in_the_charts(tmp_path):
    results = staged(tmp_path, ARMS, seeds=0, search=1)
    first, second = results.trials
    points = [replace(point, metrics={"dev_loss_per_char": float("nan")}) for point in first.evaluations]
    failed = replace(first, state="failed", scores={}, evaluations=points, error="Traceback\nDivergedError: loss")
    _, _, page = report(replace(results, trials=[failed, second]))
    assert not re.search(r"\bnan\b", (tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "DivergedError: loss" in page.text


def test_users_text_stays_text_in_every_format(tmp_path):
    results = staged(tmp_path, {"baseline": 0.3, HOSTILE: 0.1}, search=1, suffix=" <img src=x> & 9%")
    arms = [*results.arms, Arm("<i>control", control="shuffled", control_of=HOSTILE)]
    _, _, page = report(replace(results, name="<script>", arms=arms))
    assert not {"script", "img"} & set(page.tags)
    assert HOSTILE in page.text and "<img src=x> & 9%" in page.text and "<i>control" in page.text
    assert rows(tmp_path, "comparisons")[0]["Arm"] == "'" + HOSTILE
    latex, markdown = ((tmp_path / "tables" / f"results.{kind}").read_text(encoding="utf-8") for kind in ("tex", "md"))
    assert r"\& 5\% \$x\_1\$ \textbar{} \textbackslash{}end\{table\}" in latex and "<" not in latex
    assert r"&lt;script&gt;alert(1)&lt;/script&gt; &amp; 5% \$x\_1\$ \| \\end{table} {{7\*7}} \[a\](b)" in markdown


def test_a_loss_stays_a_number_in_csv(tmp_path):
    report(staged(tmp_path, {"baseline": 0.1, "amr": 0.3}, search=0))
    (row,) = rows(tmp_path, "comparisons")
    assert float(row["Interval low"]) < float(row["BLEU gain"]) < 0 and row["Outcome"] == "worse"


def test_importance_finds_the_setting_that_decides_the_score(tmp_path):
    report(staged(tmp_path, {"only": 0.1}, seeds=0, search=12))
    found = [(row["Setting"], float(row["Importance"])) for row in rows(tmp_path, "importance")]
    assert found[0][0] == "graph.aggregator" and found[0][1] > 0.8 and found[1][1] < 0.2
    assert importance(["a", "b", "c", "d"], [1, 2, 3, 4]) is None


@pytest.mark.parametrize(
    ("values", "log"), [([0.0], False), ([41.2, 41.3], False), ([1, 2, 8], True), ([1e-12, 1e-2], True), ([150], False)]
)
def test_an_axis_holds_its_values_and_has_distinct_ticks(values, log):
    axis = Axis.covering(values, 0, 100, log)
    assert all(0 < axis(value) < 100 for value in values)
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 8
