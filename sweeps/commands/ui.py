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

from semnmt_core import InputError, SemnmtError
from sweeps.results import read_results
from sweeps.tables import SYNTHETIC
from sweeps.tracking import database

HOST = "127.0.0.1"
"""MLflow has no authentication, so it listens nowhere else."""
_USUAL_PORT = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="SWEEP_DIR", help="a sweep folder, which may be in use")
    parser.add_argument("--port", type=int, help=f"by default {_USUAL_PORT}, or any free port if that is taken")


def run(args: argparse.Namespace) -> None:
    results = read_results(args.folder)
    if (link := results.folder / database.LINK).exists():
        print("This sweep is tracked on a server. Open this:", link.read_text("utf-8"), sep="\n", end="")
        return
    experiment = (results.folder / "mlflow.db").exists() and database.experiment_of(results.folder, results.id)
    if not experiment:
        raise InputError("has no MLflow runs yet; they appear soon after a sweep starts with tracking on", args.folder)
    database.relocate(results.folder)
    port = _free_port(args.port)
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--backend-store-uri", database.URI, "--workers", "1"]
    command += ["--host", HOST, "--port", str(port), "--no-serve-artifacts", "--uvicorn-opts", "--log-level=warning"]
    command += ["--default-artifact-root", database.artifact_root(results.folder)]
    # Without its background jobs, the server starts four times sooner and in a sixth of the memory.
    lean = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    print("Starting MLflow...", flush=True)
    log = results.folder / "mlflow-ui.log"
    with log.open("wb") as file:
        environment = os.environ | database.GUARDS | lean
        server = subprocess.Popen(command, cwd=log.parent, env=environment, stdout=file, stderr=file, process_group=0)
    # Closing the terminal must not leave the server behind.
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        while server.poll() is None and not _answers(port):
            time.sleep(0.2)
        if server.poll() is None:
            print(*[SYNTHETIC] * results.synthetic, "Open this, and press Ctrl-C here to stop:", sep="\n")
            print(database.link(f"http://{HOST}:{port}", experiment), flush=True)
        raise SemnmtError(f"the MLflow server ended with code {server.wait()}; see {log}")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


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
