"""The machines that a sweep runs on. Ray starts when something first needs it."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from semnmt_core import InputError, SemnmtError
from sweeps.executor.code import runtime_environment
from sweeps.executor.nodes import HEAD, Growth, Node, count_slots, fit, read_growth
from sweeps.executor.start import ray_session
from sweeps.executor.supplies import Supplies, remote_supplies
from sweeps.spec.options import ResourceOptions
from sweeps.store import FolderStore, Store

_SECONDS_BETWEEN_COUNTS = 3
_MAPPER_RESTARTS = 10


@dataclass
class Capacity:
    cpus: float
    gpus: float
    """What one trial takes."""
    slots: int
    """How many can run at once. It is 0 while an existing cluster has lost every node that would do."""
    scratch: Path
    supplies: Supplies


class Cluster(ExitStack):
    def __init__(
        self,
        wanted: ResourceOptions,
        folder: FolderStore,
        address: str | None,
        store: Store | None = None,
        plugins: Mapping[str, str] | None = None,
    ) -> None:
        """Workers write to `store`, which is by default the sweep's `folder`."""
        super().__init__()
        self.wanted = wanted
        self.address = address
        self._folder, self._store, self._plugins = folder, store or folder, plugins or {}
        self._growth, self._counted = Growth(), 0.0

    @cached_property
    def capacity(self) -> Capacity:
        """Start Ray or connect to it, and check that a trial can run."""
        if self.address:
            session = ray_session(self.address, code=lambda folder: runtime_environment(folder, self._plugins))
            scratch = self.enter_context(session)
            self._growth = self._read_growth()
        else:
            scratch = self.enter_context(ray_session(gpus=0 if self.wanted.gpus == 0 else _local_gpus()))
        gpus, slots = fit(self.wanted, _live_nodes(), self._growth)
        remote = self.enter_context(remote_supplies(self._store, self._folder)) if self.address else None
        return Capacity(self.wanted.cpus, gpus, slots, scratch, remote or Supplies(self._store))

    def recount(self) -> None:
        """Follow the nodes that come and go. It is cheap to call often."""
        if self.address and time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            self._counted, capacity = time.monotonic(), self.capacity
            slots = count_slots(capacity.cpus, capacity.gpus, _live_nodes(), self._growth)
            capacity.slots = min(slots, self.wanted.workers or slots)

    def spread(self, function: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        """`map` on the workers, each with a whole GPU if trials use one. A worker keeps what `function` loads."""
        capacity, chunks = self.capacity, list(chunks)
        import ray

        gpus = math.ceil(capacity.gpus)
        count = min(len(chunks), capacity.slots, count_slots(capacity.cpus, gpus, _live_nodes(), self._growth))
        restarts = {"max_restarts": _MAPPER_RESTARTS, "max_task_retries": _MAPPER_RESTARTS} if self.address else {}
        mapper = ray.remote(num_cpus=capacity.cpus, num_gpus=gpus, **restarts)(_Mapper)
        workers = [mapper.remote() for _ in range(max(count, 1))]
        # A chunk goes to whichever is free, since the autoscaler may never find a node for some of them.
        busy = {worker.ready.remote(): worker for worker in workers}
        pending: deque[Any] = deque()
        try:
            for chunk in chunks:
                worker = busy.pop(ray.wait(list(busy), fetch_local=False)[0][0])
                pending.append(worker.apply.remote(function, capacity.supplies, chunk))
                busy[pending[-1]] = worker
                while pending[0] not in busy:
                    yield ray.get(pending.popleft())
            yield from map(ray.get, pending)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            raise (cause if isinstance(cause, SemnmtError) else SemnmtError(f"annotation failed: {error}")) from None
        finally:
            for worker in workers:
                ray.kill(worker)

    def _read_growth(self) -> Growth:
        import ray

        port = ray.get_runtime_context().gcs_address.rpartition(":")[2]
        try:
            return ray.get(ray.remote(num_cpus=0, resources={HEAD: 0.001})(read_growth).remote(port))
        except ray.exceptions.RayError as error:
            raise InputError(f"--address: the head node cannot run semnmt; has it the libraries? {error}") from None


def _live_nodes() -> list[Node]:
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _local_gpus() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


class _Mapper:
    function: Callable[[Any], Any] | None = None

    def ready(self) -> None:
        pass

    def apply(self, function: Callable[[Any], Any], supplies: Supplies, chunk: Any) -> Any:
        # Not arguments of a constructor, which Ray may have dropped by the time that it restarts this actor.
        self.function = self.function or supplies.own_function(function)
        return self.function(chunk)
