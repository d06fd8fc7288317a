"""The replay, on a table made up for it."""

import itertools
import math
import random
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.search_replay.ours import Ours
from benchmarks.search_replay.stock import Random, Tpe
from benchmarks.search_replay.table import read_table
from benchmarks.search_replay.workers import Stretch, cost_to_find


@pytest.fixture
def path(tmp_path):
    """With holes, a row that has no curve, a repeated row, and early perplexities that favour small models."""
    rng, rows, points = random.Random(0), [], []
    grid = [each for each in itertools.product("ab", (1, 2, 4, 8), (64, 128, 256), (1, 2, 3, 4)) if rng.random() < 0.8]
    for number, (kind, layers, width, rate) in enumerate([*grid, grid[0]]):
        bleu = 20 + 2 * (kind == "b") - abs(math.log2(layers) - 2) + width / 128 - abs(rate - 3) + rng.gauss(0, 0.2)
        length = rng.randint(15, 25) * (number != 3)
        rows.append(f"{number},{kind},{layers},{width},{rate},{bleu},{length}\n")
        points += [f"{number},{n},{40 - bleu + layers / 4 / n + rng.random()}\n" for n in range(1, length + 1)]
    (tmp_path / "xx-yy.csv").write_text("config_id,kind,layers,width,lr,dev_bleu,n_checkpoints\n" + "".join(rows))
    (tmp_path / "xx-yy.curves.csv").write_text("config_id,checkpoint,dev_ppl\n" + "".join(points))
    return tmp_path / "xx-yy.csv"


def test_the_planner_beats_random_search_and_tpe(path):
    table = read_table(path, "made up")
    assert (table.left_out, table.columns) == (1, ["kind", "layers", "width", "lr", "repeat"])
    ours, *others = (fmean(cost_to_find(table, how(table, s), 1) for s in range(5)) for how in (Ours, Random, Tpe))
    assert 2 * ours < min(others)


def test_what_other_workers_have_trained_is_charged_too(path):
    table = read_table(path, "made up")
    good, *_, bad = sorted(table.runs, key=lambda run: -run.bleu)

    class Scripted:
        def __init__(self):
            self.left = [Stretch(good, 0, good.length), Stretch(bad, 0, 3), Stretch(good, 0, 2)]

        def next(self):
            return self.left.pop() if self.left else None

        def done(self, stretch):
            pass

    assert [cost_to_find(table, Scripted(), n) for n in (1, 3)] == [(good.length + 5) / table.unit] * 2


@pytest.mark.acceptance
def test_the_script_ends_with_the_ratio(path):
    script = Path(__file__).parents[2] / "benchmarks/search.py"
    command = [sys.executable, script, "--tables", path.parent, "--seeds", "3", "--workers", "2"]
    word, ratio = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split()
    assert word == "ratio" and float(ratio) > 0
