"""`semnmt ui`."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlencode

from semnmt_core import InputError, SemnmtError
from sweeps.results import Results, read_results
from sweeps.tables import METRICS, SYNTHETIC
from sweeps.tracking import database

HOST = "127.0.0.1"
"""MLflow has no authentication, so it listens nowhere else."""
_USUAL_PORT = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="SWEEP_DIR", help="a sweep folder, which may be in use")
    parser.add_argument("--port", type=int, help=f"by default {_USUAL_PORT}, or any free port if that is taken")


def run(args: argparse.Namespace) -> None:
    results = read_results(args.folder)
    experiment = (results.folder / "mlflow.db").exists() and database.experiment_of(results.folder, results.id)
    if not experiment:
        raise InputError("has no MLflow runs yet; they appear soon after a sweep starts with tracking on", args.folder)
    database.relocate(results.folder)
    port = _free_port(args.port)
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--backend-store-uri", database.URI, "--workers", "1"]
    command += ["--host", HOST, "--port", str(port), "--no-serve-artifacts", "--uvicorn-opts", "--log-level=warning"]
    command += ["--default-artifact-root", database.artifact_root(results.folder)]
    # Without its background jobs, the server starts four times sooner and in a sixth of the memory.
    lean = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_LOGGING_LEVEL": "ERROR"}
    print("Starting MLflow...", flush=True)
    server = subprocess.Popen(command, cwd=results.folder, env=os.environ | database.GUARDS | lean, process_group=0)
    # Closing the terminal must not leave the server behind.
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        while server.poll() is None and not _answers(port):
            time.sleep(0.2)
        if server.poll() is None:
            print(*[SYNTHETIC] * results.synthetic, "Open this, and press Ctrl-C here to stop:", sep="\n")
            print(link(results, experiment, port), flush=True)
        raise SemnmtError(f"the MLflow server ended with code {server.wait()}")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def link(results: Results, experiment: str, port: int) -> str:
    """Opens on the trials, best first, with their scores and searched settings as columns."""
    searched = dict.fromkeys(key for arm in results.arms for key in arm.searched)
    columns = [f"metrics.`best_dev_{metric}`" for metric in METRICS]
    columns += [f"params.`{key}`" for key in ("arm", "phase", *searched)]
    view = {
        "workflowType": "machine_learning",
        # Listed with their parent, trials would start folded away under it.
        "searchFilter": "tags.semnmt.trial != ''",
        "orderByKey": f"metrics.`best_dev_{results.objective}`",
        "orderByAsc": str(results.objective == "ter").lower(),
        "selectedColumns": ",".join(columns),
    }
    return f"http://{HOST}:{port}/#/experiments/{experiment}/runs?{urlencode(view, quote_via=quote)}"


def _free_port(wanted: int | None) -> int:
    for port in [_USUAL_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)) as listener:
            return listener.getsockname()[1]
    raise InputError(f"--port {wanted}: cannot listen there; it may be in use")


def _answers(port: int) -> bool:
    with suppress(OSError):
        connection = HTTPConnection(HOST, port, timeout=60)
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
