"""The machines that a sweep runs on. Ray starts when something first needs it."""

import math
import os
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from semnmt_core import InputError, SemnmtError
from sweeps.executor.start import ray_session
from sweeps.spec.options import ResourceOptions
from sweeps.store import Store

_PROBE = "probe"


@dataclass(frozen=True)
class Capacity:
    cpus: float
    gpus: float
    """What one trial takes."""
    slots: int
    """How many run at once."""
    scratch: Path


def fit(wanted: ResourceOptions, nodes: list[dict[str, float]]) -> tuple[float, int]:
    """A trial's share of a GPU, and how many trials fit on `nodes` at once. Ray would wait for ever if none did."""
    gpus = wanted.gpus if wanted.gpus is not None else float(any(node.get("GPU") for node in nodes))
    slots = 0
    for node in nodes:
        by_cpu = math.floor(node.get("CPU", 0) / wanted.cpus + 1e-9)
        slots += min(by_cpu, int(node.get("GPU", 0)) * math.floor(1 / gpus + 1e-9)) if gpus else by_cpu
    if not slots:
        offered = "; ".join(sorted({f"{n.get('CPU', 0):g} CPUs and {n.get('GPU', 0):g} GPUs" for n in nodes}))
        raise InputError(f"resources: a trial needs {wanted.cpus:g} CPUs and {gpus:g} GPUs, but nodes have {offered}")
    return gpus, min(slots, wanted.workers or slots)


class Cluster(ExitStack):
    def __init__(self, wanted: ResourceOptions, store: Store, address: str | None) -> None:
        super().__init__()
        self.wanted = wanted
        self.store = store
        self.address = address

    @cached_property
    def capacity(self) -> Capacity:
        """Start Ray or connect to it, and check that a trial can run."""
        local_gpus = 0 if self.address or self.wanted.gpus == 0 else _local_gpus()
        scratch = self.enter_context(ray_session(self.address, local_gpus))
        import ray

        nodes = [node for node in ray.nodes() if node["Alive"]]
        gpus, slots = fit(self.wanted, [node["Resources"] for node in nodes])
        if self.address:
            self._check_store(nodes)
        return Capacity(self.wanted.cpus, gpus, slots, scratch)

    def spread(self, function: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        """`map` on the workers, each with a whole GPU if trials use one. A worker keeps what `function` loads."""
        capacity = self.capacity
        import ray

        count = min(capacity.slots, int(ray.cluster_resources()["GPU"])) if capacity.gpus else capacity.slots
        mapper = ray.remote(num_cpus=capacity.cpus, num_gpus=math.ceil(capacity.gpus))(_Mapper)
        workers: list[Any] = []
        pending: deque[Any] = deque()
        try:
            for index, chunk in enumerate(chunks):
                if index < count:
                    workers.append(mapper.remote(function, shared_environment()))
                pending.append(workers[index % count].apply.remote(chunk))
                if len(pending) > 2 * count:
                    yield ray.get(pending.popleft())
            yield from map(ray.get, pending)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            raise (cause if isinstance(cause, SemnmtError) else SemnmtError(f"annotation failed: {error}")) from None
        finally:
            for worker in workers:
                ray.kill(worker)

    def _check_store(self, nodes: list[dict[str, Any]]) -> None:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        token = secrets.token_bytes(16)
        self.store.put(_PROBE, token)
        try:
            for node in (node for node in nodes if node["Resources"].get("CPU")):
                there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
                read = ray.remote(num_cpus=0, scheduling_strategy=there)(_read_probe)
                try:
                    found = ray.get(read.remote(self.store))
                except ray.exceptions.RayError as error:
                    raise InputError(f"node {node['NodeName']} cannot run semnmt; is it installed? {error}") from None
                if found != token:
                    raise InputError(
                        f"node {node['NodeName']} cannot see the sweep folder. With --address, every node needs "
                        "--out and the corpus at the same paths, on a shared filesystem"
                    )
        finally:
            self.store.delete(_PROBE)


def shared_environment() -> dict[str, str]:
    """What a worker on an existing cluster needs of the driver's environment."""
    paths = {name: os.environ.get(name) for name in ("SEMNMT_CACHE", "SEMNMT_FAIRSEQ_PYTHON")}
    return {name: str(Path(path).expanduser().absolute()) for name, path in paths.items() if path}


def _local_gpus() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def _read_probe(store: Store) -> bytes | None:
    try:
        return store.get(_PROBE)
    except OSError:
        return None


class _Mapper:
    def __init__(self, function: Callable[[Any], Any], environment: dict[str, str]) -> None:
        os.environ.update(environment)
        self.function = function

    def apply(self, chunk: Any) -> Any:
        return self.function(chunk)
