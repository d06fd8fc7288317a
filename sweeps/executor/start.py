"""The one place that starts Ray. Left to itself, Ray contacts cloud metadata addresses and a public DNS server."""

import logging
import os
import secrets
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
_MODE = "RAY_AUTH_MODE"
_OBJECT_STORE_BYTES = 500_000_000
_ATTEMPTS = 3
"""Ray gives its processes a fixed time to start, which a busy machine can miss."""


@contextmanager
def ray_session(
    address: str | None = None,
    gpus: int = 0,
    cpus: int | None = None,
    code: Callable[[Path], dict[str, Any]] | None = None,
) -> Iterator[Path]:
    """Start a private cluster on loopback with `gpus` GPUs and by default every core, or join the one at `address`.

    Ray reads its guards when it is imported, so import it only inside this. `code` fills a folder and returns the
    workers' runtime environment. Yields a scratch folder.
    """
    if address is None:
        # The token keeps other users of this machine out, and keeps Ray from writing one in the home folder.
        guards = _LOOPBACK | {_MODE: "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    else:
        guards = _LOOPBACK if _reach(address) else {}
    with _guarded(guards) as scratch:
        import ray

        on_sigterm = signal.getsignal(signal.SIGTERM)
        options: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
        try:
            if address is None:
                options |= {"include_dashboard": False, "_temp_dir": str(scratch), "num_cpus": cpus}
                _start(options | {"num_gpus": gpus, "object_store_memory": _OBJECT_STORE_BYTES})
            else:
                _join(address, options | {"runtime_env": code and code(scratch / "code")})
            signal.signal(signal.SIGTERM, on_sigterm)
            yield scratch
        finally:
            ray.shutdown()


@contextmanager
def worker_node(address: str, cpus: int, gpus: int) -> Iterator[None]:
    """Add a node to the private cluster at `address`, whose token is in the environment. It dies with this process."""
    if not _reach(address):
        raise InputError(f"{address} is not on loopback")
    with _guarded(_LOOPBACK | {_MODE: "token"}) as scratch:
        from ray._private.node import Node
        from ray._private.parameter import RayParams

        sizes = {"num_cpus": cpus, "num_gpus": gpus, "object_store_memory": _OBJECT_STORE_BYTES}
        any_ports = dict.fromkeys(("node_manager_port", "min_worker_port", "max_worker_port"), 0)
        place = {"gcs_address": address, "temp_dir": str(scratch), "dashboard_agent_listen_port": None}
        node = Node(RayParams(include_log_monitor=False, **sizes, **any_ports, **place), head=False)
        try:
            yield
        finally:
            node.kill_all_processes(check_alive=False)


@contextmanager
def _guarded(guards: dict[str, str]) -> Iterator[Path]:
    if "ray" in sys.modules:
        raise SemnmtError("Ray is already imported, so its guards cannot be set; run each sweep in its own process")
    with mock.patch.dict(os.environ, _QUIET | guards), scratch_folder() as scratch:
        import ray._private.node

        # Even with no dashboard and no usage statistics, the API server asks which cloud it is on.
        with mock.patch.object(ray._private.node.Node, "start_api_server"):
            yield scratch


def _start(options: dict[str, Any]) -> None:
    import ray

    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            ray.init("local", **options)
            return
        except Exception as error:
            ray.shutdown()
            if not attempts_left:
                raise SemnmtError(f"Ray could not start: {error}") from None


def _join(address: str, options: dict[str, Any]) -> None:
    import ray

    try:
        ray.init(address, **options)
    except ray.exceptions.AuthenticationError:
        if _MODE in os.environ:
            problem = "the cluster wants its token, in RAY_AUTH_TOKEN or ~/.ray/auth_token"
            raise InputError(f"--address {address}: {problem}") from None
        # Ray sends a token only when told to, and a driver that uses one cannot work on a cluster that has none.
        os.environ[_MODE] = "token"
        ray._raylet.Config.initialize("")
        ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
        _join(address, options)
    except Exception as error:
        raise SemnmtError(f"Ray could not connect: {error}") from None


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
