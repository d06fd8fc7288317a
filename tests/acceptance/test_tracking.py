"""One sweep against infra/tracking's server on PostgreSQL, which is down at launch, midway and at the end."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests

from sweeps.cli import main
from sweeps.cloud.files import INFRA
from sweeps.results import read_results
from sweeps.tracking.credentials import PASSWORD, USER
from sweeps.tracking.database import GUARDS
from tests.core.toys import write_graph_task
from tests.sweep.sweeping import TINY, finish, launch, wait_for, write_spec

pytestmark = pytest.mark.acceptance

SECRET = "c0rrect@horse-battery"
LOGIN = {USER: "admin", PASSWORD: SECRET}
SPEC = f"""{TINY}
graph: {{source: amr, width: 16, heads: 2}}
space: {{train.lr: [0.01, 0.02, 0.03]}}
confirm: {{seeds: 0}}
resources: {{workers: 1, gpus: 0}}
"""
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := condition():
                return found
        time.sleep(0.3)
    raise AssertionError("it never happened")


@contextmanager
def serving(command, health, **environment):
    with tempfile.TemporaryFile() as log:
        environment = os.environ | GUARDS | {"PATH": PATH} | environment
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, process_group=0, cwd="/")
        try:
            until(lambda: server.poll() is not None or requests.get(health, timeout=5).ok)
            log.seek(0)
            assert server.poll() is None, log.read().decode()
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


@contextmanager
def postgres():
    """Yields the variables by which a client finds it."""
    places = [Path(__file__).parents[2] / ".servers/bin", *Path("/usr/lib/postgresql").glob("*/bin")]
    if not (initdb := shutil.which("initdb", path=os.pathsep.join([*map(str, places), PATH]))):
        pytest.skip("needs PostgreSQL; `make servers` installs it")
    # It refuses to run as root.
    user, port = "nobody" if os.geteuid() == 0 else None, str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run(
            [initdb, "-D", folder, "-U", "mlflow", "-A", "trust", "-E", "UTF8", "--no-sync"], check=True, **run
        )
        control = [Path(initdb).resolve().with_name("pg_ctl"), "-D", folder]
        subprocess.run([*control, "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start"], check=True, **run)
        try:
            yield {"PGHOST": "127.0.0.1", "PGPORT": port, "PGUSER": "mlflow", "PGDATABASE": "postgres"}
        finally:
            subprocess.run([*control, "-m", "immediate", "stop"], **run)


def all_runs(uri):
    """The parent run, and the others in order."""

    def post(path, **body):
        return requests.post(f"{uri}/api/2.0/mlflow/{path}", json=body, auth=("admin", SECRET), timeout=30).json()

    experiments = [each["experiment_id"] for each in post("experiments/search", max_results=9)["experiments"]]
    runs = post("runs/search", experiment_ids=experiments).get("runs", [])
    for run in runs:
        run["tags"] = {tag["key"]: tag["value"] for tag in run["data"]["tags"]}
    return sorted(runs, key=lambda run: int(run["tags"].get("semnmt.trial", 0)))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    root, port = tmp_path_factory.mktemp("tracking"), free_port()
    write_graph_task(root / "corpus")
    seen = SimpleNamespace(root=root, out=root / "out", uri=f"http://127.0.0.1:{port}")
    run = ["run", write_spec(root, SPEC), "--out", seen.out]
    with_login = ["--set", f"tracking.uri=http://admin:{SECRET.replace('@', '%40')}@127.0.0.1:{port}"]
    command = ["bash", INFRA / "tracking/serve.sh", root / "artifacts", f"--port={port}", "--workers=1"]
    keys = {"MLFLOW_AUTH_ADMIN_PASSWORD": SECRET, "MLFLOW_FLASK_SERVER_SECRET_KEY": "any"}
    with postgres() as database:
        seen.never_up = finish(launch(*run, *with_login, "--set=search.trials=1"))
        with serving(command, f"{seen.uri}/health", **database, **keys) as server:
            # Stopped, it accepts connections and answers none, and carries out stale requests when it goes on.
            driver = launch(*run, *with_login, "--set=search.trials=3")
            try:
                until(lambda: len(all_runs(seen.uri)) >= 2)
                os.killpg(server.pid, signal.SIGSTOP)
                wait_for(driver, seen.out, lambda results: len(results.trials) > 1)
                family = [psutil.Process(driver.pid), *psutil.Process(driver.pid).children(recursive=True)]
                seen.commands = [member.as_dict(["cmdline"])["cmdline"] for member in family if member.is_running()]
                wait_for(driver, seen.out, lambda results: results.finished)
                start = time.monotonic()
            finally:
                seen.hung = finish(driver)
            seen.wait = time.monotonic() - start
            os.killpg(server.pid, signal.SIGCONT)
            saved = ["run", seen.out / "spec.yaml", "--out", seen.out]
            seen.refused = finish(launch(*saved, **LOGIN | {PASSWORD: f"not-{SECRET}"}))
            seen.caught_up = finish(launch(*saved, **LOGIN))
            seen.runs = all_runs(seen.uri)
            yield seen


def test_a_server_that_is_down_neither_fails_nor_holds_up_the_sweep(seen):
    assert "Connection refused" in seen.never_up and "run the same command again" in seen.never_up
    assert "timed out" in seen.hung and seen.wait < 45
    assert f"set {USER} and {PASSWORD}" in seen.refused
    assert "Traceback" not in seen.never_up + seen.hung + seen.refused


def test_the_mirror_catches_up_with_one_run_for_each_trial(seen, capsys):
    (parent, *runs), results = seen.runs, read_results(seen.out)
    assert parent["info"]["status"] == "FINISHED" and len(runs) == 3
    for trial, run in zip(results.trials, runs, strict=True):
        assert run["tags"]["mlflow.parentRunId"] == parent["info"]["run_id"]
        assert run["info"]["status"] == "FINISHED"
        query = {"run_id": run["info"]["run_id"], "metric_key": "dev_loss"}
        curve = requests.get(f"{seen.uri}/api/2.0/mlflow/metrics/get-history", query, auth=("admin", SECRET)).json()
        assert [point["step"] for point in curve.get("metrics", [])] == [point.updates for point in trial.evaluations]
    assert "behind" not in seen.caught_up and not (seen.out / "mlflow.db").exists()
    assert main(["ui", str(seen.out)]) == 0
    assert (link := capsys.readouterr().out.split()[-1]).startswith(f"{seen.uri}/#/") and link in seen.caught_up


def test_the_password_is_nowhere(seen):
    files = [path for name in ("out", "artifacts") for path in (seen.root / name).rglob("*") if path.is_file()]
    texts = [seen.never_up, seen.hung, seen.refused, seen.caught_up, json.dumps([seen.runs, seen.commands])]
    assert any("raylet" in str(command) for command in seen.commands)
    assert not [text for text in texts if "horse" in text]
    assert not [path for path in files if b"horse-battery" in path.read_bytes()]


def test_the_logged_model_is_served(seen):
    uri, port, results = seen.caught_up.split("MLflow model: ")[1].strip(), free_port(), read_results(seen.out)
    assert uri == seen.runs[0]["tags"]["semnmt.model"]
    graphs = (seen.root / "corpus/dev.amr").read_text().strip().split("\n\n")
    command = ["mlflow", "models", "serve", "-m", uri, "--env-manager", "local", "--port", str(port)]
    with serving(command, f"http://127.0.0.1:{port}/ping", MLFLOW_TRACKING_URI=seen.uri, **LOGIN):
        request, address = {"inputs": results.splits["dev"].sources}, f"http://127.0.0.1:{port}/invocations"
        answer = requests.post(address, json=request | {"params": {"amr": graphs}}).json()
        refusal = requests.post(address, json=request)
    assert answer == {"predictions": results.trials[results.best - 1].hypotheses("dev")}
    assert refusal.status_code == 400 and "params.amr" in refusal.text
