"""semnmt installed outside the checkout. The new environment borrows this one's libraries, but not its semnmt."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
import zipfile
from pathlib import Path

import pytest

from sweeps import read_trials
from sweeps.spec.packaged import packaged_specs
from tests.acceptance.test_shipped_specs import check_demo_sweep
from tests.docs.pages import ROOT
from tests.docs.reader import CUT_SWEEP, as_arguments

pytestmark = pytest.mark.acceptance

OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--quiet")
WHERE = """
import json, semnmt_core, sweeps
from sweeps.spec.packaged import packaged_specs
print(json.dumps({"core": semnmt_core.__file__, "sweeps": sweeps.__file__, **packaged_specs()}, default=str))
"""


def run(*command, cwd):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "RAY_", "MLFLOW_", "PYTEST_", "GIT_"))}
    clean["SEMNMT_CACHE"] = str(Path(cwd, "cache"))
    done = subprocess.run(command, cwd=cwd, env=clean, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the checkout's files as they stand, so that no build leaves anything in the checkout."""
    clone = tmp_path / "clone"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if name and (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name, follow_symlinks=False)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], [*author, "commit", "--no-verify", "--no-gpg-sign", "-m", "Test"]):
        run("git", *step, cwd=clone)
    return clone


def install(requirement, clone):
    """Returns the programs of a new environment that has `requirement`, and an empty folder. `clone` is then gone."""
    environment, work = clone.with_name("environment"), clone.with_name("work")
    venv.create(environment, symlinks=True)
    work.mkdir()
    (site,) = environment.glob("lib/*/site-packages")
    # Python does not read the .pth files in a folder named this way, and those are what lead to the checkout.
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin/python"
    assert run(python, "-c", "import importlib.util as u; print(u.find_spec('sweeps'))", cwd=work) == "None\n"
    run(python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, requirement, cwd=work)
    shutil.rmtree(clone)
    found = json.loads(run(python, "-c", WHERE, cwd=work))
    assert found.keys() == {"core", "sweeps", *packaged_specs()}
    assert all(Path(path).resolve().is_relative_to(site.resolve()) for path in found.values())
    return environment / "bin", work


def test_from_a_wheel_the_default_sweep_reaches_a_verdict_within_five_minutes(clone, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, clone, cwd=tmp_path)
    (wheel,) = tmp_path.glob("semnmt-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"semnmt_core", "sweeps"}
    sources = run("git", "ls-files", "semnmt_core", "sweeps", cwd=clone).splitlines()
    assert set(sources) - names == {"sweeps/search_spaces"}
    programs, work = install(wheel, clone)
    started = time.monotonic()
    output = run(programs / "python", "-m", "sweeps.run", "amr", cwd=work)
    print(output, f"{time.monotonic() - started:.0f} s")
    check_demo_sweep("amr", work / "runs/amr", output, time.monotonic() - started)


def test_from_a_git_url_a_packaged_spec_completes_and_others_are_found(clone):
    programs, work = install(f"git+{clone.as_uri()}", clone)
    cut = as_arguments(CUT_SWEEP | {"tracking.enabled": False})
    run(programs / "python", "-m", "sweeps.run", "amr", *cut, cwd=work)
    assert list(read_trials(work / "runs/amr").state) == ["complete"] * 4
    assert (work / "runs/amr/report.html").is_file()
    (work / "mine.yaml").write_text("extends: paper/amr\nname: mine")
    assert "Arm song" in run(programs / "semnmt", "run", "mine", "--dry-run", cwd=work)
