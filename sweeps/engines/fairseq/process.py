"""fairseq's interpreter, as a child of this process.

Importing fairseq takes seconds, so a server does it once and forks for each session. No session sees another's
plug-ins or global state. When this process ends, however it ends, they are killed and their files are deleted.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import sendfds
from pathlib import Path
from typing import Any

import sweeps
from semnmt_core import DivergedError, InputError, SemnmtError
from sweeps.engines.engine import ProcessDiedError

VARIABLE = "SEMNMT_FAIRSEQ_PYTHON"
_ROOT = Path(sweeps.__file__).parent.parent
_HOW = f"Run `make fairseq`, or name an interpreter that has fairseq in fairseq.python or {VARIABLE}"
# Our root may be a site-packages for another version of Python, so it is on the path for one import only.
_START = (
    "import sys; sys.path[0] = sys.argv[1]; import sweeps; del sys.path[0]; "
    "from sweeps.engines.fairseq.child.server import main; main(int(sys.argv[2]), sys.argv[3])"
)
_ERRORS: dict[str, type[Exception]] = {"input": InputError, "diverged": DivergedError, "system": OSError}
_LOG_TAIL = 2000


def interpreter(named: str | None = None) -> str:
    """The absolute path of the interpreter that the spec, the environment or else the checkout offers."""
    path = Path(named or os.environ.get(VARIABLE) or _ROOT / ".fairseq" / "bin" / "python").expanduser().absolute()
    if not path.is_file():
        raise InputError(f"engine: fairseq has no interpreter at {path}. {_HOW}")
    return str(path)


class _Server:
    def __init__(self, python: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="semnmt-fairseq-"))
        self.control, theirs = socket.socketpair()
        # Without the first variable torch refuses a checkpoint that holds code. The second lets CUDA survive a fork.
        environment = {key: value for key, value in os.environ.items() if key != "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"}
        environment["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
        try:
            with theirs, (self.folder / "log").open("wb") as log:
                self.process = subprocess.Popen(
                    [python, "-E", "-c", _START, _ROOT, str(theirs.fileno()), self.folder],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[theirs.fileno()],
                    cwd=self.folder,
                    env=environment,
                    start_new_session=True,
                )
            if not self.control.recv(1):
                raise OSError(_tail(self.folder).rpartition("\n")[2] or "it printed nothing")
        except OSError as error:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise InputError(f"engine: {python} cannot import fairseq ({error}). {_HOW}") from None


_servers: dict[str, _Server] = {}


class Session:
    """One fairseq process, with a working folder of its own. Both last as long as this object."""

    def __init__(self, python: str | None) -> None:
        python = interpreter(python)
        if python not in _servers or _servers[python].process.poll() is not None:
            _servers[python] = _Server(python)
        server = _servers[python]
        self.folder = Path(tempfile.mkdtemp(dir=server.folder))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        ours, theirs = socket.socketpair()
        self._connection = Connection(ours.detach())
        with theirs, self._alive():
            sendfds(server.control, [theirs.fileno()])
            self._connection.send_bytes(bytes(self.folder))

    def call(self, method: str, **arguments: Any) -> Any:
        """Call a method of the child's `Trial`. Arguments and answers are JSON."""
        with self._alive():
            self._connection.send_bytes(json.dumps([method, arguments]).encode())
            kind, answer = json.loads(self._connection.recv_bytes())
        if kind != "done":
            raise _ERRORS.get(kind, SemnmtError)(answer)
        return answer

    @contextmanager
    def _alive(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError):
            problem = "fairseq's process died, perhaps for lack of memory"
            raise ProcessDiedError(f"{problem}\n{_tail(self.folder)}") from None


def _tail(folder: Path) -> str:
    with suppress(OSError):
        return (folder / "log").read_bytes()[-_LOG_TAIL:].decode(errors="replace").strip()
    return ""
