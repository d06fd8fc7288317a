"""The mirror's own process, so that MLflow's slow start and slow calls never hold up training.

It follows the ledger until its standard input closes, which also happens if the driver is killed.
"""

import os
import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from sweeps.folder import SweepFolder
from sweeps.ledger import Ledger
from sweeps.tracking import database

_SECONDS_BETWEEN_PASSES = 5
_LOG = "mlflow.log"


@contextmanager
def mirroring(folder: Path, ledger: Ledger) -> Iterator[None]:
    """Mirror the sweep while the body runs, and wait at the end for the mirror to catch up."""
    with (folder / _LOG).open("wb") as log:
        # In its own session, it outlasts a Ctrl-C long enough to close the runs.
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, folder],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | database.GUARDS,
            start_new_session=True,
        )
    try:
        yield
    finally:
        if not ledger.trials:
            process.kill()
        process.communicate()
        if process.returncode > 0:
            print(f"semnmt: MLflow is behind, for the reason in {folder / _LOG}; a rerun catches up", file=sys.stderr)
        else:
            (folder / _LOG).unlink(missing_ok=True)


def main(path: Path) -> None:
    from sweeps.tracking.mirror import Mirror

    folder, mirror, running = SweepFolder(path), None, True
    os.chdir(folder.path)
    # The mirror of a killed driver may still be closing its runs.
    with FileLock(folder.path / ".mirror.lock"):
        database.create(folder.path)
        database.relocate(folder.path)
        while running:
            running = not select.select([sys.stdin], [], [], _SECONDS_BETWEEN_PASSES if mirror else 0.5)[0]
            with closing(Ledger(folder.ledger)) as ledger:
                if ledger.trials:
                    mirror = mirror or Mirror(folder.read())
                    mirror.follow(replace(folder.view(ledger, running), splits=mirror.splits))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
