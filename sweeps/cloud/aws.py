"""The roles that nodes on AWS run under.

Ray's own gives the head all of EC2 and every bucket, and a worker nothing. These give the head what scaling takes, and
all nodes the buckets that submitted sweeps name.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from semnmt_core import SemnmtError
from sweeps.cloud.config import Config, node_configs

HEAD, WORKER = "semnmt-head", "semnmt-worker"
_SECONDS_TO_SPREAD = 15
"""Other services learn of a change in IAM only after a while."""


class Aws:
    library = "boto3"

    def __init__(self, config: Config) -> None:
        self.region = config["provider"]["region"]
        named = {node.get("IamInstanceProfile", {}).get("Name") for node in node_configs(config)}
        self.roles = [role for role in (WORKER, HEAD) if role in named]

    def needs(self) -> str | None:
        return f"the IAM roles {' and '.join(self.roles)}" if self.roles else None

    def prepare(self) -> None:
        with self._iam() as iam:
            changed = [_create_role(iam, role) for role in self.roles]
            if HEAD in self.roles:
                changed.append(_allow(iam, HEAD, "scale", _SCALING))
        time.sleep(_SECONDS_TO_SPREAD * any(changed))

    def grant(self, storage: str) -> str | None:
        """What `allow` would do for a sweep's `storage`, if anything."""
        bucket = _bucket(storage)
        return f"Let {' and '.join(self.roles)} use the bucket {bucket}" if bucket and self.roles else None

    def allow(self, storage: str) -> None:
        arn = f"arn:*:s3:::{_bucket(storage)}"
        objects = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
        statements = [
            {"Action": ["s3:ListBucket", "s3:GetBucketLocation"], "Resource": arn},
            {"Action": objects, "Resource": f"{arn}/*"},
        ]
        with self._iam() as iam:
            changed = [_allow(iam, role, f"bucket-{_bucket(storage)}", statements) for role in self.roles]
        time.sleep(_SECONDS_TO_SPREAD * any(changed))

    @contextmanager
    def _iam(self) -> Iterator[Any]:
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield boto3.client("iam", region_name=self.region)
        except (BotoCoreError, ClientError) as error:
            raise SemnmtError(f"cannot set up {self.needs()}: {error}") from None


_SCALING: list[dict[str, Any]] = [
    {"Action": ["ec2:Describe*", "ec2:RunInstances"], "Resource": "*"},
    {"Action": "ec2:CreateTags", "Resource": "*", "Condition": {"StringEquals": {"ec2:CreateAction": "RunInstances"}}},
    {
        "Action": ["ec2:CreateTags", "ec2:TerminateInstances"],
        "Resource": "*",
        "Condition": {"Null": {"aws:ResourceTag/ray-cluster-name": "false"}},
    },
    {"Action": "iam:PassRole", "Resource": f"arn:*:iam::*:role/{WORKER}"},
    # An account's first request for a spot instance creates a role for that service.
    {
        "Action": "iam:CreateServiceLinkedRole",
        "Resource": "*",
        "Condition": {"StringEquals": {"iam:AWSServiceName": "spot.amazonaws.com"}},
    },
    # Images are named by public parameters.
    {"Action": "ssm:GetParameters", "Resource": "arn:*:ssm:*::parameter/aws/service/*"},
]


def _bucket(storage: str) -> str | None:
    """None also for a store that is not AWS's, and for a name with a wildcard, which would match other buckets."""
    match = re.fullmatch(r"s3://([a-z0-9.-]+)(?:[/?].*)?", storage)
    return match[1] if match and "endpoint_override=" not in storage else None


def _create_role(iam: Any, name: str) -> bool:
    """Create what is missing of a role and its instance profile. Returns whether anything was."""
    trust = _policy([{"Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}])
    with suppress(iam.exceptions.NoSuchEntityException):
        if iam.get_instance_profile(InstanceProfileName=name)["InstanceProfile"]["Roles"]:
            return False
    with suppress(iam.exceptions.EntityAlreadyExistsException):
        iam.create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps(trust))
    with suppress(iam.exceptions.EntityAlreadyExistsException):
        iam.create_instance_profile(InstanceProfileName=name)
    iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)
    return True


def _allow(iam: Any, role: str, name: str, statements: list[dict[str, Any]]) -> bool:
    """Returns whether that changed anything."""
    policy = json.loads(json.dumps(_policy(statements)).replace("arn:*:", f"arn:{iam.meta.partition}:"))
    with suppress(iam.exceptions.NoSuchEntityException):
        if iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"] == policy:
            return False
    iam.put_role_policy(RoleName=role, PolicyName=name, PolicyDocument=json.dumps(policy))
    return True


def _policy(statements: list[dict[str, Any]]) -> dict[str, Any]:
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement} for statement in statements]}
