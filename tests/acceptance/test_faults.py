"""The paths through real Ray and MLflow that the quick sweep test does not take."""

import json
import os
import re
import signal
import sqlite3
from contextlib import closing
from urllib.request import urlopen

import psutil
import pytest

from sweeps.results import read_results
from tests.core.toys import write_graph_task
from tests.sweep.sweeping import TINY, finish, launch, mlflow_runs, stop, wait_for, write_spec

pytestmark = pytest.mark.acceptance

HEAD = """
import os, time
from sweeps.executor.start import ray_session
with ray_session(gpus=1):
    import ray
    print(ray.get_runtime_context().gcs_address, os.environ["RAY_AUTH_TOKEN"], flush=True)
    time.sleep(900)
"""
SPREAD = """
import os, pathlib, sys
from semnmt_core import InputError
from sweeps.executor.cluster import Cluster
from sweeps.spec.options import ResourceOptions
from sweeps.store import FolderStore

def annotate(chunk):
    if chunk == "bad":
        raise InputError("no such parser")
    return chunk, os.environ["CUDA_VISIBLE_DEVICES"]

with Cluster(ResourceOptions(gpus=0.5), FolderStore(pathlib.Path(sys.argv[1])), sys.argv[2]) as cluster:
    assert list(cluster.spread(annotate, range(9))) == [(chunk, "0") for chunk in range(9)]
    try:
        list(cluster.spread(annotate, ["bad"]))
    except InputError as error:
        print("refused:", error)
"""


@pytest.fixture
def spec(tmp_path):
    write_graph_task(tmp_path / "corpus")
    text = TINY.replace("max_updates: 12", "max_updates: 150") + "space: {train.lr: [0.01, 0.02]}\nconfirm: {seeds: 0}"
    return write_spec(tmp_path, text)


@pytest.fixture
def cluster():
    """The address of a cluster with one declared GPU, and the environment that opens it."""
    head = launch(program=("-c", HEAD))
    try:
        address, token = next(line for line in head.stdout if line.startswith("127.0.0.1:")).split()
        yield address, {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
    finally:
        head.kill()
        head.communicate()


def test_a_sweep_survives_a_killed_worker_and_sigterm_and_opens_in_the_ui(spec, tmp_path):
    out = tmp_path / "out"
    driver = launch("run", spec, "--out", out, "--set=resources.workers=1")
    wait_for(driver, out, lambda results: any(trial.updates for trial in results.trials))
    family = psutil.Process(driver.pid).children(recursive=True)
    (worker,) = [process for process in family if re.match(r"ray::.*\.train", " ".join(process.cmdline()))]
    worker.kill()
    wait_for(driver, out, lambda results: any(trial.updates for trial in results.trials[1:]))
    output, orphans = stop(driver, driver.terminate, 130)
    assert orphans == [] and "Traceback" not in output

    finish(launch("run", spec, "--out", out))
    assert [(t.state, len(t.evaluations)) for t in read_results(out).trials] == [("complete", 3)] * 2
    with closing(sqlite3.connect(out / "ledger.db")) as ledger:
        outcomes = [outcome for (outcome,) in ledger.execute("SELECT outcome FROM jobs")]
    assert outcomes == ["lost", "complete", "interrupted", "complete"]
    assert [run.info.status for run in mlflow_runs(out)[2]] == ["FINISHED"] * 2

    ui = launch("ui", out, "--port", 0)
    link = next(line for line in ui.stdout if line.startswith("http://127.0.0.1:"))
    server, experiment = link.split("/#")[0], link.split("/experiments/")[1].split("/")[0]
    try:
        with urlopen(f"{server}/api/2.0/mlflow/experiments/get?experiment_id={experiment}") as answer:
            assert json.load(answer)["experiment"]["name"] == "spec"
    finally:
        assert stop(ui, lambda: os.killpg(ui.pid, signal.SIGINT), 130)[1] == []


def test_an_existing_cluster_runs_trials_and_annotation_on_shares_of_its_gpu(spec, tmp_path, cluster):
    address, environment = cluster
    command = ["run", spec, "--out", tmp_path / "out", "--address", address, "--set=tracking.enabled=false"]
    assert "nodes have" in finish(launch(*command, "--set=resources.cpus=4096", **environment), 2)
    assert "0.5 GPU" in finish(launch(*command, "--set=resources.gpus=0.5", **environment))
    assert [trial.state for trial in read_results(tmp_path / "out").trials] == ["complete"] * 2
    assert "refused: no such parser" in finish(launch(tmp_path, address, program=("-c", SPREAD), **environment))


def test_a_cluster_that_cannot_see_the_sweep_folder_is_refused(spec, tmp_path, cluster):
    address, environment = cluster
    (private := tmp_path / "private").mkdir()
    hidden = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', private]
    if launch(under=hidden, program=("-c", "")).wait():
        pytest.skip("needs a mount namespace")
    driver = launch("run", spec, "--out", private / "out", "--address", address, under=hidden, **environment)
    assert "cannot see the sweep folder" in finish(driver, 2)
