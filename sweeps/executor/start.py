"""The one function that starts Ray. Left to itself, Ray contacts cloud metadata addresses and a public DNS server."""

import logging
import os
import secrets
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from semnmt_core import InputError, SemnmtError
from sweeps.executor.scratch import scratch_folder
from sweeps.tracking.database import GUARDS

# Ray, or a library in a worker, may import MLflow.
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0"} | GUARDS
# Despite its name, this keeps every process on the loopback address under Linux too.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_OBJECT_STORE_BYTES = 500_000_000
_ATTEMPTS = 3
"""Ray gives its processes a fixed time to start, which a busy machine can miss."""


@contextmanager
def ray_session(address: str | None = None, gpus: int = 0) -> Iterator[Path]:
    """Start a private cluster on loopback with `gpus` GPUs, or join the one at `address`.

    Ray reads its guards when it is imported, so import it only inside this. Yields a scratch folder.
    """
    if address is None:
        # The token keeps other users of this machine out, and keeps Ray from writing one in the home folder.
        guards = _LOOPBACK | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    else:
        guards = _LOOPBACK if _reach(address) else {}
    if "ray" in sys.modules:
        raise SemnmtError("Ray is already imported, so its guards cannot be set; run each sweep in its own process")
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, _QUIET | guards))
        scratch = stack.enter_context(scratch_folder())
        import ray

        stack.callback(ray.shutdown)
        on_sigterm = signal.getsignal(signal.SIGTERM)
        options: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
        if address is None:
            options |= {"include_dashboard": False, "_temp_dir": str(scratch)}
            options |= {"num_gpus": gpus, "object_store_memory": _OBJECT_STORE_BYTES}
        for attempts_left in reversed(range(1 if address else _ATTEMPTS)):
            try:
                # Even with no dashboard and no usage statistics, the API server asks which cloud it is on.
                with mock.patch.object(ray._private.node.Node, "start_api_server"):
                    ray.init(address or "local", **options)
                break
            except Exception as error:
                ray.shutdown()
                if not attempts_left:
                    raise SemnmtError(f"Ray could not {'connect' if address else 'start'}: {error}") from None
        signal.signal(signal.SIGTERM, on_sigterm)
        yield scratch


def _reach(address: str) -> bool:
    """Check that something listens at `address`, where Ray would retry for minutes. Returns whether it is loopback."""
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port or parts.path:
            raise ValueError("should be HOST:PORT, the address of a Ray cluster's head node")
        with socket.create_connection((parts.hostname, parts.port), timeout=10) as connection:
            return connection.getpeername()[0].startswith(("127.", "::1"))
    except (OSError, ValueError) as error:
        raise InputError(f"--address {address}: {error}") from None
