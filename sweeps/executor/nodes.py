"""How many trials a cluster can run: on the nodes that it has, and on those that its autoscaler may add."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from semnmt_core import InputError
from sweeps.spec.options import ResourceOptions

Node = Mapping[str, float]
HEAD = "node:__internal_head__"
"""A resource that Ray gives to the head node alone."""
_UNLIMITED = 1000
_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass(frozen=True)
class Growth:
    """The workers that an autoscaler may start: each kind with its own limit, and a limit on all of them."""

    kinds: Sequence[tuple[Node, int]] = ()
    most: int = 0

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Growth":
        """From a cluster launcher's file."""
        most, kinds = config.get("max_workers", _UNLIMITED), []
        for name, kind in config.get("available_node_types", {}).items():
            if count := kind.get("max_workers", 0 if name == config.get("head_node_type") else most):
                kinds.append((kind.get("resources", {}), count))
        return cls(kinds, most) if most else cls()


def fit(wanted: ResourceOptions, nodes: Sequence[Node], growth: Growth) -> tuple[float, int]:
    """A trial's share of a GPU, and how many trials can run at once. Ray would wait for ever if none could."""
    every = [*nodes, *(kind for kind, _ in growth.kinds)]
    gpus = wanted.gpus if wanted.gpus is not None else float(any(node.get("GPU") for node in every))
    if not (slots := count_slots(wanted.cpus, gpus, nodes, growth)):
        offered = "; ".join(sorted({f"{n.get('CPU', 0):g} CPUs and {n.get('GPU', 0):g} GPUs" for n in every}))
        which = "nodes, with those that the autoscaler can add," if growth.kinds else "nodes"
        raise InputError(f"resources: a trial needs {wanted.cpus:g} CPUs and {gpus:g} GPUs, but {which} have {offered}")
    return gpus, min(slots, wanted.workers or slots)


def count_slots(cpus: float, gpus: float, nodes: Sequence[Node], growth: Growth) -> int:
    def slots(node: Node) -> int:
        by_cpu = math.floor(node.get("CPU", 0) / cpus + 1e-9)
        return min(by_cpu, int(node.get("GPU", 0)) * math.floor(1 / gpus + 1e-9)) if gpus else by_cpu

    # The workers that are up may be the autoscaler's own, so the two counts do not add.
    possible = sorted(
        (slots(kind) for kind, count in growth.kinds for _ in range(min(count, _UNLIMITED))), reverse=True
    )
    return max(
        sum(map(slots, nodes)), sum(slots(node) for node in nodes if HEAD in node) + sum(possible[: growth.most])
    )


def read_growth(port: str) -> Growth:
    """Run on the head node of the cluster that listens on `port`.

    Ray has a place for an autoscaler's node types, but only hosted autoscalers fill it. Its own two read a file that
    their command line names or, under KubeRay, the RayCluster resource.
    """
    import ray
    from ruamel.yaml import YAML

    for path in _autoscaler_files(port):
        return Growth.from_config(YAML(typ="safe").load(path))
    if (reported := ray._private.state.state.get_cluster_config()) and reported.node_group_configs:
        groups = [group for group in reported.node_group_configs if group.max_count]
        kinds = [(dict(each.resources), each.max_count if each.max_count > 0 else _UNLIMITED) for each in groups]
        return Growth(kinds, _UNLIMITED)
    if (name := os.environ.get("RAY_CLUSTER_NAME")) and _NAMESPACE.exists():
        from ray.autoscaler._private.kuberay.node_provider import KubernetesHttpApiClient

        # KubeRay lets the head read its cluster only if there is an autoscaler.
        with suppress(OSError):
            return kuberay_growth(KubernetesHttpApiClient(_NAMESPACE.read_text().strip()).get(f"rayclusters/{name}"))
    return Growth()


def kuberay_growth(resource: Mapping[str, Any]) -> Growth:
    from ray.autoscaler._private.kuberay.autoscaling_config import _generate_available_node_types_from_ray_cr_spec

    if not resource["spec"].get("enableInTreeAutoscaling"):
        return Growth()
    kinds = _generate_available_node_types_from_ray_cr_spec(resource["spec"])
    return Growth.from_config({"available_node_types": kinds})


def _autoscaler_files(port: str) -> Iterator[Path]:
    for process in psutil.process_iter(["cmdline"]):
        flags = dict(word.split("=", 1) for word in process.info["cmdline"] or () if "=" in word)
        if flags.get("--gcs-address", "").endswith(f":{port}") and "--autoscaling-config" in flags:
            with suppress(psutil.Error):
                yield Path(process.cwd()) / Path(flags["--autoscaling-config"]).expanduser()
