"""The mirror's own process: `python -m sweeps.tracking.follower FOLDER [SERVER]`.

It follows the ledger until its standard input closes, which also happens if the driver is killed. Each line that it
prints is a JSON object for the driver, with a `notice` for the user or with `links`.
"""

import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from sweeps.folder import SweepFolder
from sweeps.ledger import Ledger
from sweeps.results import Results, Split
from sweeps.store import write_whole
from sweeps.tracking import credentials, database, model
from sweeps.tracking.mirror import Mirror

_STDOUT = 1
_SECONDS_BETWEEN_PASSES = 5
_GRACE_SECONDS = 5
"""For how long after the sweep's end a failed pass is tried again."""


class Follower:
    def __init__(self, folder: SweepFolder, server: str | None) -> None:
        self.folder, self.server = folder, server
        self.mirror: Mirror | None = None
        self.splits: Mapping[str, Split] = {}
        self.problem: str | None = None
        self.ended, self.deadline = threading.Event(), float("inf")

    def run(self) -> int:
        """Returns the exit code."""
        threading.Thread(target=self._await_end, daemon=True).start()
        self._leave_link()
        if not self.server:
            database.create(self.folder.path)
            database.relocate(self.folder.path)
        while not self.ended.wait(_SECONDS_BETWEEN_PASSES if self.splits else 0.5):
            behind = self.problem
            self._try(lambda: self._pass(running=True))
            if bool(behind) != bool(self.problem) and not self.ended.is_set():
                failing = f"{self.problem}. Training goes on, and MLflow will catch up"
                tell(notice=failing if self.problem else "MLflow has caught up")
        described = self._try(self._describe_best)
        # Reading the runs anew shows what a server did with requests that were given up.
        self.mirror = None if self.server else self.mirror
        while not self._try(lambda: self._pass(running=False)) and time.monotonic() < self.deadline:
            time.sleep(1)
        if self.problem:
            tell(notice=f"{self.problem}. Nothing is lost: run the same command again to catch up")
            return database.BEHIND
        if self.mirror:
            tell(links={"runs": self._link(), "model": self.mirror.model})
        return 0 if described else 1

    def _await_end(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self.deadline = time.monotonic() + _GRACE_SECONDS
        self.ended.set()

    def _pass(self, running: bool) -> None:
        if results := self._results(running):
            if not self.mirror:
                self.mirror = Mirror(results, self.server)
                self._leave_link()
            self.mirror.follow(results)

    def _describe_best(self) -> None:
        results = self._results(running=False)
        if results and (best := model.exported(results)):
            model.describe(self.folder.path / model.NAME, best)

    def _link(self) -> str | None:
        return database.link(self.server, self.mirror.experiment) if self.server and self.mirror else self.server

    def _leave_link(self) -> None:
        if self.server:
            write_whole(self.folder.path / database.LINK, f"{self._link()}\n".encode())
        else:
            (self.folder.path / database.LINK).unlink(missing_ok=True)

    def _try(self, step: Callable[[], None]) -> bool:
        try:
            step()
            self.problem = None
        except Exception as error:  # MLflow passes on those of requests, SQLAlchemy and each artifact store.
            problem = f"MLflow{f' at {self.server}' if self.server else ''} is behind: {_reason(error)}"
            if problem != self.problem:
                print(credentials.hidden(traceback.format_exc()), file=sys.stderr, flush=True)
            self.mirror, self.problem = None, problem
        return not self.problem

    def _results(self, running: bool) -> Results | None:
        with closing(Ledger(self.folder.ledger)) as ledger:
            if not ledger.trials:
                return None
            self.splits = self.splits or self.folder.read().splits
            return replace(self.folder.view(ledger, running), splits=self.splits)


def _reason(error: BaseException) -> str:
    if getattr(error, "error_code", None) in ("UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED", "PERMISSION_DENIED"):
        return f"it refuses this login; set {credentials.USER} and {credentials.PASSWORD}, or {credentials.TOKEN}"
    while cause := error.__cause__ or error.__context__:
        error = cause
    return " ".join(credentials.hidden(str(error)).split())[:200]


def tell(**message: Any) -> None:
    with suppress(BrokenPipeError):
        os.write(_STDOUT, f"{json.dumps(message)}\n".encode())


def main(path: str, server: str | None = None) -> int:
    folder = SweepFolder(Path(path))
    os.chdir(folder.path)
    # The mirror of a killed driver may still be closing its runs.
    with FileLock(folder.path / ".mirror.lock"):
        return Follower(folder, server).run()


if __name__ == "__main__":
    # What libraries print goes to the log.
    sys.stdout = sys.stderr
    sys.exit(main(*sys.argv[1:]))
