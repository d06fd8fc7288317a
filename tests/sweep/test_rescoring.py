import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu

from semnmt_core import InputError
from sweeps import read_trials, read_verdict, rescore
from sweeps.cli import main
from sweeps.results import read_results

METRICS = """
from neighbour import FACTOR

def lines(hypotheses, references):
    return FACTOR * len(hypotheses)

def broken(hypotheses, references):
    return 1 / 0
"""


@pytest.fixture
def sweep(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/sweep-1.zip", tmp_path / "sweep")
    return tmp_path / "sweep"


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    (tmp_path / "own_metrics.py").write_text(METRICS)
    (tmp_path / "neighbour.py").write_text("FACTOR = 2")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own_metrics", None)


def chrf(hypotheses, references):
    score = sacrebleu.corpus_chrf(hypotheses, [references]).score
    references.clear()
    return score


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_metric_gives_what_the_sweep_recorded_and_changes_nothing(sweep):
    before, recorded = contents(sweep), read_trials(sweep).set_index("trial")
    trials, arms = rescore(sweep, chrf)
    assert contents(sweep) == before
    assert list(trials.columns) == ["trial", "arm", "phase", "seed", "state", "split", "chrf"] and len(trials) == 10
    assert list(trials.chrf) == pytest.approx([recorded.at[r.trial, f"{r.split}_chrf"] for r in trials.itertuples()])
    seeds = recorded[recorded.phase == "confirm"].groupby("arm").test_chrf
    tested = arms[arms.split == "test"]
    assert (list(tested.arm), list(tested.trials)) == (["baseline", "positions"], [2, 2])
    assert [*tested.chrf, *tested.chrf_sd] == pytest.approx([*seeds.mean(), *seeds.std()])


def test_a_metric_may_ask_for_more_and_give_several_scores(sweep):
    def sizes(hypotheses, references, sources, all_references):
        return {"source": len(sources[0]), "streams": len(all_references)}

    first = rescore(str(sweep), sizes, lambda hypotheses, references: 1).trials.iloc[0]
    source = read_results(sweep).splits["dev"].sources[0]
    assert (first.source, first.streams, first.score) == (len(source), 1, 1)


@pytest.mark.parametrize("place", ["own_metrics", "own_metrics.py"])
def test_the_command_takes_a_module_or_a_file(sweep, own_code, place, capsys):
    assert main(["rescore", str(sweep), "--metric", f"{place}:lines", "--json"]) == 0
    shown = capsys.readouterr()
    arms = json.loads(shown.out)["arms"]
    assert arms[0]["lines"] == 2 * len(read_results(sweep).splits["dev"].sources) and "lines_sd" in shown.err


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("own_metrics.py", "should be MODULE:FUNCTION"),
        ("absent.py:lines", "absent.py: there is no such file"),
        ("absent:lines", "No module named 'absent'"),
        ("own_metrics.py:line", "own_metrics.py: has no function line"),
        ("own_metrics.py:FACTOR", "is not a function"),
        ("own_metrics.py:broken", r"dev translations of trial 1: ZeroDivisionError.*own_metrics.py:8"),
        (lambda hypotheses: 1, "takes 1 positional argument"),
        (lambda hypotheses, references: None, "should return a number"),
        (lambda hypotheses, references: "1", "should return a number"),
        (lambda hypotheses, references: {"seed": 1}, "seed, which is a column already"),
    ],
)
def test_a_bad_metric_is_explained(sweep, own_code, metric, message):
    with pytest.raises(InputError, match=message):
        rescore(sweep, metric)


def test_translations_that_were_cut_short_are_refused(sweep):
    (sweep / "trials/0003/test.txt").write_text("one\n")
    with pytest.raises(InputError, match="test translations of trial 3 have 1 lines"):
        rescore(sweep, chrf)


def test_a_finished_sweep_is_read_as_tables(sweep):
    trials, verdict = read_trials(sweep), read_verdict(sweep)
    assert list(trials.state) == ["complete"] * 6 and pd.api.types.is_float_dtype(trials.test_bleu)
    means = trials.groupby("arm").test_bleu.mean()
    assert list(verdict.delta_bleu) == pytest.approx([means["positions"] - means["baseline"]])
    with pytest.raises(InputError, match="not a sweep folder"):
        read_trials(sweep / "best")
