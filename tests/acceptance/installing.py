"""semnmt installed outside the checkout. The new environment borrows this one's libraries, but not its semnmt."""

import json
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

from sweeps.spec.packaged import packaged_specs
from tests.docs.pages import ROOT

OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--quiet")
WHERE = """
import json, semnmt_core, sweeps
from sweeps.spec.packaged import packaged_specs
print(json.dumps({"core": semnmt_core.__file__, "sweeps": sweeps.__file__, **packaged_specs()}, default=str))
"""


def run(*command, cwd, **variables):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "RAY_", "MLFLOW_", "PYTEST_", "GIT_"))}
    done = subprocess.run(
        command, cwd=cwd, env=clean | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def make_clone(folder):
    """A repository of the checkout's files as they stand, so that no build leaves anything in the checkout."""
    clone = folder / "clone"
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
