"""A new user's way in: installing, following the pages that run sweeps, and a sweep from a script."""

import os
import signal
import sys
import time
import zipfile

import pytest

from semnmt_core import load
from sweeps import read_trials, read_verdict
from tests.acceptance.installing import OFFLINE, install, make_clone, run
from tests.acceptance.test_shipped_specs import check_demo_sweep
from tests.core.toys import write_graph_task
from tests.docs.pages import PAGES, ROOT
from tests.docs.reader import CUT_SWEEP, Reader, as_arguments, runs_sweeps
from tests.docs.stock import stock
from tests.sweep.sweeping import TINY, launch, stop, wait_for, write_spec

pytestmark = pytest.mark.acceptance

SCRIPT = """
import ray
from sweeps import run_sweep

changes = {"tracking.enabled": False, "confirm.seeds": 0, "train.max_updates": 120, "train.validations": 20}
try:
    run_sweep("spec.yaml", out="out", overrides=changes)
except KeyboardInterrupt:
    print("the caller was interrupted", flush=True)
print("states:", *run_sweep("spec.yaml", out="out", overrides=changes).state)
"""


@pytest.mark.timed
def test_from_a_wheel_the_default_sweep_reaches_a_verdict_within_five_minutes(tmp_path):
    clone = make_clone(tmp_path)
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, clone, cwd=tmp_path)
    (wheel,) = tmp_path.glob("semnmt-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"semnmt_core", "sweeps"}
    walked = (step for top in ("semnmt_core", "sweeps") for step in os.walk(clone / top, followlinks=True))
    assert {os.path.relpath(f"{folder}/{file}", clone) for folder, _, files in walked for file in files} <= names
    programs, work = install(wheel, clone)
    started = time.monotonic()
    output = run(programs / "python", "-m", "sweeps.run", "amr", cwd=work, SEMNMT_CACHE=str(tmp_path / "cache"))
    seconds = time.monotonic() - started
    print(f"{output}\namr: {seconds:.0f} s")
    check_demo_sweep("amr", work / "runs/amr", output, seconds)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """The programs of an installation, and the folder in which it has run the default sweep, cut down."""
    clone = make_clone(tmp_path_factory.mktemp("git"))
    programs, work = install(f"git+{clone.as_uri()}", clone)
    run(programs / "python", "-m", "sweeps.run", "amr", *as_arguments(CUT_SWEEP), cwd=work)
    return programs, work


def test_from_a_git_url_the_default_sweep_completes_and_other_specs_are_found(from_git):
    programs, work = from_git
    assert list(read_trials(work / "runs/amr").state) == ["complete"] * 4
    assert (work / "runs/amr/report.html").is_file() and not (work / "runs/amr/mlflow.log").exists()
    (work / "mine.yaml").write_text("extends: paper/amr\nname: mine")
    assert "Arm song" in run(programs / "semnmt", "run", "mine", "--dry-run", cwd=work)


def check_plugins(folder):
    trials = read_trials(folder / "runs/endings")
    assert set(trials.arm) == {"baseline", "endings", "endings-shuffled"} and set(trials.state) == {"complete"}
    assert trials.groupby("arm").parameters.max().is_monotonic_increasing and trials.parameters.nunique() == 2
    assert "semnmt-endings" not in sys.modules["endings"].__file__


def check_tutorial(folder):
    assert len((folder / "dev.out").read_text("utf-8").splitlines()) == 1014
    assert len(load(folder / "runs/positions/best").translate(["A dog runs."])) == 1
    assert list(read_verdict(folder / "runs/positions").arm) == ["lstm"]


@pytest.mark.parametrize("page", [*filter(runs_sweeps, PAGES)], ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_can_be_followed(page, from_git, request, tmp_path):
    print(*Reader(request, running=True).follow(page, stock(tmp_path, from_git[1] / "runs/amr")), sep="\n")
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
