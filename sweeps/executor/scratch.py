"""Ray's temporary folder, which goes away with the driver even if that is killed."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_LONGEST_TEMP_FOLDER = 25
"""Ray puts sockets 65 characters deep in its folder, and a socket's path may have about 105."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder, watched by a small process that clears up when its standard input closes."""
    long = len(tempfile.gettempdir()) > _LONGEST_TEMP_FOLDER
    folder = tempfile.mkdtemp(prefix="semnmt-", dir="/tmp" if long else None)
    with subprocess.Popen([sys.executable, "-P", __file__, folder], stdin=subprocess.PIPE, start_new_session=True):
        yield Path(folder)


def _clear_up(folder: Path) -> None:
    # Ray's other processes die with the driver, but its agents spend a minute trying to report that.
    # They are known from those of any other cluster by the logs that they hold open in this folder.
    for process in psutil.process_iter(["cmdline"]):
        with suppress(psutil.Error):
            words = process.info["cmdline"] or [""]
            # One that is only starting still has its command line.
            ray = words[0].startswith("ray::") or any("/ray/" in word for word in words[:3])
            if ray and any(Path(file.path).is_relative_to(folder) for file in process.open_files()):
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    _clear_up(Path(sys.argv[1]).resolve())
