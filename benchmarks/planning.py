"""`sailplane plan` and `tofu plan`, on the same 100 resources of one emulator."""

import json
import time
from collections.abc import Callable

from benchmarks.harness import ROOT, report, throwaway_plane
from tests.support.tofu import Tofu

VPCS, SUBNETS_EACH, RUNS = 10, 9, 5


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def network(vpcs: int, tag: str) -> tuple[str, dict[str, object]]:
    """The same resources as manifests and as OpenTofu's."""
    manifests, resources = [], {"aws_vpc": {}, "aws_subnet": {}}

    def add(kind: str, name: str, cidr: str, vpc: str = "") -> None:
        parameters = {"region": "us-east-1", "cidrBlock": cidr, "tags": {"run": tag}} | (
            {"vpcIdRef": {"name": vpc}} if vpc else {}
        )
        header = {"apiVersion": "ec2.aws.upbound.io/v1beta1", "kind": kind, "metadata": {"name": name}}
        manifests.append(json.dumps(header | {"spec": {"forProvider": parameters}}))
        within = {"vpc_id": f"${{aws_vpc.{vpc}.id}}"} if vpc else {}
        resources[f"aws_{kind.lower()}"][name] = {"cidr_block": cidr, "tags": {"run": tag}, **within}

    for v in range(vpcs):
        add("VPC", f"v{v}", f"10.{v}.0.0/16")
        for s in range(SUBNETS_EACH):
            add("Subnet", f"s{v}-{s}", f"10.{v}.{s}.0/24", f"v{v}")
    return "\n---\n".join(manifests), dict(resources)


def run() -> None:
    manifests, resources = network(VPCS, "a")
    with throwaway_plane() as plane:
        plane.sailplane(
            "up", "--emulate=aws", "--detach", "--poll-interval=1h", "-f", ROOT / "examples/network/platform"
        )
        plane.sailplane("apply", "--wait", "-f", "-", stdin=manifests)
        tofu = Tofu(plane.folder / "tofu", plane.emulator(), resources)
        tofu("apply", "-auto-approve")
        runs = []
        for _ in range(RUNS):
            ours = timed(lambda: plane.sailplane("plan", "--detailed-exitcode", "-f", "-", stdin=manifests))
            theirs = timed(lambda: tofu("plan", "-detailed-exitcode"))
            runs.append({"sailplane plan (s)": ours, "tofu plan (s)": theirs, "Ratio": ours / theirs})
    report(f"Planning {VPCS * (SUBNETS_EACH + 1)} resources that are up to date", runs)
