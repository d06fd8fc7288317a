"""What `semnmt cluster` runs on the head: `python -m sweeps.cloud.head ACTION [ARGUMENT...]`.

~/semnmt/address       where Ray listens, and code-digest: which code is installed
~/semnmt/jobs/NAME/    the spec and files as submitted, the log, and the driver's process
~/semnmt/runs/NAME/    the sweep folder
~/semnmt/outbox/       copies to be pulled
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from semnmt_core import InputError, SemnmtError
from sweeps.cloud import snapshot
from sweeps.cloud.launcher import INDEX, OUTBOX, ROOT
from sweeps.cloud.submission import FILES, REQUEST, SPEC
from sweeps.results import read_results
from sweeps.store import write_whole

_SECONDS_WATCHED = 30
"""How long `submit` waits for training to begin, so that most refusals reach the user."""
_SECONDS_TO_STOP = 120
_LOG_LINES = 15


class Job:
    def __init__(self, name: str) -> None:
        self.name = name
        self.folder, self.out = _root() / "jobs" / name, _root() / "runs" / name
        self.log, self.inputs, self.record = self.folder / "log", self.folder / "inputs", self.folder / "process"

    def driver(self) -> psutil.Process | None:
        """Its process, if that still runs. The start time tells it from a later one with the same id."""
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            number, started = json.loads(self.record.read_bytes())
            process = psutil.Process(number)
            if abs(process.create_time() - started) < 5 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def start(self, environment: dict[str, str]) -> "subprocess.Popen[bytes]":
        """In a session of its own and with no terminal, it outlives the connection. Ray finds its token in ~/.ray."""
        command = [sys.executable, "-P", "-u", "-m", "sweeps.cli", "run", str(self.inputs / SPEC)]
        command += ["--out", str(self.out), "--address", (_root() / "address").read_text().strip()]
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=os.environ | environment | {"RAY_AUTH_MODE": "token"},
                start_new_session=True,
            )
        self.record.write_text(json.dumps([process.pid, psutil.Process(process.pid).create_time()]))
        return process

    def training(self) -> bool:
        with suppress(InputError):
            return any(trial.state == "running" for trial in read_results(self.out).trials)
        return False

    def show_log(self, start: int = 0) -> None:
        with suppress(FileNotFoundError):
            lines = self.log.read_bytes()[start:].decode(errors="replace").splitlines()
            print(*lines[-_LOG_LINES:], sep="\n", flush=True)


def submit(archive: str) -> None:
    path = _root() / archive
    try:
        with tarfile.open(path) as tar:
            request = json.load(tar.extractfile(REQUEST))  # type: ignore[arg-type]
            job = Job(request["name"])
            if request["code"] != (_root() / "code-digest").read_text().strip():
                raise SemnmtError(
                    "your semnmt has changed since this cluster was set up; run `semnmt cluster up` again"
                )
            if job.driver():
                raise SemnmtError(f"{job.name} is still running; to change it, `semnmt cluster stop` it first")
            shutil.rmtree(job.inputs, ignore_errors=True)
            tar.extractall(job.inputs, [entry for entry in tar if entry.name != REQUEST], filter="data")
    finally:
        path.unlink(missing_ok=True)
    earlier = job.log.stat().st_size if job.log.exists() else 0
    process, deadline = job.start(request["environment"]), time.monotonic() + _SECONDS_WATCHED
    while process.poll() is None and time.monotonic() < deadline and not job.training():
        time.sleep(0.5)
    job.show_log(earlier)
    if process.poll():
        raise SemnmtError(f"{job.name} ended with code {process.returncode}")


def status(*names: str) -> None:
    jobs = _jobs(names)
    for job in jobs:
        print(f"\n== {job.name}: {'running' if job.driver() else 'not running'}; the end of {job.log}")
        job.show_log()
    if not jobs:
        print("No sweep has been submitted.")


def stop(*names: str) -> None:
    """As Ctrl-C does, so that the sweep can be resumed."""
    for job in _jobs(names):
        if driver := job.driver():
            with suppress(psutil.NoSuchProcess):
                driver.terminate()
                deadline = time.monotonic() + _SECONDS_TO_STOP
                while job.driver() and time.monotonic() < deadline:
                    time.sleep(0.2)
                driver.kill()
            print(f"Stopped {job.name}.", flush=True)


def copy(*names: str) -> None:
    """Copies are numbered, since rsync may hand a remote path to a shell."""
    outbox = _root() / OUTBOX
    shutil.rmtree(outbox, ignore_errors=True)
    outbox.mkdir()
    jobs = [job for job in _jobs(names) if (job.out / "ledger.db").exists()]
    taken = [snapshot.take(job.out, outbox / str(number)) for number, job in enumerate(jobs)]
    for number, job in enumerate(jobs):
        with suppress(FileNotFoundError):
            shutil.copyfile(job.log, outbox / str(number) / "cluster.log")
        _name_own_files(outbox / str(number), f"{job.inputs}/{FILES}")
    (outbox / INDEX).write_text(json.dumps([asdict(each) for each in taken]))


def _name_own_files(copied: Path, sent_to: str) -> None:
    """Give a copy the paths that its files have on the user's machine, so that it works once the cluster is gone."""
    for name, prefix in {"spec.yaml": sent_to, "best/model.json": json.dumps(sent_to)[1:-1]}.items():
        if (path := copied / name).exists():
            write_whole(path, path.read_bytes().replace(prefix.encode(), b""))


def _jobs(names: tuple[str, ...]) -> list[Job]:
    """Those named, or all, with any sweep that was started in ~/semnmt/runs by hand."""
    known = sorted({path.name for kind in ("jobs", "runs") for path in (_root() / kind).glob("*")})
    for name in set(names) - set(known):
        raise InputError(f"this cluster has no sweep {name}; it has {', '.join(known) or 'none'}")
    return [Job(name) for name in dict.fromkeys(names or known)]


def _root() -> Path:
    return Path.home() / ROOT


_ACTIONS: dict[str, Callable[..., None]] = {"submit": submit, "status": status, "stop": stop, "copy": copy}

if __name__ == "__main__":
    try:
        _ACTIONS[sys.argv[1]](*sys.argv[2:])
    except (SemnmtError, OSError) as error:
        sys.exit(f"semnmt: {error}")
