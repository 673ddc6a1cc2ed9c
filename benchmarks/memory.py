"""The memory that 1,000 managed resources of ten services take."""

import json
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import MB, ROOT, anonymous_memory, report, throwaway_plane
from sailplane.builtin.providers.aws.catalog import catalog
from tests.support.plane import plugins_of

EACH = 100
TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}],
    }
)
TABLE = {"billingMode": "PAY_PER_REQUEST", "hashKey": "id", "attribute": [{"name": "id", "type": "S"}]}
KINDS: dict[str, dict[str, Any]] = {
    "Group.cloudwatchlogs": {},
    "Table.dynamodb": TABLE,
    "VPC.ec2": {"cidrBlock": "10.0.0.0/16"},
    "Repository.ecr": {},
    "Role.iam": {"assumeRolePolicy": TRUST},
    "Key.kms": {},
    "ParameterGroup.rds": {"family": "mysql8.0"},
    "Bucket.s3": {},
    "Secret.secretsmanager": {},
    "Topic.sns": {},
}


def manifests(kinds: dict[str, dict[str, Any]], each: int) -> Iterator[dict[str, Any]]:
    for name, parameters in kinds.items():
        kind, _, service = name.partition(".")
        package = {"package": f"xpkg.upbound.io/upbound/provider-aws-{service}:v2"}
        yield {
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "Provider",
            "metadata": {"name": service},
            "spec": package,
        }
        found = catalog.find(f"{service}.aws.upbound.io", kind)
        assert found is not None
        region = {"region": "us-east-1"} if found.row.fields["region"].terraform else {}
        for number in range(each):
            yield {
                "apiVersion": f"{found.group}/{found.storage}",
                "kind": kind,
                "metadata": {"name": f"bench-{number}"},
                "spec": {"forProvider": region | parameters},
            }


def run() -> None:
    files = ["-f", str(ROOT / "examples/network/platform/account.yaml"), "-f", "-"]
    with throwaway_plane() as plane:
        start, text = time.monotonic(), "\n---\n".join(map(json.dumps, manifests(KINDS, EACH)))
        plane.sailplane(
            "up", "--emulate", "aws", "--detach", "--poll-interval=10m", "--timeout=30m", *files, stdin=text
        )
        seconds = time.monotonic() - start
        controller = plane.process("controller").memory_info().rss / MB
        plugins = sum(map(anonymous_memory, plugins_of(plane.process("controller")))) / MB
    figures = {
        "`up` to Ready (s)": seconds,
        "Controller, resident (MB)": controller,
        "Plugin, without its mapped file (MB)": plugins,
        "Together (MB)": controller + plugins,
    }
    report(f"{EACH * len(KINDS)} managed resources", [figures])
