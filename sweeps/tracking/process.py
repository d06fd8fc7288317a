"""Runs the mirror in a process of its own, so that MLflow's slow start and slow calls never hold up training."""

import json
import os
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sweeps.ledger import Ledger
from sweeps.progress import new_console
from sweeps.tracking import database
from sweeps.tracking.options import TrackingOptions

_LOG = "mlflow.log"
_TIMEOUT = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}
# MLflow would retry for minutes, and a repeated request can create a run twice. The mirror retries whole passes.
_FIXED = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}


@contextmanager
def mirroring(folder: Path, ledger: Ledger, options: TrackingOptions) -> Iterator[None]:
    """Mirror the sweep while the body runs, wait at the end for the mirror to catch up, and say where it is."""
    with (folder / _LOG).open("wb") as log:
        # In its own session, it outlasts a Ctrl-C long enough to close the runs.
        process = subprocess.Popen(
            [sys.executable, "-m", "sweeps.tracking.follower", str(folder), *filter(None, [options.server])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=_TIMEOUT | dict(os.environ) | database.GUARDS | _FIXED | options.credentials,
            start_new_session=True,
        )
    assert process.stdin and process.stdout
    links: dict[str, str] = {}
    listener = threading.Thread(target=_listen, args=(process.stdout, links), daemon=True)
    listener.start()
    try:
        yield
    finally:
        if not ledger.trials:
            process.kill()
        process.stdin.close()
        process.wait()
        listener.join()
        process.stdout.close()
        if process.returncode <= 0:
            (folder / _LOG).unlink(missing_ok=True)
        elif process.returncode != database.BEHIND:
            print(f"semnmt: MLflow is behind, for the reason in {folder / _LOG}; a rerun catches up", file=sys.stderr)
    if links:
        runs = links["runs"] if options.server else f"semnmt ui {shlex.quote(str(folder))}"
        # A path loads with no tracking store, and goes with the folder when that is moved.
        model = links["model"] if options.server else folder / "best"
        lines = [f"Open MLflow: {runs}", *[f"MLflow model: {model}"] * bool(links["model"])]
        new_console().print(*lines, sep="\n", soft_wrap=True)


def _listen(lines: Iterable[bytes], links: dict[str, str]) -> None:
    for message in map(json.loads, lines):
        links |= message.get("links", {})
        if "notice" in message:
            print(f"semnmt: {message['notice']}", file=sys.stderr, flush=True)
