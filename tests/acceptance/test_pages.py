"""The pages that run sweeps, followed with budgets cut down; and sweeps from Python."""

import os
import signal
import sys

import pytest

from semnmt_core import load
from sweeps import read_trials, read_verdict
from tests.core.toys import write_graph_task
from tests.docs.pages import PAGES, ROOT
from tests.docs.reader import CUT_SWEEP, Reader, as_arguments, runs_sweeps
from tests.docs.stock import stock
from tests.sweep.sweeping import TINY, finish, launch, stop, wait_for, write_spec

pytestmark = pytest.mark.acceptance

SCRIPT = """
import ray
from sweeps import run_sweep

changes = {"tracking.enabled": False, "confirm.seeds": 0, "train.max_updates": 300, "train.validations": 100}
try:
    run_sweep("spec.yaml", out="out", overrides=changes)
except KeyboardInterrupt:
    print("the caller was interrupted", flush=True)
print("states:", *run_sweep("spec.yaml", out="out", overrides=changes).state)
"""


@pytest.fixture(scope="module")
def default_sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default") / "amr"
    finish(launch("run", "amr", "--out", folder, *as_arguments(CUT_SWEEP)))
    return folder


def check_plugins(folder):
    trials = read_trials(folder / "runs/endings")
    assert set(trials.arm) == {"baseline", "endings", "endings-shuffled"} and set(trials.state) == {"complete"}
    assert trials.groupby("arm").parameters.max().is_monotonic_increasing and trials.parameters.nunique() == 2
    assert "semnmt-endings" not in sys.modules["endings"].__file__


def check_tutorial(folder):
    assert len((folder / "dev.out").read_text("utf-8").splitlines()) == 1014
    assert len(load(folder / "runs/positions/best").translate(["A dog runs."])) == 1
    assert list(read_verdict(folder / "runs/positions").arm) == ["lstm"]


@pytest.mark.parametrize("page", filter(runs_sweeps, PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_can_be_followed(page, default_sweep, request, tmp_path):
    print(*Reader(request, running=True).follow(page, stock(tmp_path, default_sweep)), sep="\n")
    if check := {"plugins": check_plugins, "tutorial": check_tutorial}.get(page.stem):
        check(tmp_path)


def test_a_script_that_has_imported_ray_is_interrupted_and_then_resumes_its_sweep(tmp_path, monkeypatch):
    write_graph_task(tmp_path / "corpus")
    write_spec(tmp_path, TINY)
    (tmp_path / "script.py").write_text(SCRIPT)
    monkeypatch.chdir(tmp_path)
    script = launch(program=("script.py",))
    wait_for(script, tmp_path / "out", lambda results: any(trial.evaluations for trial in results.trials))
    output, survivors = stop(script, lambda: os.killpg(script.pid, signal.SIGINT), 0)
    before, _, after = output.partition("the caller was interrupted")
    assert "Sweep spec" in before and "Report:" not in before and "states: complete" in after and not survivors
