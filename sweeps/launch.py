"""Runs a sweep for a Python program, in a child process.

Ray reads its guards when it is imported, and the caller may have imported it, or may run a second sweep. The child
never imports the caller's script, which therefore needs no `__main__` guard.
"""

import os
import pickle
import signal
import site
import subprocess
import sys
import sysconfig
import tempfile
import threading
from pathlib import Path
from typing import IO, TYPE_CHECKING

from semnmt_core import InputError, SemnmtError
from sweeps.cli import BAD_PATH
from sweeps.spec.reader import Changes, SpecLike, read_spec

if TYPE_CHECKING:
    import pandas as pd


def run_sweep(
    spec: SpecLike,
    *,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Changes = (),
    address: str | None = None,
) -> "pd.DataFrame":
    """Start, resume or extend a sweep as `semnmt run` does, and return `read_trials(out)`.

    `spec` is a path, a packaged spec's name or a dict. `overrides` are what `--set` takes, as a dict. Raises
    `InputError` for bad input and `SemnmtError` if the run fails. On Ctrl-C the sweep stops, and can be resumed.
    """
    parsed = read_spec(spec, overrides, data)
    folder = (Path("runs", parsed.options.name) if out is None else Path(out).expanduser()).absolute()
    with tempfile.TemporaryFile() as error:
        code = _run_child(pickle.dumps((parsed, folder, address)), error.fileno())
        error.seek(0)
        if pickled := error.read():
            raise pickle.loads(pickled)
    if code:
        raise SemnmtError(f"the sweep's process ended with code {code}; the same call resumes the sweep in {folder}")
    from sweeps.frames import read_trials

    return read_trials(folder)


def _run_child(job: bytes, error: int) -> int:
    """The child writes any error to the descriptor `error`. The job may hold a password, so it touches no file."""
    # A notebook shows what is written to sys.stdout, which a child cannot inherit.
    output = None if sys.stdout.isatty() else subprocess.PIPE
    sys.stdout.flush()
    with subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", __name__, str(error)],
        pass_fds=[error],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output and subprocess.STDOUT,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(_own_paths()), "PYTHONIOENCODING": "utf-8"},
        # Otherwise a terminal's Ctrl-C would reach it twice, and the second would cut its cleaning up short.
        start_new_session=True,
    ) as child:
        try:
            assert child.stdin
            child.stdin.write(job)
            child.stdin.flush()
            return _follow(child)
        except BaseException:
            child.terminate()
            _follow(child)
            raise
        finally:
            child.kill()


def _follow(child: "subprocess.Popen[bytes]") -> int:
    for line in child.stdout or ():
        print(line.decode(errors="replace"), end="", flush=True)
    return child.wait()


def _own_paths() -> list[str]:
    """Where this program, but not every run of its interpreter, finds modules: a plug-in may be there."""
    standard = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    paths = (Path(entry).absolute() for entry in sys.path)
    return [str(path) for path in paths if path.exists() and not any(map(path.is_relative_to, standard))]


def _stop_with_parent() -> None:
    """Standard input closes when the parent is gone, however it went."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _child(errors: IO[bytes]) -> None:
    job = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        from sweeps import driver

        driver.run_sweep(*job)
    except KeyboardInterrupt:
        sys.exit(130)
    except SemnmtError as error:
        pickle.dump(error, errors)
    except OSError as error:
        pickle.dump((InputError if isinstance(error, BAD_PATH) else SemnmtError)(str(error)), errors)


if __name__ == "__main__":
    with os.fdopen(int(sys.argv[1]), "wb") as file:
        _child(file)
