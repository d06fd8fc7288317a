"""Specs, and ways to run them, that the sweep tests share."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from semnmt_core import InputError
from sweeps.executor.recorder import Recorder
from sweeps.executor.worker import run_job
from sweeps.ledger import Ledger
from sweeps.planner.planner import Planner
from sweeps.results import read_results
from sweeps.spec import read_spec
from sweeps.store import FolderStore

_PR_SET_CHILD_SUBREAPER = 36
TRAINING = r"^ray::.*\.train"
"""The command line of a worker that is in the middle of a job."""
TINY = """
data: {dir: corpus, source: en, target: vi, vocab_size: 320}
model: {width: 16, layers: 1, ffn: 32, heads: 2}
train: {max_updates: 12, batch_tokens: 128, validations: 3, precision: float32}
decode: {beam: 2, length_slack: 0.1}
"""
TWO_ARMS = """
space:
  train.lr: {low: 1e-2, high: 5e-2, log: true}
arms:
  baseline: {}
  amr: {graph: {source: amr, width: 16, heads: 2}}
"""


def write_spec(folder, text, name="spec.yaml"):
    (folder / name).write_text(text)
    return folder / name


def spec_of(folder, text, *sets):
    return read_spec(write_spec(folder, text), sets)


def train_here(spec, folder, ledger=None):
    """The whole of a sweep's training in this process, without Ray."""
    from semnmt_core import count_parameters, prepare

    ledger, store = ledger or Ledger(), FolderStore(folder)
    planner, recorder = Planner(spec, ledger, lambda s: count_parameters(prepare(s))), Recorder(spec, ledger, store)
    while job := planner.next_job():
        for event in run_job(job, store, "cpu"):
            recorder.record(job.trial, event)
    return ledger


def launch(*arguments, under=(), program=("-m", "sweeps.cli"), **environment):
    """Start a command as a user would: with none of the variables that silence Ray, or MLflow under pytest."""
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("RAY_", "MLFLOW_", "PYTEST_", "CI", "GITHUB_"))}
    return subprocess.Popen(
        [*under, sys.executable, *program, *map(str, arguments)],
        env=clean | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def finish(process, code=0):
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    assert process.returncode == code, output
    return output


def wait_for(process, folder, condition):
    """Return the sweep's results once they meet `condition`."""
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if condition(results := read_results(Path(folder))):
                return results
        except InputError:
            pass
        time.sleep(0.03)
    process.kill()
    raise AssertionError(f"the sweep never got there:\n{process.communicate()[0]}")


def stop(process, send, code):
    """Stop a driver by `send`, and return its output and those of its descendants that outlive it."""
    strangers = set(psutil.Process().children())
    family = set(psutil.Process(process.pid).children(recursive=True))
    # A process that starts after that list is made is then handed to this one when its parent dies.
    _adopt_orphans(True)
    try:
        send()
        output = finish(process, code)
        family |= set(psutil.Process().children()) - strangers
    finally:
        _adopt_orphans(False)

    def alive(member):
        try:
            return member.is_running() and member.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(alive, family)) and time.monotonic() < deadline:
        time.sleep(0.2)
    orphans = [member.cmdline() for member in family if alive(member)]
    for member in family:
        with suppress(ChildProcessError):
            os.waitpid(member.pid, os.WNOHANG)
    return output, orphans


def _adopt_orphans(on):
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(on), 0, 0, 0)


def descendants(process, pattern):
    """Those whose command line matches `pattern`."""
    found = []
    for member in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [member] if re.search(pattern, " ".join(member.cmdline())) else []
    return found


def mlflow_runs(folder):
    """An MLflow client, the sweep's parent run, and its other runs."""
    from sweeps.tracking.database import GUARDS

    os.environ.update(GUARDS)
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    (parent,) = [run for run in runs if "semnmt.trial" not in run.data.tags]
    return client, parent, [run for run in runs if run is not parent]
