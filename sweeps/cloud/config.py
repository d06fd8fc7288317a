"""A launcher file of the user's, laid over ours for its cloud, so that nothing is left to Ray's defaults."""

import importlib.util
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema

from semnmt_core import InputError
from sweeps.cloud.files import INFRA
from sweeps.spec.document import Node, read_document

Config = dict[str, Any]
CLOUDS = ("aws", "gcp")
# Ray puts it in shell commands unquoted, and in GCP's instance names, which may have 63 characters.
_NAME = re.compile(r"[a-z][a-z0-9-]{0,29}")


def read_config(given: str) -> Config:
    """`given` is a file, or the name of a cloud."""
    path = INFRA / f"{given}.yaml" if given in CLOUDS and not Path(given).is_file() else Path(given)
    if not path.is_file():
        raise InputError(f"should be a launcher file, or one of {', '.join(CLOUDS)}", path)
    document = read_document(path)
    own = {key: node.plain() for key, node in document.items("a launcher file")}
    provider = own["provider"] if isinstance(own.get("provider"), dict) else {}
    if provider.get("type") not in CLOUDS:
        raise _node_at(document, ["provider", "type"]).error(f"provider.type: should be {' or '.join(CLOUDS)}")
    ours = read_document(INFRA / f"{provider['type']}.yaml").plain()
    config = ours | own | {"provider": ours["provider"] | provider}
    for place, problem in _faults(config):
        raise _node_at(document, place).error(f"{'.'.join(map(str, place)) or 'the file'}: {problem}")
    if provider["type"] == "gcp":
        project = provider.get("project_id") or os.environ.get("GOOGLE_CLOUD_PROJECT", "")
        if not re.fullmatch(r"[a-z0-9.:-]+", project):
            raise InputError("provider.project_id, or else GOOGLE_CLOUD_PROJECT, should be your project's id", path)
        config = json.loads(json.dumps(config).replace("@PROJECT_ID.", f"@{project}."))
        config["provider"]["project_id"] = project
    return config


def node_configs(config: Config) -> list[Config]:
    return [kind["node_config"] for kind in config["available_node_types"].values()]


def summary(config: Config) -> list[str]:
    provider = config["provider"]
    lines = [f"Cluster {config['cluster_name']}, on {provider['type']} in {provider['region']}"]
    for name, kind in config["available_node_types"].items():
        machine = kind["node_config"].get("InstanceType") or kind["node_config"].get("machineType")
        most = min(kind.get("max_workers", config["max_workers"]), config["max_workers"])
        workers = (
            f"{kind.get('min_workers', 0)} to {most}, each until idle for {config['idle_timeout_minutes']} minutes"
        )
        lines.append(f"  {name}: {machine}; {'one, until `down`' if name == config['head_node_type'] else workers}")
    return lines


def _faults(config: Config) -> Iterator[tuple[list[Any], str]]:
    """By Ray's own schema, which is read without the seconds that importing Ray takes, and then by ours."""
    ray = importlib.util.find_spec("ray")
    assert ray and ray.origin
    schema = json.loads(Path(ray.origin).with_name("autoscaler").joinpath("ray-schema.json").read_bytes())
    for error in jsonschema.validators.validator_for(schema)(schema).iter_errors(config):
        yield list(error.absolute_path), error.message
    if not _NAME.fullmatch(config["cluster_name"]):
        yield ["cluster_name"], "should be a lower-case letter, then at most 29 of these, digits and hyphens"
    if config["auth_mode"] != "token":
        yield ["auth_mode"], "should be token"
    if config["head_node_type"] not in config["available_node_types"]:
        yield ["available_node_types"], f"lacks the head's type, {config['head_node_type']}"
    for name, kind in config["available_node_types"].items():
        if "node_config" not in kind:
            yield ["available_node_types", name], "needs a node_config"


def _node_at(node: Node, place: list[Any]) -> Node:
    """The deepest node on the way to `place`."""
    for key in place:
        node = node.value.get(key, node) if isinstance(node.value, dict) else node
    return node
