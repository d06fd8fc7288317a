"""The files of infra/, held to the schemas of those who read them."""

import gzip
import json
import re
from importlib.metadata import version

import botocore.session
import jsonschema
import pytest
import yaml
from botocore.validate import validate_parameters
from googleapiclient import discovery, discovery_cache
from googleapiclient.http import HttpMockSequence

from semnmt_core import InputError, SemnmtError
from sweeps.cloud import aws
from sweeps.cloud.config import CLOUDS, node_configs, read_config
from sweeps.cloud.files import INFRA
from sweeps.cloud.gcp import Gcp
from tests.sweep.sweeping import finish, launch

# Importing Ray here would keep later tests from starting it.
RAYS_VIEW = """
import json, shlex, sys, yaml
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.scripts.scripts import cli

configs = [prepare_config(yaml.safe_load(open(path))) for path in sys.argv[1:]]
for config in configs:
    validate_config(config)
    for line in config["head_start_ray_commands"] + config["worker_start_ray_commands"]:
        if "ray start" in line:
            cli.commands["start"].make_context("start", shlex.split(line.partition("ray start")[2]))
for name, *words in ["up f --disable-usage-stats --yes".split(), "down f --yes".split(), "exec f line".split()]:
    cli.commands[name].make_context(name, words)
assert {"rsync-up", "rsync-down"} <= set(cli.commands)
print(json.dumps(configs))
"""


def test_ray_accepts_the_launcher_files_and_adds_no_command_of_its_own():
    paths = [INFRA / f"{cloud}.yaml" for cloud in CLOUDS]
    configs = json.loads(finish(launch(*paths, program=("-c", RAYS_VIEW))).splitlines()[-1])
    for config in configs:
        assert config["head_setup_commands"] == config["worker_setup_commands"] == config["setup_commands"]
        assert not re.search("nightly|ray-wheels|0.0.0.0|pip install", json.dumps(config))
        assert config["auth_mode"] == "token" and config["provider"]["cache_stopped_nodes"] is False
        head, worker = config["available_node_types"].values()
        assert (head["resources"], worker["min_workers"], worker["max_workers"]) == ({"CPU": 0}, 0, 4)
        assert worker["resources"]["GPU"] and "spot" in json.dumps(worker).lower()


def test_botocore_accepts_each_node_on_aws():
    shape = botocore.session.get_session().get_service_model("ec2").operation_model("RunInstances").input_shape
    for node in node_configs(read_config("aws")):
        validate_parameters(node | {"MinCount": 1, "MaxCount": 1}, shape)
        assert node["InstanceType"] in shape.members["InstanceType"].enum


@pytest.fixture(scope="module")
def compute():
    """Google's description of its API, which comes with its client."""
    return json.loads(discovery_cache.get_static_doc("compute", "v1"))


def check_shape(value, shape, schemas):
    shape = schemas[shape["$ref"]] if "$ref" in shape else shape
    assert value in shape.get("enum", [value])
    if isinstance(value, dict):
        for key, inner in value.items():
            check_shape(inner, shape["properties"][key], schemas)
    elif isinstance(value, list):
        for inner in value:
            check_shape(inner, shape["items"], schemas)
    else:
        assert shape["type"] == ("boolean" if isinstance(value, bool) else "string")


def test_each_node_on_gcp_fits_googles_schema(compute):
    nodes = node_configs(read_config("gcp"))
    for node in nodes:
        check_shape(node, {"$ref": "Instance"}, compute["schemas"])
    assert nodes[1]["serviceAccounts"][0]["email"] == "ray-autoscaler-sa-v1@some-project.iam.gserviceaccount.com"


def test_the_network_on_gcp_is_completed_and_admits_only_ssh(compute):
    def create(*answers):
        http = HttpMockSequence([({"status": "200"}, json.dumps(answer)) for answer in answers])
        Gcp(read_config("gcp")).create_network(discovery.build_from_document(compute, http=http))
        return [json.loads(body) for _, _, body, _ in http.request_sequence if body]

    done = {"status": "DONE"}
    network, *rules = create({}, {"status": "RUNNING", "name": "slow"}, done, {}, done, {}, done)
    check_shape(network, {"$ref": "Network"}, compute["schemas"])
    check_shape(rules, {"items": {"$ref": "Firewall"}}, compute["schemas"])
    outside = [rule["allowed"] for rule in rules if not rule["sourceRanges"][0].startswith("10.")]
    assert outside == [[{"IPProtocol": "tcp", "ports": ["22"]}]]
    assert create({"items": [{}]}, {"items": [{}]}, {}, done) == rules[1:]
    with pytest.raises(SemnmtError, match="over quota"):
        create({}, done | {"error": {"errors": [{"message": "over quota"}]}})


def test_roles_on_aws_are_created_once_and_reach_only_the_named_bucket(monkeypatch):
    import boto3
    from moto import mock_aws

    monkeypatch.setattr(aws.time, "sleep", (waits := []).append)
    account = aws.Aws(read_config("aws"))
    with mock_aws():
        for _ in range(2):
            account.prepare()
            account.allow("s3://some.bucket/sweeps/amr")
        iam = boto3.client("iam")
        assert iam.get_instance_profile(InstanceProfileName=aws.HEAD)["InstanceProfile"]["Roles"]
        (name,) = iam.list_role_policies(RoleName=aws.WORKER)["PolicyNames"]
        statements = iam.get_role_policy(RoleName=aws.WORKER, PolicyName=name)["PolicyDocument"]["Statement"]
    assert [each["Resource"] for each in statements] == ["arn:aws:s3:::some.bucket", "arn:aws:s3:::some.bucket/*"]
    assert list(map(bool, waits)) == [True, True, False, False]
    assert not any(map(account.grant, ["s3://*/x", "/mnt/shared", "gs://b/x", "s3://b/x?endpoint_override=minio"]))


def closed(schema):
    """Kubernetes drops a field that its schema lacks; here that is an error."""
    if isinstance(schema, dict):
        schema = {key: closed(value) for key, value in schema.items()}
        return (
            schema | {"additionalProperties": False}
            if schema.get("type") == "object" and "properties" in schema
            else schema
        )
    return schema


def test_the_kuberay_cluster_fits_its_schema(reference_data):
    text = gzip.decompress((reference_data / "schemas/ray.io_rayclusters.yaml.gz").read_bytes())
    versions = {each["name"]: each for each in yaml.load(text, yaml.CSafeLoader)["spec"]["versions"]}
    cluster = next(yaml.safe_load_all((INFRA / "kuberay.yaml").read_bytes()))
    schema = versions[cluster["apiVersion"].removeprefix("ray.io/")]["schema"]["openAPIV3Schema"]
    jsonschema.Draft4Validator(closed(schema)).validate(cluster)
    assert cluster["spec"]["authOptions"] == {"mode": "token"}
    assert cluster["spec"]["rayVersion"].split(".")[:2] == version("ray").split(".")[:2]


def test_a_short_file_gets_the_rest_from_ours(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("max_workers: 9\nprovider: {type: aws, region: eu-west-1}\n")
    ours = read_config("aws")
    assert read_config(str(path)) == ours | {"max_workers": 9, "provider": ours["provider"] | {"region": "eu-west-1"}}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("provider: {type: azure}", ":1: provider.type: should be aws or gcp"),
        ("provider: {type: aws}\nmax_workers: many", ":2: max_workers: 'many' is not of type"),
        ("provider: {type: aws}\nmax_worker: 2", "'max_worker' was unexpected"),
        ("provider: {type: aws}\ncluster_name: a; b", ":2: cluster_name: should be"),
        ("provider: {type: aws}\nauth_mode: disabled", ":2: auth_mode: should be token"),
        ("provider: {type: aws}\nhead_node_type: boss", "lacks the head's type"),
        ("provider: {type: gcp, project_id: My Project}", "should be your project's id"),
        ("- a list", "should be a mapping"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, problem):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=re.escape(problem)):
        read_config(str(path))
