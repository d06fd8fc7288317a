"""Imports fairseq once, and forks for each session that the parent opens."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import socket
import sys
import traceback
from multiprocessing.connection import Connection
from multiprocessing.reduction import recvfds
from typing import Any

from sweeps.engines.fairseq.child.rejected import Rejected


def main(descriptor: int, folder: str) -> None:
    control, group = socket.socket(fileno=descriptor), os.getpid()
    if os.fork() == 0:
        control.close()
        _watch(group, folder)
    os.environ.setdefault("LOGLEVEL", "WARNING")
    from sweeps.engines.fairseq.child.trial import Trial

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control.send(b"!")
    while True:
        connection = Connection(recvfds(control, 1)[0])
        if os.fork() == 0:
            try:
                control.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _serve(connection, Trial())
            finally:
                os._exit(0)
        connection.close()


def _watch(group: int, folder: str) -> None:
    """Standard input closes when the parent ends. Ray may kill the server first, so this is a process apart."""
    os.setpgid(0, 0)
    sys.stdin.read()
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _serve(connection: Connection, trial: Any) -> None:
    os.chdir(connection.recv_bytes())
    log = os.open("log", os.O_WRONLY | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    while True:
        method, arguments = json.loads(connection.recv_bytes())
        try:
            reply = ["done", getattr(trial, method)(**arguments)]
        except Rejected as error:
            reply = ["input", str(error)]
        except FloatingPointError as error:
            reply = ["diverged", f"{error}; a lower fairseq.lr may help"]
        except OSError as error:
            reply = ["system", str(error)]
        except Exception as error:
            reply = ["failed", f"in fairseq, {type(error).__name__}: {error}\n\n{traceback.format_exc()}"]
        connection.send_bytes(json.dumps(reply).encode())
