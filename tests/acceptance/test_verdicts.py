"""Whole sweeps whose right answer is known."""

import json

import pytest

from tests.core.toys import write_graph_task
from tests.sweep.sweeping import TINY, finish, launch, write_spec

pytestmark = pytest.mark.acceptance

SHARED = "space: {train.lr: [0.01, 0.02]}\nconfirm: {seeds: 4}\ntracking: {enabled: false}\n"


def outcomes(folder, text):
    write_graph_task(folder / "corpus")
    spec = write_spec(folder, TINY + SHARED + text)
    finish(launch("run", spec, "--out", folder / "out", "--set=train.max_updates=200", "--set=model.width=32"))
    comparisons = json.loads((folder / "out/verdict.json").read_text())["comparisons"]
    return {(each["arm"], each["against"]): each for each in comparisons if each["split"] == "test"}


def test_two_identical_arms_are_not_called_different(tmp_path):
    found = outcomes(tmp_path, "arms: {one: {}, other: {}}")["other", "one"]
    assert not found["significant"] and found["outcome"] in ("equivalent", "inconclusive")
    assert found["interval"][0] <= 0 <= found["interval"][1]


def test_where_the_graph_is_needed_it_wins_and_its_controls_do_not(tmp_path):
    arms = "arms: {baseline: {}, amr: {graph: {source: amr, width: 32, heads: 2}}}\ncontrols: [shuffled, widened]"
    found = {pair: each["outcome"] for pair, each in outcomes(tmp_path, arms).items()}
    assert found["amr", "baseline"] == found["amr", "amr-shuffled"] == found["amr", "amr-widened"] == "better"
    assert found["amr-shuffled", "baseline"] != "better"
