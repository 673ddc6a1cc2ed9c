"""VPCs of nine subnets each, as manifests and as OpenTofu's resources."""

from sailplane.api.objects import Obj
from tests.support.aws import resource

_SUBNETS_EACH = 9


def networks(count: int, region: str) -> tuple[list[Obj], Obj]:
    """`count` resources in all, as a list of manifests and as OpenTofu's resources."""
    manifests, vpcs, subnets = [], {}, {}
    for v in range(count // (_SUBNETS_EACH + 1)):
        vpc, cidr = f"{region}-{v}", f"10.{v}.0.0/16"
        manifests.append(resource("VPC.ec2", vpc, region=region, cidrBlock=cidr, tags={"Name": vpc}))
        vpcs[vpc] = {"region": region, "cidr_block": cidr, "tags": {"Name": vpc}}
        for s in range(_SUBNETS_EACH):
            name, cidr = f"{vpc}-{s}", f"10.{v}.{s}.0/24"
            both = {"region": region, "tags": {"Name": name}}
            manifests.append(resource("Subnet.ec2", name, cidrBlock=cidr, vpcIdRef={"name": vpc}, **both))
            subnets[name] = {"cidr_block": cidr, "vpc_id": f"${{aws_vpc.{vpc}.id}}", **both}
    return manifests, {"aws_vpc": vpcs, "aws_subnet": subnets}
